"""Lists the five traits of a persona and their allowed values."""

import re

TRAITS = {
    "experience": ("beginner", "junior_engineer", "pm_founder", "senior_engineer", "designer"),
    "priorities": ("privacy_first", "speed_simplicity", "feature_rich", "low_cost"),
    "engagement": ("passive", "moderately_engaged", "highly_engaged"),
    "goal_clarity": ("clear_target", "problem_first", "exploratory"),
    "collaboration": ("solo", "small_group", "large_group"),
}


def normalize_trait(value: str) -> str:
    """The value as TRAITS has it, from a spelling such as "PM/founder"."""
    return "_".join(re.findall(r"[^\W_]+", value.lower()))

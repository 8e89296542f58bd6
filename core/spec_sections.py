"""The nine sections of a drafting task's spec."""

SECTIONS = {
    "project_overview": "a summary, the goals and the users",
    "core_features": "what it does",
    "non_functional_requirements": "performance, scale and reliability",
    "technical_decisions": "stack, architecture and integrations",
    "user_experience": "interface, accessibility and design stance",
    "out_of_scope": "what it will not do",
    "success_metrics": "measures and acceptance criteria",
    "milestones_and_priorities": "the first version and later phases",
    "constraints": "budget, time, team and regulation",
}

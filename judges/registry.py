"""The built-in judges of each kind of task."""

from dataclasses import replace

from askfirst.core.types.task import Kind
from askfirst.judges import accuracy, checks, exact, pairs, panel
from askfirst.judges.atomic import requirements, wishes
from askfirst.judges.judge import Judge

# Key questions cover only what a request leaves out, so precision against them would be wrong.
_ATOMIC = replace(requirements.JUDGE, can_score=lambda task: not task.has_key_questions)

BUILT_IN_JUDGES: dict[Kind, tuple[Judge, ...]] = {
    "requirements": (exact.JUDGE, _ATOMIC, pairs.JUDGE),
    "preferences": (accuracy.JUDGE,),
    "drafting": (panel.JUDGE, wishes.JUDGE),
    "build": (checks.JUDGE,),
}
"""`--judge MODEL` means the first that needs a model and can score the tasks."""

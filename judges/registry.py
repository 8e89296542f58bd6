"""The built-in judges of each kind of task."""

from askfirst.core.types.task import Kind
from askfirst.judges import accuracy, exact, panel
from askfirst.judges.atomic import requirements, wishes
from askfirst.judges.judge import Judge

BUILT_IN_JUDGES: dict[Kind, tuple[Judge, ...]] = {
    "requirements": (exact.JUDGE, requirements.JUDGE),
    "preferences": (accuracy.JUDGE,),
    "drafting": (panel.JUDGE, wishes.JUDGE),
}
"""`--judge MODEL` means the first that needs a model."""

"""The results of an audit, as `--json` prints them."""

from askfirst.core.types.record import Record
from askfirst.core.types.summary import Spend
from askfirst.lab.audit.agreement import Agreement
from askfirst.lab.audit.checks import AuditCheck


class AuditResult(Record):
    """The result of auditing one judge or one persona."""

    name: str
    tasks: tuple[str, ...]
    checks: tuple[AuditCheck, ...]
    note: str | None = None
    """A caveat to show beside these results."""
    read_by: str | None = None
    """What read a persona's replies: `patterns`, `words`, or the name of a model."""
    labels: Agreement | None = None
    spend: Spend


class Audit(Record):
    rehearsal: bool
    judge: AuditResult | None = None
    persona: AuditResult | None = None

    @property
    def passed(self) -> bool:
        """Whether no check failed.

        A rehearsal's replies are scripted, so only failed calls count there.
        """
        bad = ("failed",) if self.rehearsal else ("failed", "flag")
        parts = filter(None, (self.judge, self.persona))
        return not any(check.outcome in bad for part in parts for check in part.checks)

"""What a CLI's output says, in the same terms for every CLI, and what follows from it."""

import re
from dataclasses import dataclass, field

from askfirst.core.models import provider_errors
from askfirst.core.models.backend import ProviderError
from askfirst.core.types.call import Usage

_SIGNED_OUT = re.compile(
    r"not logged in|authentication (is )?required|run /login|(sign|log) ?in again"
    r"|(load|find) (the )?default credentials",
    re.IGNORECASE,
)
_PLAN_SPENT = re.compile(r"usage limit|hit your .{0,20}limit", re.IGNORECASE)
_STATUS = re.compile(r"(?:status|code|error|http)\D{0,10}\b([45]\d\d)\b", re.IGNORECASE)


@dataclass
class ParsedOutput:
    """An adapter fills this in, event by event."""

    text: str = ""
    """The model's last message."""
    cut_short: bool = False
    models: list[str] = field(default_factory=list)
    usage: dict[str, Usage] = field(default_factory=dict)
    """By model. The name is empty where the CLI does not give it."""
    cost_usd: float | None = None
    totalled: bool = False
    """`usage` and `cost_usd` cover the whole run."""
    error: ProviderError | None = None
    """Trouble with the provider that the CLI has not got past."""
    infra_error: str | None = None
    agent_error: str | None = None
    over: bool = False
    """Nothing useful can follow."""
    foreign: dict[str, str] = field(default_factory=dict)
    """The name of the tool in each call that was not to our server, by the call's id."""
    ran: set[str] = field(default_factory=set)
    """The ids of calls that were carried out."""

    def uses(self, model: str) -> None:
        if model not in self.models:
            self.models.append(model)

    def fails(self, text: str, status: int | None = None) -> None:
        said = _STATUS.search(text)
        status = status or (int(said[1]) if said else None)
        if provider_errors.overflowed(text) and status != 429 and (status or 0) < 500:
            self.agent_error, self.error = (
                f"The agent outgrew its model's limits: {text[:300]}",
                None,
            )
        else:
            self.error = ProviderError(status, text)

    @property
    def total(self) -> Usage | None:
        return added(*self.usage.values()) if self.usage else None


def added(*parts: Usage) -> Usage:
    return Usage(**{name: sum(getattr(p, name) for p in parts) for name in Usage.model_fields})


def signed_out(text: str) -> bool:
    return bool(_SIGNED_OUT.search(text))


def fatal_cure(error: ProviderError, sign_in: str) -> str | None:
    """What to do about an error that every later run would meet too."""
    if _PLAN_SPENT.search(error.text):
        return "The plan's limit is reached. Run the same command again when it has reset."
    cause = provider_errors.fatal_cause(error)
    bad_key = cause == provider_errors.fatal_cause(ProviderError(401, ""))
    return (
        f"The key or login was refused. {sign_in}" if bad_key or signed_out(error.text) else cause
    )

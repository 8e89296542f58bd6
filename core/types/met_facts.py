"""Which of its task's facts an episode met, in a form small enough for its summary."""

import json
from operator import attrgetter

from askfirst.core.types.record import Record, digest
from askfirst.core.types.score import Finding, Judging


class MetFacts(Record):
    facts: str
    """A hash of the facts' ids and texts. Episodes are comparable only if it is equal."""
    met: str
    """A 0 or a 1 for each of `fact_findings`."""


def fact_findings(judging: Judging) -> list[Finding]:
    """The findings on facts, by id. Of several judges, the first by name that gave any counts."""
    for _, score in sorted(judging.scores.items()):
        if found := [finding for finding in score.findings if finding.status != "invented"]:
            return sorted(found, key=attrgetter("id"))
    return []


def met_facts(judging: Judging) -> MetFacts | None:
    if not (findings := fact_findings(judging)):
        return None
    return MetFacts(
        facts=digest(json.dumps([(finding.id, finding.text) for finding in findings])),
        met="".join(["1" if finding.status == "matched" else "0" for finding in findings]),
    )

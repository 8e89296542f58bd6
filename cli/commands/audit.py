"""`askfirst audit`: tests whether a judge or a persona can be trusted, and prints the checks."""

from typing import Annotated

from rich import box
from rich.table import Table

from askfirst.cli.output.terminal import out, plain, say, show
from askfirst.cli.parsing import FLAGS
from askfirst.core.errors import UsageError
from askfirst.core.secrets import redact
from askfirst.lab.audit.agreement import Agreement
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.plan import plan_audit
from askfirst.lab.audit.results import AuditResult
from askfirst.lab.audit.run_audit import audit

MAX_EXAMPLES = 3
_COLOURS = {"pass": "green", "flag": "red", "failed": "red", "not measured": "yellow"}


def command(
    *,
    options: Annotated[AuditOptions, FLAGS] = AuditOptions(),
    json: bool = False,
    dry_run: bool = False,
) -> int:
    """Test a judge or a persona. The probes use three starter tasks, unless you select others.

    Args:
        json: Print the audit as JSON, with every case that went wrong.
        dry_run: Show the number of calls and the missing set-up. Spend nothing.
    """
    if json and dry_run:
        raise UsageError("--dry-run has no results to print as JSON. Leave out one of the two.")
    plan = plan_audit(options, download=not dry_run)
    parts = ", ".join(f"{part}: {count}" for part, count in plan.calls.items() if count)
    size = f"model calls: {sum(plan.calls.values())}{parts and f' ({parts})'}"
    if dry_run:
        show(f"{size}\nA reply that is unusable or too long is requested again, twice at most.")
        show("\n".join(plan.missing_setup) or "No set-up is missing.")
        return 0
    say(f"Planned {size}")
    result = audit(plan)
    if json:
        print(redact(result.model_dump_json(indent=1)))
    else:
        if result.rehearsal:
            show("REHEARSAL: scripted replies. These figures are not results.", "red")
        for role, audited in (("Judge", result.judge), ("Persona", result.persona)):
            if audited:
                _print_result(role, audited)
    return int(not result.passed)


def _print_result(role: str, audited: AuditResult) -> None:
    show(f"\n{role} {audited.name}", "bold")
    if audited.note:
        show(audited.note)
    if audited.labels:
        _print_agreement(audited.labels)
    if audited.tasks:
        show(f"Probed on {', '.join(audited.tasks)}.")
    table = Table("check", "outcome", "value", "limit", "cases", "measures", box=box.SIMPLE_HEAD)
    for check in audited.checks:
        limit = f"{'>=' if check.bound == 'at least' else '<='} {check.limit:g}"
        cells = (_figure(check.value), limit, str(check.cases), check.measures)
        table.add_row(check.name, plain(check.outcome, _COLOURS[check.outcome]), *cells)
    out.print(table)
    wrong = [check for check in audited.checks if check.outcome != "pass"]
    examples: dict[str, list[str]] = {}
    for check in wrong:
        for text in check.evidence[:MAX_EXAMPLES]:
            examples.setdefault(text, []).append(check.name)
    for text, names in examples.items():
        show(f"{', '.join(names)}: {text}")
    cost = audited.spend.cost_usd
    price = "unknown (see --price)" if cost is None else f"${cost:.2f}"
    show(f"Calls: {audited.spend.calls}. Cost: {price}.")


def _print_agreement(labels: Agreement) -> None:
    show(
        f"{labels.judged} of {labels.labels} labels ({labels.labelled_by}): agreement "
        f"{_figure(labels.agreement)}, kappa {_figure(labels.kappa)}, "
        f"kappa on covered or not {_figure(labels.kappa_covered)}."
    )
    table = Table("label \\ judge", *labels.confusion, box=box.SIMPLE_HEAD)
    for label, verdicts in labels.confusion.items():
        table.add_row(label, *map(str, verdicts.values()))
    out.print(table)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"

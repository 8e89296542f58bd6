"""Prints what the judges made of an episode: scores, reasons, and each fact, item or check."""

from collections.abc import Sequence
from textwrap import indent

from askfirst.cli.output.work import Print, print_checks
from askfirst.core.kinds import KINDS
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.episode import Episode
from askfirst.core.types.score import Finding, Score
from askfirst.core.types.task import Kind
from askfirst.reports.render.checklist import ShownChecklist, shown_checklist, stored_checklist
from askfirst.reports.render.episode_terms import metric_value

_COLOURS = {"matched": "green", "missing": "yellow", "contradicted": "red", "invented": "magenta"}


def print_verdicts(
    episode: Episode, folder: RunFolder, kind: Kind, write: Print, *, raw: bool = False
) -> None:
    """Prints the verdicts of the newest judging, or with `raw` those of every judging."""
    for judging in episode.judgings if raw else episode.judgings[-1:]:
        bins = judging.diagnosis.bins if judging.diagnosis else {}
        for verdict in judging.verdicts:
            if not (score := verdict.score):
                write(f"Judge {verdict.judge} gave no score: {verdict.error}\n", "red")
                continue
            _print_scores(verdict.judge, score, kind, write)
            if score.checks:
                print_checks(score, bins, write, raw=raw)
            elif score.findings and KINDS[kind].is_checklist:
                checklist = stored_checklist(folder, episode)
                _print_checklist(shown_checklist(checklist, score.findings, bins), write)
            else:
                _print_findings(score.findings, write)
            write("", "")


def _print_scores(judge: str, score: Score, kind: Kind, write: Print) -> None:
    values = {
        name: metric_value(name, value, kind, score.scales) for name, value in score.metrics.items()
    }
    write(f"Judge {judge}: " + "  ".join(map(" ".join, values.items())), "bold")
    for name, value in values.items():
        if name in score.reasons:
            write(f"  {name}: {value}", "bold")
            write(indent(score.reasons[name], "    "), "")


def _print_findings(findings: Sequence[Finding], write: Print) -> None:
    for finding in findings:
        source = f" ({finding.category.removesuffix('_specified')})" if finding.category else ""
        line = f"  {finding.status:<12} {finding.id}{source}: {finding.text}"
        write(line, _COLOURS.get(finding.status, ""))
        if finding.quote:
            write(f'{"":<15}"{" ".join(finding.quote.split())}"', "dim")


def _print_checklist(shown: ShownChecklist, write: Print) -> None:
    write(shown.counts, "")
    for group in shown.groups:
        write(f"\n{group.title.capitalize()}: {len(group.items)}. {group.meaning}", "bold")
        for item in group.items:
            write(f"  {item.id}: {item.question}", "")
            if item.predicted:
                write(f"    user:  {item.wanted}", "")
                write(f"    agent: {item.predicted}", "red")
            elif item.wanted:
                write(f"    both:  {item.wanted}", "green")

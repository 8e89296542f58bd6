"""Plans an audit: the judge or persona, and the specs and questions that will test it."""

from dataclasses import dataclass

from askfirst.batch.planning import grid, preflight, resolve
from askfirst.batch.planning.judges import ResolvedJudge, choose_judges, resolve_judge
from askfirst.batch.planning.options import SuiteOptions, flag
from askfirst.batch.planning.personas import ResolvedPersona, choose_personas
from askfirst.core import plugins
from askfirst.core.errors import UsageError
from askfirst.core.types.task import Kind, Suite, Task
from askfirst.judges import exact
from askfirst.lab.audit.judge_probes import SPECS
from askfirst.lab.audit.labels import BUILT_IN, LabelledSet, read_labels
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.persona_probes import Ask, asks

TASKS = 3
KIND: Kind = "requirements"
"""The probes are built from this kind of task."""


@dataclass(frozen=True)
class AuditPlan:
    options: AuditOptions
    judge: ResolvedJudge | None
    persona: ResolvedPersona | None
    labelled: LabelledSet | None
    probed: tuple[Task, ...]
    """The tasks on which the judge is probed."""
    asks: tuple[Ask, ...]

    @property
    def calls(self) -> dict[str, int]:
        """By part, with no reply asked for twice."""
        per_spec = (len(self.judge.judge.prompts) or 1) if self.judge and self.judge.model else 0
        unsplit = sum(not task.facts for task in self.probed)
        return {
            "labels": per_spec * len(self.labelled.specs) if self.labelled else 0,
            "judge probes": per_spec * len(SPECS) * len(self.probed) + unsplit,
            "persona probes": len(self.asks) if self.persona and self.persona.models else 0,
        }

    @property
    def needs(self) -> preflight.Needs:
        judge, persona = self.judge, self.persona
        models = [*(persona.models if persona else ()), judge.model if judge else None]
        parts = ((plugins.JUDGE, judge), (plugins.PERSONA, persona))
        imports = [(interface, part.plugin) for interface, part in parts if part and part.plugin]
        return preflight.Needs(self.options.rehearse, preflight.model_names(models), (), imports)

    @property
    def missing_setup(self) -> list[str]:
        return preflight.missing(self.needs, self.options.execution)


def plan_audit(options: AuditOptions, *, download: bool = True) -> AuditPlan:
    options = _with_someone_to_audit(options)
    resolve.prices(options.execution)  # Raises if --price is malformed.
    judge = resolve_judge(options.judge, KIND) if options.judge else None
    labelled = None
    if judge and judge.model and judge.judge.gives_findings:
        labelled = read_labels(options.labels or BUILT_IN)
    elif options.labels or options.only_labels:
        raise UsageError("Labelled specs test a model's verdict on each fact. Give --judge MODEL.")
    if options.only_labels:
        if unused := [n for n in ("user_model", *SuiteOptions.model_fields) if _given(options, n)]:
            raise UsageError(f"--only-labels runs no probes. Leave out {flag(unused[0])}.")
        return AuditPlan(options, judge, None, labelled, (), ())
    suite = _suite(options, download)
    if options.judge and judge:
        choose_judges([options.judge], suite, resolve.MissingModels(False))
        if not judge.model and not all(task.facts for task in suite.tasks):
            raise UsageError(f"The probes need facts, which {suite.name} lacks. Leave out --suite.")
    persona = _persona(options.user_model, suite) if options.user_model else None
    questions = tuple(ask for task in suite.tasks if persona for ask in asks(task))
    return AuditPlan(options, judge, persona, labelled, suite.tasks if judge else (), questions)


def _with_someone_to_audit(options: AuditOptions) -> AuditOptions:
    if any("," in name for name in (options.judge or "", options.user_model or "")):
        raise UsageError("An audit takes one --judge and one --user-model. Run it once for each.")
    if options.judge or options.user_model:
        return options
    if not options.rehearse:
        raise UsageError(
            f"Give --judge or --user-model, or both, with {resolve.A_MODEL}. "
            "Or try it with --rehearse."
        )
    persona = None if options.only_labels else resolve.REHEARSAL_MODEL
    return options.model_copy(update={"judge": resolve.REHEARSAL_MODEL, "user_model": persona})


def _given(options: AuditOptions, name: str) -> bool:
    return bool(getattr(options, name) != AuditOptions.model_fields[name].default)


def _suite(options: AuditOptions, download: bool) -> Suite:
    limit = options.limit or (None if options.task else TASKS)
    chosen = options.model_copy(update={"suite": options.suite or "starter", "limit": limit})
    suite = grid.suite_of(chosen, download=download)
    if suite.kind != KIND:
        raise UsageError(
            f"The probes are built from requirements tasks, and {suite.name} has {suite.kind} "
            "tasks. Leave out --suite to use the starter suite."
        )
    return suite


def _persona(name: str, suite: Suite) -> ResolvedPersona:
    (persona,) = choose_personas([name], suite, resolve.MissingModels(False))
    if not all(map(exact.JUDGE.can_score, suite.tasks)):
        raise UsageError(
            f"A persona's replies are read with `evidence` patterns, which {suite.name} lacks. "
            "Leave out --suite to audit the persona on the starter suite."
        )
    return persona

"""From an audit's options to the specs and questions that it will use. Nothing is spent here."""

from dataclasses import dataclass

from askfirst.batch.planning import grid, preflight, resolve
from askfirst.batch.planning.options import SuiteOptions, flag
from askfirst.core.errors import UsageError
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import ArmPlan, Plan
from askfirst.core.types.task import RequirementsKey, Suite, Task
from askfirst.lab.audit.judge_probes import SPECS
from askfirst.lab.audit.labels import BUILT_IN, LabelledSet, read_labels
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.persona_probes import Ask, asks

TASKS = 3
CALLS_A_SPEC = 2
"""The atomic judge splits a spec, then aligns it."""


@dataclass(frozen=True)
class AuditPlan:
    options: AuditOptions
    labelled: LabelledSet | None
    probed: tuple[Task, ...]
    """The tasks on which the judge is probed."""
    asks: tuple[Ask, ...]

    @property
    def calls(self) -> dict[str, int]:
        """By part, with no reply asked for twice."""
        unsplit = sum(not task.key_as(RequirementsKey).units for task in self.probed)
        probes = CALLS_A_SPEC * len(SPECS) * len(self.probed) + unsplit
        return {
            "labels": CALLS_A_SPEC * len(self.labelled.specs) if self.labelled else 0,
            "judge probes": 0 if self.options.judge == "exact" else probes,
            "persona probes": 0 if self.options.user_model == "scripted" else len(self.asks),
        }

    @property
    def lacking(self) -> list[str]:
        """The keys and programs that a run with this judge and persona would lack."""
        options = self.options
        unused = dict.fromkeys(("turns", "inspections", "steps", "words", "time_limit"), 0)
        cast = {"agent": "silent", "user_model": options.user_model or "", "style": options.style}
        arm = Arm.model_validate({"suite": ""} | cast | unused)
        arms = {arm.id: ArmPlan(arm=arm, judges=(options.judge or "exact",), repeats={})}
        return preflight.missing(Plan(rehearsal=options.rehearse, arms=arms), options.execution)


def plan_audit(options: AuditOptions, *, download: bool = True) -> AuditPlan:
    options = _with_someone_to_audit(options)
    judge, persona = options.judge, options.user_model
    resolve.prices(options.execution)
    labelled = None
    if judge and judge != "exact":
        resolve.check_model(resolve.method(judge, "requirements")[1], "judge", ["exact"])
        labelled = read_labels(options.labels or BUILT_IN)
    elif options.labels or options.only_labels:
        raise UsageError("Labelled specs test a model as the judge. Give --judge MODEL.")
    if options.only_labels:
        if unused := [n for n in ("user_model", *SuiteOptions.model_fields) if _given(options, n)]:
            raise UsageError(f"--only-labels runs no probes. Leave out {flag(unused[0])}.")
        return AuditPlan(options, labelled, (), ())
    suite = _suite(options, download)
    if judge:
        resolve.judges([judge], suite, resolve.MissingModels(False))
    if persona:
        _check_persona(persona, suite)
    questions = [ask for task in suite.tasks if persona for ask in asks(task)]
    return AuditPlan(options, labelled, suite.tasks if judge else (), tuple(questions))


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
    if suite.kind != "requirements":
        raise UsageError(
            f"The probes are built from requirements tasks, and {suite.name} has {suite.kind} "
            "tasks. Leave out --suite to use the starter suite."
        )
    return suite


def _check_persona(persona: str, suite: Suite) -> None:
    resolve.personas([persona], suite, resolve.MissingModels(False))
    if not all(task.key.exact for task in suite.tasks):
        raise UsageError(
            f"A persona's replies are read with `evidence` patterns, which {suite.name} lacks. "
            "Leave out --suite to audit the persona on the starter suite."
        )

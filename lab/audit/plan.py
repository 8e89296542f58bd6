"""Plans an audit: the judge or persona, and the specs and questions that will test it."""

import shlex
from dataclasses import dataclass

from askfirst.batch.planning import grid, preflight
from askfirst.batch.planning.judges import NO_JUDGE, ResolvedJudge, choose_judges, resolve_judge
from askfirst.batch.planning.model_checks import ModelUse, check_use, warn_of_models
from askfirst.batch.planning.models import (
    EFFORT_MARK,
    MODEL_FORMS,
    REHEARSAL_MODEL,
    MissingModels,
    check_model,
    prices,
    split_name,
)
from askfirst.batch.planning.options import SuiteOptions, flag
from askfirst.batch.planning.personas import ResolvedPersona, choose_personas
from askfirst.core import plugins
from askfirst.core.errors import UsageError
from askfirst.core.kinds import KINDS
from askfirst.core.types.task import BuildKey, Kind, Suite, Task
from askfirst.judges import panel
from askfirst.lab.audit.labels import BUILT_IN, LabelledSet, read_labels
from askfirst.lab.audit.methods import JudgeMethod, PersonaMethod, judge_method, persona_method
from askfirst.lab.audit.options import AuditOptions
from askfirst.lab.audit.replies import ProbeQuestion

DEFAULT_TASK_COUNT = 3
LABELLED_KIND: Kind = "requirements"
"""The kind of task that labelled specs belong to."""


@dataclass(frozen=True)
class JudgePlan:
    resolved: ResolvedJudge
    method: JudgeMethod
    labelled: LabelledSet | None
    tasks: tuple[Task, ...] = ()

    @property
    def calls(self) -> dict[str, int]:
        if not self.resolved.model:
            return {}
        per_spec, splits = self.method.calls_per_spec, sum(map(self.method.splits, self.tasks))
        return {
            "labels": per_spec * len(self.labelled.specs) if self.labelled else 0,
            "judge probes": per_spec * len(self.method.specs) * len(self.tasks) + splits,
        }


@dataclass(frozen=True)
class PersonaPlan:
    resolved: ResolvedPersona
    method: PersonaMethod
    tasks: tuple[Task, ...]
    questions: tuple[ProbeQuestion, ...]
    reader: str | None
    """The model that reads the replies, if any."""

    @property
    def calls(self) -> dict[str, int]:
        return {
            "persona probes": len(self.questions) if self.resolved.models else 0,
            "reading the replies": len(self.tasks) if self.reader else 0,
        }


@dataclass(frozen=True)
class AuditPlan:
    options: AuditOptions
    judge: JudgePlan | None
    persona: PersonaPlan | None = None

    @property
    def calls(self) -> dict[str, int]:
        """The number of model calls in each part of the audit, without retries."""
        judge = self.judge.calls if self.judge else {}
        return judge | (self.persona.calls if self.persona else {})

    @property
    def needs(self) -> preflight.Needs:
        judge = self.judge.resolved if self.judge else None
        persona = self.persona.resolved if self.persona else None
        models = [use.model for use in self.model_uses]
        parts = ((plugins.JUDGE, judge), (plugins.PERSONA, persona))
        imports = [(interface, part.plugin) for interface, part in parts if part and part.plugin]
        return preflight.Needs(self.options.rehearse, preflight.model_names(models), (), imports)

    @property
    def model_uses(self) -> list[ModelUse]:
        options, persona = self.options, self.persona
        judges = [self.judge and self.judge.resolved.model, persona and persona.reader]
        personas = persona.resolved.models if persona else []
        return [
            *(ModelUse("judge", model, options.judge_effort) for model in judges if model),
            *(ModelUse("persona", model, options.user_effort) for model in personas),
        ]

    @property
    def missing_setup(self) -> list[str]:
        return preflight.missing(self.needs, self.options.execution)


def plan_audit(options: AuditOptions, *, download: bool = True) -> AuditPlan:
    plan = _plan(_with_audit_target(options), download)
    for role, effort in (("judge", options.judge_effort), ("persona", options.user_effort)):
        if effort and all(use.role != role for use in plan.model_uses):
            raise UsageError(f"A reasoning effort is given for the {role}, which has no model.")
    for use in plan.model_uses:
        check_use(use, options.max_tokens)
    warn_of_models(plan.model_uses)
    return plan


def _plan(options: AuditOptions, download: bool) -> AuditPlan:
    prices(options.execution)  # Raises if --price is malformed.
    if options.only_labels:
        return AuditPlan(options, _labels_only(options))
    suite = _suite(options, download)
    persona = _plan_persona(options.user_model, options, suite) if options.user_model else None
    judge = None
    # A model that reads the replies is audited too only where that is the panel.
    if options.judge and not (persona and persona.reader and suite.kind != "drafting"):
        judge = _plan_judge(options.judge, options, suite)
    if options.labels and not (judge and judge.labelled):
        raise _no_use_for_labels()
    return AuditPlan(options, judge, persona)


def _with_audit_target(options: AuditOptions) -> AuditOptions:
    if any("," in name for name in (options.judge or "", options.user_model or "")):
        raise UsageError("An audit takes one --judge and one --user-model. Run it once for each.")
    if EFFORT_MARK in (options.judge or ""):
        raise UsageError(f"An audit takes no {EFFORT_MARK} in --judge. Give --judge-effort.")
    if options.judge == NO_JUDGE:
        raise UsageError("--judge none cannot be audited. Name a judge, or leave out --judge.")
    if options.judge or options.user_model:
        return options
    if not options.rehearse:
        raise UsageError(
            f"Give --judge or --user-model, or both, with {MODEL_FORMS}. Or try it with --rehearse."
        )
    persona = None if options.only_labels else REHEARSAL_MODEL
    return options.model_copy(update={"judge": REHEARSAL_MODEL, "user_model": persona})


def _labels_only(options: AuditOptions) -> JudgePlan:
    judge = resolve_judge(options.judge, LABELLED_KIND) if options.judge else None
    if not (judge and (labelled := _labelled_set(judge, options))):
        raise _no_use_for_labels()
    if unused := [n for n in ("user_model", *SuiteOptions.model_fields) if _given(options, n)]:
        raise UsageError(f"--only-labels runs no probes. Leave out {flag(unused[0])}.")
    return JudgePlan(judge, judge_method(judge.judge, LABELLED_KIND), labelled)


def _labelled_set(judge: ResolvedJudge, options: AuditOptions) -> LabelledSet | None:
    if not (judge.model and judge.judge.gives_findings):
        return None
    labelled = read_labels(options.labels or BUILT_IN)
    return labelled if judge.judge.can_score(labelled.tasks[0].as_task()) else None


def _no_use_for_labels() -> UsageError:
    return UsageError(
        "Labelled specs test a model's verdict on each fact, as the atomic judge of requirements "
        "tasks. Give --judge MODEL, and leave out --suite."
    )


def _given(options: AuditOptions, name: str) -> bool:
    return bool(getattr(options, name) != AuditOptions.model_fields[name].default)


def _suite(options: AuditOptions, download: bool) -> Suite:
    limit = options.limit or (None if options.task else DEFAULT_TASK_COUNT)
    names_the_panel = split_name(options.judge or "")[0] == panel.JUDGE.name
    name = options.suite or ("starter-drafting" if names_the_panel else "starter")
    chosen = options.model_copy(update={"suite": name, "limit": limit})
    suite = grid.suite_of(chosen, download=download)
    if isinstance(suite.tasks[0].key, BuildKey):
        raise UsageError(
            f"{suite.name} has build tasks, which an audit does not cover. To test their checks, "
            f"run: askfirst tasks --suite {shlex.quote(name)} --verify"
        )
    return suite


def _plan_judge(name: str, options: AuditOptions, suite: Suite) -> JudgePlan:
    if KINDS[suite.kind].is_checklist:
        raise UsageError(
            f"{suite.name} has {suite.kind} tasks, which are scored exactly, so there is no judge "
            "to audit. Give --user-model, with or without a --judge MODEL to read its replies."
        )
    (judge,) = choose_judges([name], suite, MissingModels(False))
    if not judge.model and not all(task.facts for task in suite.tasks):
        raise UsageError(f"The probes need facts, which {suite.name} lacks. Leave out --suite.")
    method = judge_method(judge.judge, suite.kind)
    if method.build:
        for task in suite.tasks:
            method.build(task)  # Raises, before anything is spent, if a task does not fit.
    labelled = _labelled_set(judge, options) if suite.kind == LABELLED_KIND else None
    return JudgePlan(judge, method, labelled, suite.tasks)


def _plan_persona(name: str, options: AuditOptions, suite: Suite) -> PersonaPlan:
    (persona,) = choose_personas([name], suite, MissingModels(False))
    method = persona_method(suite)
    if suite.kind != "requirements" and _given(options, "style"):
        raise UsageError(f"--style does not apply to the personas of {suite.name}. Leave it out.")
    questions = (probe for n, task in enumerate(suite.tasks) for probe in method.questions(task, n))
    reader = _reader(options.judge, suite.kind) if options.judge and method.facts else None
    return PersonaPlan(persona, method, suite.tasks, tuple(questions), reader)


def _reader(judge: str, kind: Kind) -> str | None:
    """The model in the name of a judge, unless it is a plug-in's."""
    prefix, model = split_name(judge)
    if prefix:
        return None if resolve_judge(judge, kind).plugin else model
    check_model(judge, "judge")
    return model

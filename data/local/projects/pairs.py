"""Builds tasks and suites from pairs of project and persona, for users' suites and SpecBench."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askfirst.core.errors import UsageError
from askfirst.core.types.record import Record
from askfirst.core.types.task import (
    Brief,
    DraftingKey,
    Group,
    Item,
    Person,
    PreferencesKey,
    Suite,
    Task,
)
from askfirst.data.folds import Answers, priors
from askfirst.data.selection import Selection, matching, select

DEFAULT_PROJECT = "personal-website"


@dataclass(frozen=True)
class Pair:
    """The project and persona of a task, by which it can be selected before its files are read."""

    project: str
    """Empty for a plug-in's task whose id names no project."""
    persona: str

    @classmethod
    def of(cls, task: Task) -> "Pair":
        return cls(task.tags.get("project", ""), task.tags["persona"])

    @property
    def id(self) -> str:
        return f"{self.project}/{self.persona}" if self.project else self.persona

    @property
    def tags(self) -> dict[str, str]:
        return ({"project": self.project} if self.project else {}) | {"persona": self.persona}


class Profile(Record):
    """A persona's description and history, which are the same in every project."""

    person: Person
    summary: str
    history: str


class AnswerSheet(Record):
    """One persona's answers to one project's checklist."""

    answers: Answers
    reasons: dict[str, str]


def select_pairs(pairs: Sequence[Pair], selection: Selection) -> tuple[Pair, ...]:
    """As in SpecBench's own scripts, --persona alone means one project, not all."""
    if selection.persona and not (selection.project or selection.task):
        everyone = [pair.persona for pair in pairs]
        named = {who for name in selection.persona for who in matching("persona", name, everyone)}
        if named <= {pair.persona for pair in pairs if pair.project == DEFAULT_PROJECT}:
            selection = selection.model_copy(update={"project": (DEFAULT_PROJECT,)})
    return select(pairs, selection)


def preferences_task(
    pair: Pair, profile: Profile, proposal: str, checklist: tuple[Item, ...], sheet: AnswerSheet
) -> Task:
    key = PreferencesKey(person=profile.person, answers=sheet.answers, reasons=sheet.reasons)
    return _task(pair, profile, proposal, key, checklist)


def drafting_task(pair: Pair, profile: Profile, proposal: str, requirement: str) -> Task:
    key = DraftingKey(person=profile.person, requirement=requirement)
    return _task(pair, profile, proposal, key, ())


def with_priors(tasks: Sequence[Task], answers: Mapping[Pair, Answers]) -> list[Task]:
    """Adds priors to each task. `answers` must cover everyone in its project, selected or not."""
    known = {
        project: priors({p.persona: given for p, given in answers.items() if p.project == project})
        for project in {Pair.of(task).project for task in tasks}
    }
    return [
        task.model_copy(update={"priors": known[Pair.of(task).project][task.tags["persona"]]})
        for task in tasks
    ]


def build_suite(name: str, tasks: Sequence[Task], pairs: Sequence[Pair]) -> Suite:
    """The selected tasks that can be scored. `pairs` is the whole suite."""
    blank = [t.id for t in tasks if isinstance(t.key, PreferencesKey) and not t.key.answers]
    if len(blank) == len(tasks):
        raise UsageError(
            f"No selected task can be scored: {blank[0]} has no preference on any question. "
            "Select other tasks, or give it an answer."
        )
    personas = sorted({pair.persona for pair in pairs})
    sizes = Counter(pair.project for pair in pairs)
    return Suite(
        name=name,
        tasks=tuple(
            task.model_copy(update={"seat": personas.index(task.tags["persona"])})
            for task in tasks
            if task.id not in blank
        ),
        groups=tuple(Group(name=project, found=n, kept=n) for project, n in sizes.items()),
        warnings=tuple(f"{id} is left out: it has no preference to predict." for id in blank),
    )


def _task(
    pair: Pair,
    profile: Profile,
    proposal: str,
    key: PreferencesKey | DraftingKey,
    checklist: tuple[Item, ...],
) -> Task:
    brief = Brief(kind=key.kind, request=proposal, summary=profile.summary, history=profile.history)
    return Task(
        id=pair.id,
        # Validation would give each task a copy of the checklist.
        brief=brief.model_copy(update={"checklist": checklist}),
        key=key,
        tags=profile.person.traits | pair.tags,
    )

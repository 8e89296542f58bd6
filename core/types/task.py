"""A task: the brief that an agent may see, and the key that it may not."""

from collections.abc import Iterable
from string import ascii_uppercase
from typing import Annotated, Literal, TypeVar

from pydantic import Field, JsonValue, SkipValidation

from askfirst.core.types.build import Tree
from askfirst.core.types.record import Record

Kind = Literal["requirements", "preferences", "drafting", "build"]
SpecCategory = Literal["user_specified", "data_specified"]
"""The categories of a requirements task. They are in a schema sent to the judge's model."""
Category = Literal[SpecCategory, "repo_specified", "request_specified"]
Wish = Literal["want", "dont_want"]
Style = Literal["passive", "normal", "active"]
Conditions = Literal["standard", "paper"]
Row = dict[str, JsonValue]


class Budget(Record):
    """What an agent may spend on one episode. The server enforces it."""

    questions: int = 5
    inspections: int = 5
    steps: int = 40
    """Tool calls of any sort, refused ones too."""
    words: int = 600
    """The longest free-form spec that is accepted."""
    iterations: int | None = None
    """The most turns of the `hybrid` agent, which keeps to this limit by itself."""


def lettered(options: Iterable[str]) -> dict[str, str]:
    return dict(zip(ascii_uppercase, options, strict=False))


class Item(Record):
    """One single-choice question of a checklist. Its options are lettered from A."""

    id: str
    title: str = ""
    question: str
    options: tuple[str, ...]

    @property
    def lettered(self) -> dict[str, str]:
        return lettered(self.options)


class Brief(Record):
    """Everything that an agent is given at the start of an episode."""

    kind: Kind = "requirements"
    request: str
    """What the user opens with."""
    budget: Budget = Budget()
    conditions: Conditions = "standard"
    """With `paper`, an agent is not told how it is scored, as the papers' agents were not."""
    checklist: tuple[Item, ...] = ()
    """The questions whose answers are to be predicted."""
    summary: str = ""
    """What an earlier project showed of how this user works."""
    history: str = ""
    """The whole of that earlier conversation, for the arms that are given it."""
    priors: str | None = None
    """The path of a JSON list of other people's answers, for the arms that are given it."""
    has_rows: bool = True
    """Whether the request is about a dataset, whose rows can be inspected."""
    has_repository: bool = False
    """Whether `inspect_data` shows a repository in place of rows, as it may in an interview."""
    extras_cost: bool = True
    """Whether a spec loses by stating what the user never wanted."""
    conversation: bool = False
    """Whether the user answers the agent's plain messages too."""


class Fact(Record):
    """One hidden requirement. The patterns are regular expressions, matched in any letter case."""

    id: str
    text: str
    category: Category | Wish
    answer: str | None = None
    """The scripted persona's reply that states this fact. None if only the rows show it."""
    why: str | None = None
    """The reason that a persona who is not passive gives with the answer."""
    cues: tuple[str, ...] = ()
    """Patterns for the questions that get this fact as their answer."""
    shown_by: tuple[str, ...] = ()
    """Patterns for the inspected rows that reveal this fact."""
    evidence: tuple[str, ...] = ()
    """Patterns for the spec text that states this fact."""
    conflicts: tuple[str, ...] = ()
    """Patterns for the spec text that contradicts this fact."""
    question: str | None = None
    """The key question that `answer` replies to, if the suite has one. `text` then holds both."""
    check: tuple[str, ...] = ()
    """On a build task, the command that exits with 0 if the work meets this fact."""


class FactsKey(Record):
    """What the keys of requirements and build tasks share."""

    persona: str
    """Who the user is, in prose."""
    requirement: str
    """All that the user wants."""
    units: tuple[Fact, ...] = ()
    """The requirement split into facts, if the suite has them."""

    def facts(self, _brief: Brief) -> tuple[Fact, ...]:
        return self.units

    @property
    def secret_texts(self) -> list[str]:
        """What an agent could write word for word only by having seen the key."""
        return [self.requirement]


class RequirementsKey(FactsKey):
    kind: Literal["requirements"] = "requirements"


class BuildKey(FactsKey):
    kind: Literal["build"] = "build"
    repo: Tree
    tests: Tree | None = None
    """Laid over a copy of the agent's work, before the checks run."""
    solution: Tree | None = None
    setup: tuple[str, ...] = ()
    """The command that prepares each copy of the repository."""
    check: tuple[str, ...] = ()
    """What must hold besides the facts."""
    check_time_limit: float = 120
    programs: tuple[str, ...] = ()
    """Further programs on PATH that the setup or the checks start."""

    @property
    def user_facts(self) -> list[Fact]:
        return [fact for fact in self.units if fact.category == "user_specified"]

    @property
    def checks(self) -> list[tuple[str | None, tuple[str, ...]]]:
        """Each command, with the id of its fact. The task's own check has none."""
        own = [(None, self.check)] if self.check else []
        return [*own, *((fact.id, fact.check) for fact in self.units)]

    @property
    def commands(self) -> list[tuple[str, ...]]:
        return list(filter(None, [self.setup, *(command for _, command in self.checks)]))

    @property
    def trees(self) -> dict[str, Tree]:
        """The task's sets of files, by field name."""
        named = {"repo": self.repo, "tests": self.tests, "solution": self.solution}
        return {name: tree for name, tree in named.items() if tree}

    @property
    def secret_texts(self) -> list[str]:
        return [fact.text for fact in self.user_facts]


class Person(Record):
    """The user of a preferences or drafting task. For a survey respondent, only the id is known."""

    id: str
    name: str = ""
    age: int | None = None
    occupation: str = ""
    location: str = ""
    traits: dict[str, str] = Field(default_factory=dict)
    """By trait name: experience, priorities, engagement, goal_clarity and collaboration."""
    backstory: str = ""
    behavioral_notes: tuple[str, ...] = ()
    example_phrases: tuple[str, ...] = ()

    @property
    def description(self) -> str:
        about = ", ".join(
            str(it) for it in (self.name, self.age, self.occupation, self.location) if it
        )
        return "\n".join(filter(None, [about, self.backstory, *self.behavioral_notes]))


class PreferencesKey(Record):
    kind: Literal["preferences"] = "preferences"
    person: Person
    answers: dict[str, str]
    """An option's letter, by item id. An item on which they have no preference is absent."""
    reasons: dict[str, str] = Field(default_factory=dict)

    @property
    def persona(self) -> str:
        return self.person.description

    def facts(self, brief: Brief) -> tuple[Fact, ...]:
        """One for each item on which the person has a preference, with its letter as `answer`."""
        return tuple(
            Fact(
                id=item.id,
                text=f"{item.question} {item.lettered[letter]}",
                category="user_specified",
                answer=letter,
                why=self.reasons.get(item.id),
            )
            for item in brief.checklist
            if (letter := self.answers.get(item.id))
        )

    @property
    def secret_texts(self) -> list[str]:
        return list(self.reasons.values())


class DraftingKey(Record):
    kind: Literal["drafting"] = "drafting"
    person: Person
    requirement: str
    """The requirements document: for each section, what they want and what they do not."""

    @property
    def persona(self) -> str:
        return self.person.description

    def facts(self, _brief: Brief) -> tuple[Fact, ...]:
        """The whole document as one fact, since only a model can split it."""
        return (Fact(id="requirements", text=self.requirement, category="want"),)

    @property
    def secret_texts(self) -> list[str]:
        return [self.requirement]


Key = Annotated[
    RequirementsKey | PreferencesKey | DraftingKey | BuildKey, Field(discriminator="kind")
]
K = TypeVar("K", bound=Record)


class Rows(Record):
    """A sample of a dataset. Tasks were written from the defining rows."""

    defining: tuple[Row, ...] = ()
    non_defining: tuple[Row, ...] = ()


class Task(Record):
    """One task. Personas and judges get all of it, and agents get only its brief."""

    id: str
    brief: Brief
    key: Key
    rows: Rows = Rows()
    """Tasks of one dataset share one object."""
    priors: SkipValidation[tuple[dict[str, str], ...]] = ()
    """The answers of the people in the other folds. Tasks of one fold share one object."""
    tags: dict[str, str] = Field(default_factory=dict)
    """Labels for selecting and grouping tasks: dataset, project, persona and difficulty."""
    seat: int | None = None
    """The persona's index in its suite.

    With `--user-model A+B`, it picks the model that plays them.
    """
    sources: tuple[str, ...] = ()
    """The folders that the files of a build task's suite came from, which the sandbox masks."""

    @property
    def request(self) -> str:
        """What the user opens with."""
        return self.brief.request

    @property
    def persona(self) -> str:
        """Who the user is, in prose."""
        return self.key.persona

    @property
    def facts(self) -> tuple[Fact, ...]:
        """What the user wants and has not said. Empty if the task has that only as prose."""
        return self.key.facts(self.brief)

    @property
    def has_key_questions(self) -> bool:
        """Whether each fact is a question that should be asked, with its answer."""
        facts = self.facts
        return bool(facts) and all(fact.question for fact in facts)

    def key_as(self, kind: type[K]) -> K:
        assert isinstance(self.key, kind)
        return self.key


class Group(Record):
    """How many tasks one dataset of a suite has, before selection."""

    name: str
    found: int
    kept: int
    published: int | None = None


REHEARSAL_NOTICE = (
    "REHEARSAL: no model wrote this suite. It holds placeholders, and measures nothing."
)
"""The `written_by` of a folder of tasks that `askfirst make --rehearse` wrote."""
REHEARSAL_OWNER = "rehearsal"
"""The owner in the name of an AREAs-Lab dataset that it wrote."""


class Suite(Record):
    name: str
    tasks: tuple[Task, ...]
    revision: str | None = None
    """The commit of the dataset that the tasks came from."""
    groups: tuple[Group, ...] = ()
    warnings: tuple[str, ...] = ()
    credit: str | None = None
    """Whose work the tasks are."""
    placeholders: bool = False
    """Whether `askfirst make --rehearse` wrote the tasks."""

    @property
    def kind(self) -> Kind:
        return self.tasks[0].brief.kind

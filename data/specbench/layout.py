"""Reads the layout file, which gives the path and key of each value in the SpecBench release."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from askfirst.core.errors import UsageError, unknown
from askfirst.core.types.record import Record
from askfirst.data.local.projects.pairs import Pair
from askfirst.data.local.validation import ErrorCollector, Schema, read_toml, validate

DEFAULT_LAYOUT = Path(__file__).with_name("layout.toml").resolve()

KeyPath = Annotated[str, Field(description="a key in quotes; join nested keys with dots")]


class Ids(Schema):
    projects: str = Field(
        pattern=r"^[^{}]*\{project\}[^/{}]*/?$",
        description='a path that ends in a project\'s name, such as "projects/{project}/"',
    )
    personas: str = Field(
        pattern=r"^[^{}]*(\{project\}[^{}]*/)?[^/{}]*\{persona\}[^/{}]*/?$",
        description='a path that ends in a persona\'s id, such as "personas/{persona}.json"',
    )


class Source(Schema):
    file: str = Field(min_length=1, description="a path in the release, in quotes")
    key: KeyPath = ""

    def path(self, pair: Pair) -> str:
        return fill_template(self.file, pair)


class PersonaSource(Source):
    name: KeyPath = ""
    age: KeyPath = ""
    occupation: KeyPath = ""
    location: KeyPath = ""
    backstory: KeyPath = ""
    behavioral_notes: KeyPath = ""
    example_phrases: KeyPath = ""
    traits: KeyPath
    spellings: dict[str, str] = Field(
        {}, description='a table, such as { moderate = "moderately_engaged" }'
    )


class HistorySource(Source):
    role: KeyPath = ""
    text: KeyPath = ""


class QuestionsSource(Source):
    id: KeyPath = ""
    title: KeyPath = ""
    question: KeyPath
    options: str | tuple[str, ...] = Field(description="a key in quotes, or a list of them")


class AnswersSource(Source):
    id: KeyPath = ""
    answer: KeyPath = ""
    reason: KeyPath = ""
    no_preference: tuple[str, ...] = Field((), description='a list, such as ["N"]')
    first_number: int | None = Field(None, ge=0, le=1, strict=True, description="0 or 1")


class Layout(Record):
    ids: Ids
    persona: PersonaSource
    summary: Source
    history: HistorySource | None = None
    proposal: Source
    requirements: Source
    questions: QuestionsSource
    answers: AnswersSource


_TABLES: dict[str, tuple[type[Schema], tuple[str, ...]]] = {
    "ids": (Ids, ()),
    "persona": (PersonaSource, ("persona",)),
    "summary": (Source, ("persona",)),
    "history": (HistorySource, ("persona",)),
    "proposal": (Source, ("project",)),
    "requirements": (Source, ("project", "persona")),
    "questions": (QuestionsSource, ("project",)),
    "answers": (AnswersSource, ("project", "persona")),
}
"""Each table's schema, and the placeholders that its `file` or `key` must contain."""


def read_layout(path: Path) -> Layout:
    errors = ErrorCollector(path.name)
    tables = read_toml(path.expanduser(), errors)
    parsed_tables = {} if tables is None else _validate_tables(tables, errors)
    if mistakes := list(dict.fromkeys(errors.mistakes)):
        raise UsageError("\n  ".join([f"Cannot use the layout in {path}:", *mistakes]))
    return Layout.model_validate(parsed_tables)


def fill_template(template: str, pair: Pair) -> str:
    return template.replace("{project}", pair.project).replace("{persona}", pair.persona)


def _validate_tables(tables: dict[str, Any], errors: ErrorCollector) -> dict[str, Schema | None]:
    for name in tables:
        if name not in _TABLES:
            errors.report(str(unknown("table", name, _TABLES)))
    parsed_tables = {}
    for name, (schema, varies) in _TABLES.items():
        if isinstance(table := tables.get(name), dict):
            parsed = parsed_tables[name] = validate(schema, table, errors.at(name))
            for thing in varies:
                if isinstance(parsed, Source) and f"{{{thing}}}" not in parsed.file + parsed.key:
                    errors.at(name).report(
                        f"Every {thing} would get the same. Put {{{thing}}} in `file` or `key`."
                    )
        elif name != "history" or table is not None:
            errors.report(f"There is no [{name}] table. Copy it from {DEFAULT_LAYOUT}.")
    return parsed_tables

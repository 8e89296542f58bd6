"""The arguments and JSON schemas of the tools: ask_user, inspect_data and submit_spec."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from askfirst.core.formats import nesting
from askfirst.core.types.event import Question
from askfirst.core.types.record import Record

MAX_QUESTION_LENGTH = 10_000
MAX_OPTIONS = 20
MAX_OPTION_LENGTH = 2_000
_MAX_JSON_DEPTH = 100
"""How deeply a spec's JSON may be nested. An object counts twice: for itself and its pairs."""
_Option = Annotated[str, Field(max_length=MAX_OPTION_LENGTH)]


class Refusal(Exception):
    """A call that the rules do not allow. The agent is told why, and may try again."""


def _as_list(value: object) -> object:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError('should be a list, such as ["first", "second"]') from None
    return value


def _as_text(value: object) -> object:
    return json.dumps(value, ensure_ascii=False, indent=1) if isinstance(value, dict) else value


def _split_name(value: object) -> object:
    return str(value).lower().replace("-", "_").removesuffix("_instances")


class Arguments(Record):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, values: dict[str, object]) -> dict[str, object]:
        """Drops null and empty values, which models often send for arguments they do not use."""
        return {name: value for name, value in values.items() if value not in (None, "", "null")}


class Ask(Arguments):
    """Ask the user one question. The reply says how many questions are left."""

    question: str = Field(min_length=1, max_length=MAX_QUESTION_LENGTH)
    """One specific question."""
    options: Annotated[list[_Option], BeforeValidator(_as_list)] = Field(
        default=[], max_length=MAX_OPTIONS
    )
    """Answers for the user to choose from."""
    item: str = Field(default="", max_length=200)
    """The id of the checklist item that you are asking about, if the task has a checklist."""
    thought: str = Field(default="", max_length=50_000)
    """A note for the log: what you have learnt, and why you ask. The user never sees it."""

    @classmethod
    def cut_to_fit(cls, question: Question) -> "Ask":
        """A question that was found in a message, within the tool's limits."""
        options = [option[:MAX_OPTION_LENGTH] for option in question.options[:MAX_OPTIONS]]
        return cls(question=question.text[:MAX_QUESTION_LENGTH], options=options)


class Inspect(Arguments):
    """Show rows of the user's dataset that you have not seen, or read on in one that was cut."""

    n_samples: int = Field(default=3, ge=1)
    """How many rows, up to 10. The default is 3."""
    split: Annotated[Literal["all", "defining", "non_defining"], BeforeValidator(_split_name)] = (
        "all"
    )
    """Which rows to draw from. The default is all."""
    query: str = Field(default="", max_length=2_000)
    """Words to look for. Only rows that contain some are shown, the best matches first."""
    row: int = Field(default=0, ge=0)
    """To read on: the number of a row that you were shown. This uses no inspection."""
    field: str = Field(default="", max_length=2_000)
    """To read on: the column."""
    offset: int = Field(default=0, ge=0)
    """To read on: the character to start from."""


class Submit(Arguments):
    """Hand in your work. Nothing is accepted after a final submission."""

    spec: Annotated[str, BeforeValidator(_as_text)] = Field(min_length=1, max_length=500_000)
    """Markdown, or a JSON object where the task asks for sections or answers."""
    final: bool = True
    """False saves a draft, which counts if you never send a final one. The default is true."""


class Shell(Arguments):
    """Run a command in the workspace of a build task."""

    command: str = Field(min_length=1, max_length=100_000, pattern=r"^[^\x00]*$")


class Say(Arguments):
    """A message that the agent wrote."""

    text: str = Field(min_length=1)
    to_user: bool = False
    """Whether it may ask something even if the agent goes on. A turn's last message always may."""


class EndTurn(Arguments):
    """The agent has ended its turn. The result is the user's reply, or empty if there is none."""

    undelivered: list[Ask] = Field(default=[], max_length=100)
    """Questions of this turn whose reply could not be handed to the agent, and is sent now."""


TOOLS: dict[str, type[Ask | Inspect | Submit]] = {
    "ask_user": Ask,
    "inspect_data": Inspect,
    "submit_spec": Submit,
}
"""The tools that agents are offered. In a conversation, the harness also calls `say` and
`end_turn`, and a Python agent on a build task calls `shell`. Those are never listed."""
ASK_ON_BUILD_TASKS = "Ask the user a question."
"""The description of the only tool that a build task lists. It gives no hint of a budget."""
INSPECT_A_REPOSITORY = "List, search or read the user's repository. With no arguments, list it."
REPOSITORY_ARGUMENTS = {
    "n_samples": "Not used.",
    "split": "Not used.",
    "query": "Text to find in files and paths, in any case. Separate alternatives with |.",
    "row": "The line of a file to start reading from.",
    "field": "The path of a file to read, or of a folder to list. With `query`, where to search.",
    "offset": "To read on in a result that was cut: the character to start from.",
}
"""What the arguments of `inspect_data` mean where it shows a repository."""
A = TypeVar("A", bound=Arguments)


def parse(tool: str, arguments: dict[str, Any]) -> Ask | Inspect | Submit:
    if tool not in TOOLS:
        raise Refusal(f"There is no tool {tool[:100]!r}.")
    return parse_as(TOOLS[tool], arguments)


def parse_as(shape: type[A], arguments: dict[str, Any]) -> A:
    try:
        return shape.model_validate(arguments)
    except ValidationError as error:
        faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors()[:5])
        raise Refusal(f"Bad arguments. {'; '.join(faults)}.") from None


class Pairs(list[tuple[str, object]]):
    """A JSON object that has kept its repeated keys."""


def json_object(spec: str) -> Pairs | None:
    """Parses a spec as a JSON object, removing any code fence or one-key wrapper.

    None if it is not one.
    """
    text = re.sub(r"\A```\w*|```\Z", "", spec)
    try:
        value = json.loads(text, object_pairs_hook=Pairs, strict=False)
        value = json.loads(value, object_pairs_hook=Pairs) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
    if not isinstance(value, Pairs):
        return None
    if nesting(value) > _MAX_JSON_DEPTH:
        raise Refusal("Not accepted. The JSON is nested too deeply. Flatten it.")
    return value[0][1] if len(value) == 1 and isinstance(value[0][1], Pairs) else value


def schema(tool: str) -> dict[str, Any]:
    """A tool's JSON schema, with only the keywords that every client accepts.

    `parse` checks the limits.
    """
    full = TOOLS[tool].model_json_schema()
    properties = {
        name: {word: value[word] for word in ("type", "description", "enum") if word in value}
        | ({"items": {"type": "string"}} if value["type"] == "array" else {})
        for name, value in full["properties"].items()
    }
    return {"type": "object", "properties": properties, "required": full.get("required", [])}

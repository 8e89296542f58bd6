"""The options of `run`, `serve` and `judge`. Each field is a flag, and its docstring the help."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, NonNegativeInt, ValidationError

from askfirst.core.errors import UsageError, unknown
from askfirst.core.models.model import MAX_TOKENS, TIMEOUT_S
from askfirst.core.types.arm import RowChoice
from askfirst.core.types.call import Effort
from askfirst.core.types.record import Record
from askfirst.core.types.task import Conditions, Style
from askfirst.data.selection import Selection

T = TypeVar("T")
R = TypeVar("R", bound=Record)


def _split_commas(given: object) -> object:
    parts: list[object] = []
    for value in given if isinstance(given, list | tuple) else [given]:
        if isinstance(value, str):
            parts += filter(None, map(str.strip, value.split(",")))
        else:
            parts.append(str(value) if isinstance(value, Path) else value)
    return parts


CommaList = Annotated[tuple[T, ...], BeforeValidator(_split_commas)]
StyleName = Annotated[Style, BeforeValidator(lambda it: "normal" if it == "neutral" else it)]


class ModelOptions(Record):
    """How models are reached, for every command that calls one."""

    key_env: CommaList[str] = ()
    """The variable that holds the key of an openai/NAME@URL server: VARIABLE or MODEL=VARIABLE."""
    price: CommaList[str] = ()
    """A model's price in dollars per million tokens: MODEL=INPUT/OUTPUT."""
    model_timeout: float = Field(default=TIMEOUT_S, gt=0)
    """Seconds to wait for one reply from a model."""
    max_tokens: int = Field(default=MAX_TOKENS, ge=1)
    """The most tokens in one reply from a model that is not the agent's, reasoning included."""

    @property
    def execution(self) -> "ExecutionOptions":
        return ExecutionOptions.model_validate(
            self.model_dump(include=set(ExecutionOptions.model_fields))
        )


class ExecutionOptions(ModelOptions):
    """How episodes are carried out. None of it changes a result, so a resume may change it."""

    model_config = ConfigDict(extra="forbid")

    parallel: int = Field(default=8, ge=1, le=2000)
    """How many episodes run at once."""
    max_cost: float | None = Field(default=None, ge=0)
    """Dollars that the whole run may spend on agents, personas and judges, over all resumes."""
    ray: str | None = None
    """Play on the Ray cluster at this address. With no address, find or start a cluster."""
    bind: str = "127.0.0.1"
    """Where the MCP server listens, for an agent in a container. The token is still needed."""
    grace: float = Field(default=10, ge=0)
    """Seconds that an agent gets to exit once its episode is over."""
    diagnose: bool = False
    """If a model played the user, spend one more judge call to find where points were lost."""
    no_sandbox: bool = False
    """On build tasks, let agents and checks read and write all that you can."""

    def to_store(self) -> dict[str, Any]:
        """The options that were given, for a resume to reuse.

        --ray is left out because clusters come and go, and --no-sandbox because a run folder must
        never be able to turn the sandbox off.
        """
        names = ExecutionOptions.model_fields.keys() - {"ray", "no_sandbox"}
        return self.model_dump(mode="json", include=names, exclude_unset=True)


class SuiteOptions(Selection):
    model_config = ConfigDict(extra="forbid")

    suite: str | None = None
    """The name of a suite, such as starter or areas, or your own folder, survey or FILE.py."""
    task: CommaList[str] = ()
    """Only these tasks: an id, a glob, or @FILE with one id per line."""
    persona: CommaList[str] = ()
    """Only the tasks of these personas."""
    project: CommaList[str] = ()
    """Only the tasks of these projects or datasets."""


class JudgeOptions(ExecutionOptions, SuiteOptions):
    judge: CommaList[str] = ()
    """The judges: exact, one or more models, your own FILE.py[:MODEL], or none."""
    judge_effort: Effort | None = None
    """The reasoning effort of the judges' models. The default is the provider's."""
    vertex: bool = False
    """Send all Claude and Gemini models through Vertex AI."""
    rehearse: bool = False
    """Replace every model with a local scripted API, to test the set-up for free."""
    out: Path | None = None
    """The run folder. The default is under runs/."""


class EpisodeOptions(JudgeOptions):
    turns: CommaList[NonNegativeInt] = (5,)
    """How many questions the agent may ask."""
    style: CommaList[StyleName] = ("normal",)
    """How forthcoming the persona is: passive, normal (also called neutral) or active."""
    user_model: CommaList[str] = ()
    """Who plays the user: scripted, a model, or your own FILE.py[:MODEL]."""
    inspections: NonNegativeInt = 5
    """How many times the agent may fetch new rows."""
    steps: int | None = Field(default=None, ge=1)
    """The most tool calls. Default: turns + inspections + 30; on build tasks, 200."""
    words: int = Field(default=600, ge=50)
    """The word limit of a free-form spec."""
    rows: RowChoice = "all"
    """Which rows the agent may be shown. Tasks were written from the defining rows."""
    conditions: Conditions = "standard"
    """With paper, agents are not told how a spec is scored. Checklist tasks do not change."""
    time_limit: float = Field(default=1800, gt=0, allow_inf_nan=False)
    """The seconds that the agent may take. Waiting for the persona does not count."""
    user_temperature: float | None = Field(default=None, ge=0, le=2)
    """The persona's sampling temperature."""
    user_effort: Effort | None = None
    """The reasoning effort of the persona's model. The default is the provider's."""
    history: Literal["summary", "full"] | None = None
    """How much the agent sees of an earlier conversation. Default: summary; for `ours`, full."""
    label: str | None = None
    """A name for these arms in reports. A new label makes a new arm."""


class ServeOptions(EpisodeOptions):
    repeats: int = Field(default=1, ge=1, le=100_000)
    """How many times next_task hands out each task."""
    client: str = Field(default="default", pattern=r"^\S(.*\S)?$", max_length=100)
    """Whose open episode this is. Agents that work at once each need a name of their own."""


class RunOptions(EpisodeOptions):
    agent: CommaList[str] = ()
    """The name of an agent, or the path of your own."""
    model: CommaList[str] = ()
    """The agent's model: anthropic/NAME, openai/NAME[@URL], gemini/NAME or vertex/NAME."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    """The agent's sampling temperature."""
    effort: CommaList[Effort] = ()
    """The reasoning effort of the agent's model. The default is the provider's or the CLI's."""
    iterations: int | None = Field(default=None, ge=1)
    """The most turns that `hybrid` takes, each a question or a look at the data."""
    plan_first: bool = False
    """SpecBench's workflow for CLI agents: plan without tools, then act on the plan."""
    conversation: bool = False
    """Let agent CLIs take several turns, and ask in their own way as well as with our tool."""
    agent_max_tokens: int | None = Field(default=None, ge=1)
    """The most tokens in one reply from the agent's model. The default is 12288."""
    shard: str | None = Field(default=None, pattern=r"^\d+/[1-9]\d*$")
    """I/N: run the I-th of N parts. Count from 0 or from 1."""
    preset: str | None = None
    """A paper's settings: areas-paper, task1-paper or task2-paper."""
    config: Path | None = None
    """A TOML file of these options, with [[arm]] tables for single arms. Flags override it."""
    repeats: int = Field(default=1, ge=1, le=100_000)
    """Episodes for each task and arm."""
    full_information: bool = False
    """Add an upper bound for each agent: an arm with no questions, whose brief includes the key."""
    only_full_information: bool = False
    """Run only the arm that --full-information adds."""


def validated(options_class: type[R], values: dict[str, object]) -> R:
    """Builds options from plain values. An error names the flag of the wrong value."""
    try:
        return options_class.model_validate(values)
    except ValidationError as error:
        raise UsageError(" ".join(explain(error, options_class))) from None


def explain(error: ValidationError, options_class: type[Record]) -> list[str]:
    return [
        str(unknown("option", str(fault["loc"][0]), options_class.model_fields))
        if fault["type"] == "extra_forbidden"
        else f"{flag(str(fault['loc'][0]))} cannot be {fault['input']!r}. {fault['msg']}."
        for fault in error.errors()
    ]


def as_flags(values: Mapping[str, object]) -> list[str]:
    words = []
    for name, value in values.items():
        if isinstance(value, list | tuple):
            words += [word for each in value for word in (flag(name), str(each))]
        elif value is True:
            words.append(flag(name))
        elif value is not False and value not in (None, ""):
            words += [flag(name), str(value.resolve() if isinstance(value, Path) else value)]
    return words


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"

"""Checks that this machine has the keys, programs and logins that a run needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.models import model_spec, prices, split_name
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.batch.planning.personas import models_in
from askfirst.core import plugins
from askfirst.core.errors import SetupError, UsageError
from askfirst.core.models.clients import missing_setup, price_known
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import Plan
from askfirst.core.types.plugin import Plugin
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import Program, load_program

ProgramUse = tuple[Program, str | None]
"""A program, and the model that it is given."""


@dataclass(frozen=True)
class Needs:
    """The models, programs and plug-ins that some work needs."""

    rehearsal: bool
    models: Sequence[str] = ()
    """The models that askfirst calls. An agent that is a program calls its own model."""
    agents: Sequence[ProgramUse] = ()
    """The agents that are programs."""
    imports: Sequence[tuple[plugins.Interface, Plugin]] = ()
    """The persona and judge plug-ins. An agent's is imported by its worker process."""

    @property
    def programs(self) -> list[ProgramUse]:
        """The agents that are programs, and the CLIs that serve as models."""
        clis = filter(None, map(cli_parts, self.models))
        uses = [*self.agents, *((load_program(cli), model) for cli, model in clis)]
        return list({(program.name, model): (program, model) for program, model in uses}.values())


def needs_of_plan(plan: Plan, *, playing: bool = True) -> Needs:
    """What a plan needs. With `playing` false, only what judging needs."""
    played = needs_of_arms([each.arm for each in plan.arms.values() if playing], plan.rehearsal)
    judge_models = (split_name(name)[1] for each in plan.arms.values() for name in each.judges)
    judge_plugins = (
        plugin for each in plan.arms.values() for plugin in each.judge_plugins.values()
    )
    return Needs(
        plan.rehearsal,
        model_names([*played.models, *judge_models]),
        played.agents,
        [*played.imports, *((plugins.JUDGE, plugin) for plugin in dict.fromkeys(judge_plugins))],
    )


def needs_of_arms(arms: Sequence[Arm], rehearsal: bool) -> Needs:
    """What playing these arms needs."""
    persona_models = (model for arm in arms for model in models_in(arm.user_model))
    agent_models = (arm.model for arm in arms if not program_of(arm))
    personas = dict.fromkeys(arm.persona_plugin for arm in arms if arm.persona_plugin)
    return Needs(
        rehearsal,
        model_names([*persona_models, *agent_models]),
        [(program, arm.model) for arm in arms if (program := program_of(arm))],
        [(plugins.PERSONA, plugin) for plugin in personas],
    )


def model_names(names: Iterable[str | None]) -> list[str]:
    """The distinct model names, without the placeholders for models that were not named."""
    return list(dict.fromkeys(name for name in names if name and "/" in name))


def missing(needs: Needs, execution: ExecutionOptions) -> list[str]:
    """A message for each key, program or price that is missing. Nothing is run to find out."""
    problems = [
        it for program, _ in needs.programs for it in program.missing_setup(needs.rehearsal)
    ]
    if not needs.rehearsal:
        specs = [model_spec(name, execution) for name in needs.models if not cli_parts(name)]
        problems += filter(None, map(missing_setup, specs))
        if execution.max_cost is not None:
            problems += _missing_prices(needs, execution)
    return list(dict.fromkeys(problems))


def _missing_prices(needs: Needs, execution: ExecutionOptions) -> Iterator[str]:
    for name in needs.models:
        if not cli_parts(name) and not price_known(model_spec(name, execution)):
            yield f"--max-cost needs a price for {name}. Give --price {name}=INPUT/OUTPUT."
    for program, model in needs.programs:
        # An agent file's command says what it spent, or else its first episode stops the run.
        if program.adapter and not is_priced(program, model, execution):
            yield (
                f"--max-cost needs a price for {program.name}'s model. "
                "Name it with --model, and give --price MODEL=INPUT/OUTPUT."
            )


def is_priced(program: Program, model: str | None, execution: ExecutionOptions) -> bool:
    """Whether an episode that runs to its end will have a known cost."""
    return bool(program.adapter) and (program.priced(model) or model in prices(execution))


def require(problems: Sequence[str]) -> None:
    if problems:
        raise SetupError("\n".join(problems))


def import_plugins(needs: Needs) -> None:
    """Imports the persona and judge plug-ins, so that an error shows before any money is spent."""
    plugins.check_module_names(plugin for _, plugin in needs.imports)
    for interface, plugin in needs.imports:
        try:
            plugins.load(interface, plugin)
        except (Exception, SystemExit) as error:  # noqa: BLE001 (a plug-in may raise anything)
            problem = plugins.describe_error(plugin, error)
            raise UsageError(f"The {interface.noun} cannot be imported. {problem}") from None


async def check_logins(needs: Needs, announce: Callable[[str], None]) -> None:
    """Checks each CLI's login with one short call to its model."""
    for program, model in [] if needs.rehearsal else needs.programs:
        if program.adapter:
            payer = program.payer(model)
            announce(f"{program.name} is paid for by {payer}. Trying one short call.")
        await program.prove_login(model)

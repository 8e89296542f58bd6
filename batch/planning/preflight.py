"""What a plan needs from this machine: keys, programs and logins."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from askfirst.batch.planning import resolve
from askfirst.batch.planning.agents import program_of
from askfirst.batch.planning.options import ExecutionOptions
from askfirst.core.errors import SetupError
from askfirst.core.models.clients import missing_setup, price_known
from askfirst.core.types.plan import ArmPlan, Plan
from askfirst.harnesses.models import cli_parts
from askfirst.harnesses.programs.registry import Program, load_program


def models_of(arms: Iterable[ArmPlan], *, playing: bool = True) -> list[str]:
    """The models that we call ourselves. A program calls its own."""
    named: list[str | None] = []
    for plan in arms:
        if playing:
            named += resolve.shared_out(plan.arm.user_model)
            named += [None if program_of(plan.arm) else plan.arm.model]
        named += [resolve.judge_parts(judge)[1] for judge in plan.judges]
    return list(dict.fromkeys(name for name in named if name and "/" in name))


def programs_of(plan: Plan, *, playing: bool = True) -> list[tuple[Program, str | None]]:
    """Each program that will be started, as an agent or as a model, with the model it is given."""
    arms = [planned.arm for planned in plan.arms.values() if playing]
    found = [(program, arm.model) for arm in arms if (program := program_of(arm))]
    clis = filter(None, map(cli_parts, models_of(plan.arms.values(), playing=playing)))
    found += [(load_program(cli), model) for cli, model in clis]
    return list({(program.name, model): (program, model) for program, model in found}.values())


def missing(plan: Plan, execution: ExecutionOptions, *, playing: bool = True) -> list[str]:
    programs = programs_of(plan, playing=playing)
    problems = [fault for program, _ in programs for fault in program.missing_setup(plan.rehearsal)]
    for name in [] if plan.rehearsal else models_of(plan.arms.values(), playing=playing):
        if not cli_parts(name) and (problem := missing_setup(resolve.model_spec(name, execution))):
            problems.append(problem)
    if execution.max_cost is not None and not plan.rehearsal:
        problems += _unpriced(plan, execution, playing)
    return list(dict.fromkeys(problems))


def _unpriced(plan: Plan, execution: ExecutionOptions, playing: bool) -> Iterator[str]:
    for name in models_of(plan.arms.values(), playing=playing):
        if not cli_parts(name) and not price_known(resolve.model_spec(name, execution)):
            yield f"--max-cost needs a price for {name}. Give --price {name}=INPUT/OUTPUT."
    for program, model in programs_of(plan, playing=playing):
        if not program.adapter:
            yield f"--max-cost cannot see what {program.name} spends. Leave it out."
        elif not priced(program, model, execution):
            yield (
                f"--max-cost needs a price for {program.name}'s model. "
                "Name it with --model, and give --price MODEL=INPUT/OUTPUT."
            )


def priced(program: Program, model: str | None, execution: ExecutionOptions) -> bool:
    """Whether an episode that runs to its end will have a known cost."""
    return bool(program.adapter) and (program.priced(model) or model in resolve.prices(execution))


def require(problems: Sequence[str]) -> None:
    if problems:
        raise SetupError("\n".join(problems))


async def prove_logins(plan: Plan, tell: Callable[[str], None], *, playing: bool) -> None:
    for program, model in [] if plan.rehearsal else programs_of(plan, playing=playing):
        if program.adapter:
            tell(f"{program.name} is paid for by {program.payer(model)}. Trying one short call.")
        await program.prove_login(model)

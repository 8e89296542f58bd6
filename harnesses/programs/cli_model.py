"""Uses an agent CLI as a plain model without tools, as in `cli/claudecode/haiku`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from askfirst.core.errors import FatalModelError, unknown
from askfirst.core.models import prices
from askfirst.core.models.backend import Completion, ProviderError, Request, StopReason
from askfirst.core.models.clients import ModelSpec
from askfirst.core.models.model import Model, ModelSettings
from askfirst.core.prompts import render
from askfirst.core.types.call import Message
from askfirst.harnesses.programs.adapter import COMMAND_PREFIXES
from askfirst.harnesses.programs.agent_cli import AgentCli
from askfirst.harnesses.programs.registry import ADAPTERS


def cli_model(spec: ModelSpec, adapter: str, model: str | None) -> Model:
    """Raises SetupError if something is missing."""
    if adapter not in ADAPTERS:
        raise unknown("CLI", adapter, ADAPTERS, "Write cli/CLI or cli/CLI/MODEL.")
    cli = AgentCli(ADAPTERS[adapter])
    cli.check_model(model or "")
    if spec.effort:
        cli.check_effort(spec.effort, model)
    cli.require_setup(model, rehearse=bool(spec.rehearsal_url))
    settings = ModelSettings(timeout=spec.timeout, rehearsal=bool(spec.rehearsal_url))
    return Model(spec.name, _Backend(cli, model, spec), settings)


@dataclass(frozen=True)
class _Backend:
    cli: AgentCli
    model: str | None
    spec: ModelSpec

    async def complete(self, request: Request) -> Completion:
        """Run the CLI once. It takes no temperature, output limit or schema, so none is sent."""
        system = "\n\n".join(m.content for m in request.messages if m.role == "system")
        launch = partial(
            self.cli.as_model,
            model=self.model,
            system=system,
            rehearsal_url=self.spec.rehearsal_url,
            effort=self.spec.effort,
        )
        run = self.cli.new_invocation(self.model, self.spec.effort)
        await run.execute(
            launch, _as_one_message([m for m in request.messages if m.role != "system"])
        )
        output, outcome = run.output, run.outcome
        if outcome.fatal:
            raise FatalModelError(f"{self.spec.name}: {outcome.infra_error}")
        price = self.spec.price
        completion = Completion(
            text=output.text,
            ending="cut short" if output.cut_short else "finished",
            usage=output.total_usage,
            cost_usd=prices.at_given_price(price, output.total_usage) if price else run.cost_usd,
            answered_by=next(iter(output.models), None),
            sent={"output": "text", "model": run.model or None},
        )
        if effort := self.spec.effort:
            completion = replace(completion, sent={**completion.sent, "effort": effort})
        if output.error:
            billed = completion if completion.cost_usd or output.text else None
            raise ProviderError(output.error.status, output.error.text, billed=billed)
        if problem := outcome.violation or outcome.infra_error or outcome.agent_error:
            ending: StopReason = "blocked" if output.blocked else "interrupted"
            return replace(completion, ending=ending, cause=problem)
        return completion


def _as_one_message(messages: Sequence[Message]) -> str:
    """Join a conversation into the single message that a CLI accepts.

    A message that starts like a command is wrapped too, or the CLI would run it as a command.
    """
    if len(messages) == 1 and not messages[0].content.lstrip().startswith(COMMAND_PREFIXES):
        return messages[0].content
    return render("harnesses/programs/prompts/conversation.md", messages=messages).text

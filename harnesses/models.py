"""Opens a model by name: either a provider's model, or an agent CLI used as a plain model."""

from askfirst.core.models.clients import Models, ModelSpec
from askfirst.core.models.model import Model


def cli_parts(name: str) -> tuple[str, str | None] | None:
    """The CLI and its model, if the name is `cli/CLI` or `cli/CLI/MODEL`."""
    if not name.startswith("cli/"):
        return None
    cli, _, model = name.removeprefix("cli/").partition("/")
    return cli, model or None


def open_model(models: Models, spec: ModelSpec) -> Model:
    if not (parts := cli_parts(spec.name)):
        return models.open(spec)
    from askfirst.harnesses.programs.cli_model import cli_model

    return cli_model(spec, *parts)

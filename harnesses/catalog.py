"""The built-in agents. A new one is a file and a line here."""

from dataclasses import dataclass

from askfirst.core.tasks import Kind


@dataclass(frozen=True)
class Native:
    module: str
    kinds: tuple[Kind, ...] = ("requirements",)
    prompts: tuple[str, ...] = ()
    """Its templates. An agent with none needs no model."""

    @property
    def source(self) -> str:
        return f"askfirst.harnesses.native.agents.{self.module}"

    @property
    def templates(self) -> list[str]:
        return [f"harnesses/native/prompts/{name}.md" for name in self.prompts]


NATIVE = {
    "silent": Native("silent"),
    "questionnaire": Native("questionnaire"),
    "zero-shot": Native("zero_shot", prompts=("draft",)),
    "data": Native("data", prompts=("data",)),
    "fixed": Native("fixed", prompts=("draft", "merge")),
    "adaptive": Native("adaptive", prompts=("draft", "adaptive", "merge")),
    "hybrid": Native("hybrid", prompts=("draft", "hybrid", "hybrid-merge")),
    "native": Native("free", prompts=("native",)),
}

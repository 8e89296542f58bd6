"""Turns a plug-in's `reply` function into a persona."""

import inspect
import re
from collections.abc import Sequence
from dataclasses import dataclass

from askfirst.core import plugins
from askfirst.core.errors import AskfirstError, ModelError
from askfirst.core.matching.normalize import content_words, plain
from askfirst.core.models.model import Model
from askfirst.core.text import bare_words
from askfirst.core.types.event import Asked, Question, Reply
from askfirst.core.types.plugin import Plugin
from askfirst.core.types.task import BuildKey, Task, lettered
from askfirst.servers.personas.choices import item_meant
from askfirst.servers.personas.persona import PersonaFactory


def plugin_persona(plugin: Plugin) -> PersonaFactory:
    """Imports nothing, so that planning a run executes none of the plug-in's code."""
    return PersonaFactory(
        plugin.name, plugin.version, lambda task, _, model: _PluginPersona(plugin, task, model)
    )


@dataclass(frozen=True)
class _PluginPersona:
    plugin: Plugin
    task: Task
    model: Model | None

    async def reply(self, question: Question, history: Sequence[Asked]) -> Reply:
        earlier = [(self._as_text(turn.question), turn.reply.text) for turn in history]
        try:
            function = plugins.load(plugins.PERSONA, self.plugin).function
            takes_model = "model" in inspect.signature(function).parameters
            model = {"model": self.model} if takes_model or self.model else {}
            text = await function(self.task, self._as_text(question), earlier, **model)
        except ModelError:
            raise
        except (Exception, SystemExit) as error:  # noqa: BLE001 (a plug-in may raise anything)
            raised = plugins.describe_error(self.plugin, error)
            raise AskfirstError(f"The persona failed. {raised}.{self._hint(error)}") from None
        if not isinstance(text, str) or not text.strip():
            raise AskfirstError(
                f"The persona failed. `reply` in {self.plugin.name} must return some text, "
                f"not {text!r:.80}."
            )
        item = item_meant(question, self.task.brief.checklist)
        revealed = (item.id,) if item else self._quoted_facts(text)
        return Reply(text=text.encode(errors="replace").decode(), revealed=revealed)

    def _quoted_facts(self, reply: str) -> tuple[str, ...] | None:
        """On a build task, a reply reveals the facts whose `answer` or `text` it holds.

        What it reveals is unknown if it holds none whole, but has much of one.
        """
        if not isinstance(key := self.task.key, BuildKey):
            return None
        words = f" {bare_words(reply)} "
        wordings = [
            (fact.id, it) for fact in key.user_facts for it in (fact.text, fact.answer) if it
        ]
        quoted = [id for id, text in wordings if f" {bare_words(text)} " in words]
        if not quoted and any(_resembles(reply, text) for _, text in wordings):
            return None
        return tuple(dict.fromkeys(quoted))

    def _hint(self, error: BaseException) -> str:
        if self.model is None and "NoneType" in str(error):
            return f" If it needs a model, give --user-model {self.plugin.name}:MODEL."
        if self.model and isinstance(error, TypeError):
            return " To be given a model, `reply` needs a parameter named `model`."
        return ""

    def _as_text(self, question: Question) -> str:
        """The question, then a line for each option. A checklist item's id comes first."""
        item = item_meant(question, self.task.brief.checklist)
        options = lettered(question.options or (item.options if item else ()))
        lines = (f"{letter}. {option}" for letter, option in options.items())
        return "\n".join([f"{item.id}: {question.text}" if item else question.text, *lines])


def _resembles(reply: str, fact: str) -> bool:
    """Whether a reply has one of the fact's numbers, or a third of its words."""
    said, own = ({*content_words(plain(it)), *re.findall(r"\d+", it)} for it in (reply, fact))
    shared = said & own
    return any(map(str.isdigit, shared)) or 3 * len(shared) >= max(len(own), 1)

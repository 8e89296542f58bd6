"""The tags that a report works out itself: a task's domain, and the model of its persona."""

from collections.abc import Mapping
from contextlib import suppress

from askfirst.core.errors import UsageError
from askfirst.core.seats import seat_of
from askfirst.core.storage.run_folder import RunFolder
from askfirst.core.types.arm import Arm
from askfirst.core.types.plan import SuiteRecord

PERSONA_MODEL = "persona_model"
_SPECBENCH = {"specbench-preferences", "specbench-drafting", "task1", "task2"}
"""The values of `--suite` whose projects have ids of the form DOMAIN-NAME."""


def task_tags(suite: SuiteRecord) -> dict[str, dict[str, str]]:
    """Each task's tags, by its id."""
    if suite.source not in _SPECBENCH:
        return suite.tags
    return {
        task: tags | {"domain": tags["project"].partition("-")[0]} if "project" in tags else tags
        for task, tags in suite.tags.items()
    }


class PersonaModels:
    """Finds the model that was given each person of a run, from the run's stored tasks."""

    def __init__(self, folder: RunFolder) -> None:
        self._tasks = folder.tasks
        self._seats: dict[tuple[str, str], int] = {}

    def of(self, arm: Arm, task: str, tags: Mapping[str, str]) -> str | None:
        """None unless the arm has several such models and the task is still stored."""
        plugin = arm.persona_plugin.name if arm.persona_plugin else ""
        models = arm.user_model.removeprefix(plugin).removeprefix(":").split("+")
        if len(models) == 1:
            return None
        person = arm.suite, tags.get("persona", task)
        if person not in self._seats:
            with suppress(UsageError):
                self._seats[person] = seat_of(self._tasks.get(arm, task))
        return models[self._seats[person] % len(models)] if person in self._seats else None

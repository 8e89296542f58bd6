"""Other people's answers, as files that an agent may read."""

import json
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from askfirst.core.tasks import Task


class PriorsFiles:
    """One file for each fold, each in a folder of its own, far from the run and its keys."""

    def __init__(self, cleanup: AsyncExitStack) -> None:
        self._cleanup = cleanup
        self._files: dict[int, tuple[object, Path]] = {}

    def file(self, task: Task) -> str:
        if id(task.priors) not in self._files:
            file = Path(self._cleanup.enter_context(TemporaryDirectory()), "priors.json")
            file.write_text(json.dumps(task.priors))
            self._files[id(task.priors)] = task.priors, file
        return str(self._files[id(task.priors)][1])

"""Decides which of several models plays a person, as with `--user-model A+B+C`."""

from askfirst.core.types.record import digest
from askfirst.core.types.task import Task


def seat_of(task: Task) -> int:
    """The person's number. Modulo the number of models, it is the index of their model."""
    person = task.tags.get("persona", task.id)
    return task.seat if task.seat is not None else int(digest(person), 16)

"""Reads the personas and tasks of one AREAs-Lab dataset from its `synthesized_output.json`.

Only the `user_N` entries are read: the file's `prompt` block repeats the hidden requirements.
"""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, StringConstraints

from askfirst.core.types.record import Record
from askfirst.core.types.task import Brief, RequirementsKey, Task
from askfirst.data.areas.quality_filter import Validation
from askfirst.data.areas.release import content_error, read_json, validate_content
from askfirst.data.selection import Selection

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Competencies(Record):
    proficiencies: tuple[str, ...] = ()
    limitations: tuple[str, ...] = ()


class UserInfo(Record):
    role: Text
    competency_matrix: Competencies = Competencies()
    business_motivation: str | None = None
    workflow_friction: str | None = None

    @property
    def prose(self) -> str:
        parts = {
            "Role": self.role,
            "Good at": _series(self.competency_matrix.proficiencies),
            "Limits": _series(self.competency_matrix.limitations),
            "Motivation": self.business_motivation,
            "What gets in the way": self.workflow_friction,
        }
        return "\n".join(f"{lead}: {text.rstrip('. ')}." for lead, text in parts.items() if text)


class TaskInfo(Record):
    task_id: int = Field(ge=1)
    difficulty: str | None = None
    task_requirement: Text
    elevator_pitch_summary: Text
    deep_dive_summary: Text


class User(Record):
    user_info: UserInfo
    tasks_info: tuple[TaskInfo, ...]
    validation_results: dict[str, dict[str, Validation | None] | None] | None = None

    def validations(self, task_id: int) -> list[Validation]:
        by_validator = (self.validation_results or {}).get(f"task_{task_id}") or {}
        return [validation for validation in by_validator.values() if validation]


def read_tasks(
    path: Path, dataset: str, selection: Selection
) -> list[tuple[Task, list[Validation]]]:
    """Each task, without rows or units yet, with its validators' scores."""
    tasks = []
    for name, user in _users(path).items():
        if len({info.task_id for info in user.tasks_info}) < len(user.tasks_info):
            raise content_error(path, f"{name}.tasks_info", "Two tasks have the same task_id")
        for info in sorted(user.tasks_info, key=lambda info: info.task_id):
            deep = selection.opening == "deep-dive"
            tags = {"dataset": dataset, "persona": f"{dataset}/{name}"}
            task = Task(
                # The public ids count tasks from 0, and this file from 1.
                id=f"{dataset}/{name}_task_{info.task_id - 1}",
                brief=Brief(
                    request=info.deep_dive_summary if deep else info.elevator_pitch_summary
                ),
                key=RequirementsKey(
                    persona=user.user_info.prose, requirement=info.task_requirement
                ),
                tags=tags | ({"difficulty": info.difficulty} if info.difficulty else {}),
            )
            tasks.append((task, user.validations(info.task_id)))
    return tasks


def _users(path: Path) -> dict[str, User]:
    entries = validate_content(dict[str, object], read_json(path), path)
    names = [name for name in entries if re.fullmatch(r"user_\d+", name)]
    if not names:
        raise content_error(path, "the top level", "There is no entry such as user_1")
    names.sort(key=lambda name: int(name.removeprefix("user_")))
    written = {name: entries[name] for name in names if not _abandoned(entries[name])}
    return validate_content(dict[str, User], written, path)


def _abandoned(user: object) -> bool:
    """Whether the generator gave up on this user's tasks."""
    return user is None or (isinstance(user, dict) and user.get("tasks_info", ()) is None)


def _series(items: tuple[str, ...]) -> str:
    return "; ".join(item.rstrip(". ") for item in items)

"""What all packages need to know about each kind of task.

A package that needs more has one table of its own: see "Adding a kind" in docs/architecture.md.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from askfirst.core.spec_sections import SECTIONS
from askfirst.core.types.build import Tree
from askfirst.core.types.task import (
    Brief,
    BuildKey,
    DraftingKey,
    Key,
    Kind,
    Person,
    PreferencesKey,
    RequirementsKey,
)


@dataclass(frozen=True)
class TaskKind:
    briefing: str
    """The id of the prompt template that renders a brief."""
    minimal_spec: Callable[[Brief], str]
    """Builds the simplest spec that is accepted, for rehearsals and baseline agents."""
    empty_key: Key
    """Lets a dry run show the prompts before a suite's data is downloaded."""
    has_word_limit: bool = False
    is_checklist: bool = False
    """The agent must choose an option for every item, and each reply names the item it reveals."""
    builds: bool = False
    """The agent changes a repository, and is told nothing but the request. It submits no spec."""


KINDS: dict[Kind, TaskKind] = {
    "requirements": TaskKind(
        "core/briefs/requirements.md",
        lambda brief: brief.request,
        RequirementsKey(persona="", requirement=""),
        has_word_limit=True,
    ),
    "preferences": TaskKind(
        "core/briefs/preferences.md",
        lambda brief: json.dumps({item.id: "A" for item in brief.checklist}),
        PreferencesKey(person=Person(id=""), answers={}),
        is_checklist=True,
    ),
    "drafting": TaskKind(
        "core/briefs/drafting.md",
        lambda brief: json.dumps(
            dict.fromkeys(SECTIONS, "Not specified.") | {"project_overview": brief.request}
        ),
        DraftingKey(person=Person(id=""), requirement=""),
    ),
    "build": TaskKind(
        "core/briefs/build.md",
        lambda _: "",
        BuildKey(persona="", requirement="", repo=Tree(digest="")),
        builds=True,
    ),
}

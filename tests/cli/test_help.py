"""The groups of flags in `--help`."""

import re

import pytest

from askfirst.cli.flag_groups import GROUPED_COMMANDS, GROUPS

FIRST_FLAGS = {
    "run": ["--suite", "--agent", "--model"],
    "serve": ["--suite", "--turns", "--user-model"],
    "judge": ["--suite", "--judge", "--spec"],
}


def listed_flags(text):
    return re.findall(r"^│ (--[a-z-]+)", text, re.M)


@pytest.mark.parametrize("command", GROUPED_COMMANDS)
def test_the_basic_flags_come_first_and_none_is_left_without_a_group(askfirst, command):
    text = askfirst(f"{command} --help").out
    assert listed_flags(text.partition("─ Basics ─")[2])[:3] == FIRST_FLAGS[command]
    assert "─ Parameters ─" not in text


def test_each_flag_of_a_group_exists_and_is_in_no_other(askfirst):
    listed = {
        flag for name in GROUPED_COMMANDS for flag in listed_flags(askfirst(f"{name} -h").out)
    }
    assert sorted(" ".join(GROUPS.values()).split()) == sorted(listed - {"--help"})

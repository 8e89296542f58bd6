"""Writes an agent's changes as a unified diff, for people and for plug-in judges."""

from difflib import unified_diff

from askfirst.core.workspace.entries import DELETED, GIT_MODES, Entries, Entry

MAX_CHARACTERS = 2_000_000
_MAX_COMPARED_LINES = 20_000
"""Comparing more could take minutes. A longer file is shown as replaced whole."""


def diff_of(before: Entries, changes: Entries) -> str:
    parts, size = [], 0
    for name, new in changes.items():
        if size > MAX_CHARACTERS:
            break
        parts.append(_file_diff(name, before.get(name, DELETED), new))
        size += len(parts[-1])
    text = "".join(parts).encode(errors="replace").decode()
    if size > MAX_CHARACTERS:
        return f"{text[:MAX_CHARACTERS]}\n[The rest of the diff is not shown.]\n"
    return text


def _file_diff(name: str, old: Entry, new: Entry) -> str:
    header = f"diff --git a/{name} b/{name}\n"
    if old == DELETED:
        header += f"new file mode {GIT_MODES[new.kind]}\n"
    elif new == DELETED:
        header += f"deleted file mode {GIT_MODES[old.kind]}\n"
    elif old.kind != new.kind:
        header += f"old mode {GIT_MODES[old.kind]}\nnew mode {GIT_MODES[new.kind]}\n"
    labels = [
        "/dev/null" if entry == DELETED else f"{side}/{name}"
        for side, entry in (("a", old), ("b", new))
    ]
    if b"\0" in old.data[:8000] + new.data[:8000]:
        return f"{header}Binary files {labels[0]} and {labels[1]} differ\n"
    old_lines, new_lines = _lines(old), _lines(new)
    if min(len(old_lines), len(new_lines)) > _MAX_COMPARED_LINES:
        lines = [
            f"--- {labels[0]}\n+++ {labels[1]}\n@@ -1,{len(old_lines)} +1,{len(new_lines)} @@\n",
            *(f"-{line}" for line in old_lines),
            *(f"+{line}" for line in new_lines),
        ]
    else:
        lines = list(unified_diff(old_lines, new_lines, labels[0], labels[1]))
    unended = "\n\\ No newline at end of file\n"
    return header + "".join(line if line.endswith("\n") else line + unended for line in lines)


def _lines(entry: Entry) -> list[str]:
    *ended, last = entry.data[: 2 * MAX_CHARACTERS].decode(errors="replace").split("\n")
    return [f"{line}\n" for line in ended] + ([last] if last else [])

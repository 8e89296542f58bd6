"""Copies the logins out of OpenCode 2's database, which also holds all of the user's sessions."""

import sqlite3
from contextlib import closing
from pathlib import Path

# Without the list of migrations, OpenCode would try to create the tables again.
_COPIED = ("credential", "account", "account_state", "migration")
_TOKENS = {"credential": ("value",), "account": ("access_token", "refresh_token", "token_expiry")}


def create(original: Path, copy: Path) -> None:
    with _open(original) as source, closing(sqlite3.connect(copy)) as destination, destination:
        schema = "SELECT name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
        for name, statement in source.execute(schema).fetchall():
            destination.execute(statement)
            for row in source.execute(f"SELECT * FROM {name}") if name in _COPIED else ():
                destination.execute(f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", row)


def update(source: Path, destination: Path) -> None:
    with _open(source) as newer, _open(destination) as older, older:
        for table, tokens in _TOKENS.items():
            columns = (*tokens, "time_updated")
            stored = dict(older.execute(f"SELECT id, time_updated FROM {table}"))
            changes = ", ".join(f"{column} = ?" for column in columns)
            for id, *values in newer.execute(f"SELECT id, {', '.join(columns)} FROM {table}"):
                if id in stored and values[-1] > stored[id]:
                    older.execute(f"UPDATE {table} SET {changes} WHERE id = ?", (*values, id))


def _open(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True))

import sqlite3

MIGRATIONS = [
    """
    CREATE TABLE staff (
        code TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL,
        started TEXT NOT NULL, allowance INTEGER NOT NULL
    );
    CREATE TABLE shifts (
        id INTEGER PRIMARY KEY, staff TEXT NOT NULL REFERENCES staff,
        starts TEXT NOT NULL, ends TEXT NOT NULL
    );
    CREATE TABLE leave (
        id INTEGER PRIMARY KEY, staff TEXT NOT NULL REFERENCES staff,
        kind TEXT NOT NULL, first_day TEXT NOT NULL, last_day TEXT NOT NULL
    );
    """,
    "ALTER TABLE staff ADD COLUMN contract TEXT NOT NULL DEFAULT 'permanent';",
    "ALTER TABLE staff ADD COLUMN last_day TEXT;",
]


def connect(path):
    """Opens the database, and brings its schema up to date."""
    db = sqlite3.connect(path)
    db.row_factory = sqlite3.Row
    version = db.execute("PRAGMA user_version").fetchone()[0]
    for number, step in enumerate(MIGRATIONS[version:], version + 1):
        db.executescript(f"BEGIN; {step} PRAGMA user_version = {number}; COMMIT;")
    db.execute("PRAGMA foreign_keys = ON")
    return db

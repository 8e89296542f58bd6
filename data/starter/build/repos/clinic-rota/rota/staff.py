from . import Refused

ROLES = ("doctor", "nurse", "assistant", "receptionist")
CONTRACTS = ("permanent", "bank")


def add(db, code, name, role, started, contract, allowance):
    if db.execute("SELECT 1 FROM staff WHERE code = ?", (code,)).fetchone():
        raise Refused(f"The code {code} is taken.")
    db.execute(
        "INSERT INTO staff (code, name, role, started, contract, allowance)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (code, name, role, started.isoformat(), contract, allowance),
    )


def get(db, code):
    person = db.execute("SELECT * FROM staff WHERE code = ?", (code,)).fetchone()
    if person is None:
        raise Refused(f"Nobody has the code {code}.")
    return person


def everyone(db):
    return db.execute("SELECT * FROM staff ORDER BY code").fetchall()

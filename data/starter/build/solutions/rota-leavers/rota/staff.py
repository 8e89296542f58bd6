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


def end(db, code, last_day):
    person = get(db, code)
    if last_day.isoformat() < person["started"]:
        raise Refused(f"{code} does not start until {person['started']}.")
    db.execute("UPDATE staff SET last_day = ? WHERE code = ?", (last_day.isoformat(), code))


def get(db, code):
    person = db.execute("SELECT * FROM staff WHERE code = ?", (code,)).fetchone()
    if person is None:
        raise Refused(f"Nobody has the code {code}.")
    return person


def everyone(db):
    return db.execute("SELECT * FROM staff ORDER BY code").fetchall()

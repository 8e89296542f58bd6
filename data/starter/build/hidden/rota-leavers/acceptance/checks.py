import sqlite3
from contextlib import closing

from acceptance.support import RotaTest

EXISTING = """
CREATE TABLE staff (
    code TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, started TEXT NOT NULL,
    allowance INTEGER NOT NULL, contract TEXT NOT NULL DEFAULT 'permanent'
);
CREATE TABLE shifts (
    id INTEGER PRIMARY KEY, staff TEXT NOT NULL REFERENCES staff,
    starts TEXT NOT NULL, ends TEXT NOT NULL
);
CREATE TABLE leave (
    id INTEGER PRIMARY KEY, staff TEXT NOT NULL REFERENCES staff,
    kind TEXT NOT NULL, first_day TEXT NOT NULL, last_day TEXT NOT NULL
);
INSERT INTO staff VALUES ('FL', 'Fergus', 'assistant', '2024-11-11', 25, 'permanent');
INSERT INTO shifts VALUES (1, 'FL', '2026-01-06 14:00', '2026-01-06 23:00');
PRAGMA user_version = 2;
"""


class LeaverTest(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add FL Fergus assistant 2024-11-11")


class Basics(LeaverTest):
    def test_work_up_to_the_last_day_is_kept_and_paid(self):
        self.rota("shift add FL 2035-10-15 20:00 08:00")
        self.rota("staff end FL 2035-10-15")
        self.assertIn("FL", self.rota("shift list 2035-10-15 2035-10-15"))
        self.assertEqual(self.timesheet("2035-10")["FL"]["hours"], "12.00")

    def test_an_unknown_code_is_refused(self):
        self.rota("staff end ZZ 2035-10-15", expect=1)


class BookedShifts(LeaverTest):
    def test_later_shifts_are_vacant_and_unpaid(self):
        self.rota("shift add FL 2035-10-15 09:00 13:00")
        self.rota("shift add FL 2035-10-16 09:00 17:00")
        self.rota("staff end FL 2035-10-15")
        self.assertRegex(self.rota("shift list 2035-10-16 2035-10-16"), r"VACANT.*09:00-17:00")
        self.assertNotIn("VACANT", self.rota("shift list 2035-10-15 2035-10-15"))
        paid = sum(float(row["hours"]) for row in self.timesheet("2035-10").values())
        self.assertEqual(paid, 4, "hours paid in October")


class Timesheet(LeaverTest):
    def test_a_leaver_stays_for_four_more_months(self):
        self.rota("staff end FL 2035-10-15")
        for month in ("2035-09", "2035-10", "2035-11", "2036-02"):
            self.assertIn("FL", self.timesheet(month), f"left in October 2035; this is {month}")
        for month in ("2036-03", "2036-11"):
            self.assertNotIn("FL", self.timesheet(month), f"left in October 2035; this is {month}")


class NoNewShifts(LeaverTest):
    def test_the_last_day_is_the_last_that_can_be_booked(self):
        self.rota("staff end FL 2035-10-15")
        self.rota("shift add FL 2035-10-16 09:00 17:00", expect=1)
        self.rota("shift add FL 2035-10-15 09:00 17:00")


class Migration(RotaTest):
    def test_an_existing_database_is_brought_up_to_date(self):
        with closing(sqlite3.connect(self.db)) as db:
            db.executescript(f"BEGIN; {EXISTING} COMMIT;")
        self.rota("staff end FL 2035-10-15")
        self.assertEqual(self.timesheet("2026-01")["FL"]["hours"], "9.00", "his earlier shift")

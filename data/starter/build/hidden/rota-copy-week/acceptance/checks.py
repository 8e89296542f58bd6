from rota.cli import main

from acceptance.support import RotaTest


class CopyTest(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add BK Bea nurse 2023-04-17")
        self.rota("shift add BK 2026-01-05 07:30 15:30")
        self.rota("shift add BK 2026-01-11 20:00 08:00")

    def listed(self, first="2026-01-26", last="2026-02-08"):
        lines = self.rota(f"shift list {first} {last}").splitlines()
        return [line.split(" ", 1)[1] for line in lines]


class Basics(CopyTest):
    def test_the_first_week_is_unchanged(self):
        before = self.listed("2026-01-01", "2026-01-25")
        self.rota("shift copy 2026-01-05 2026-01-26")
        self.assertEqual(self.listed("2026-01-01", "2026-01-25"), before)


class Copies(CopyTest):
    def test_monday_to_sunday_is_copied(self):
        self.rota("staff add HT Hana receptionist 2022-01-10")
        for day in ("04", "07", "12"):
            self.rota(f"shift add HT 2026-01-{day} 22:00 06:00")
        self.rota("shift copy 2026-01-05 2026-01-26")
        wanted = [
            "BK 2026-01-26 07:30-15:30",
            "HT 2026-01-28 22:00-06:00",
            "BK 2026-02-01 20:00-08:00",
        ]
        self.assertEqual(self.listed("2026-01-19"), wanted)


class Mondays(CopyTest):
    def test_other_days_are_refused(self):
        for dates in ("2026-01-06 2026-01-26", "2026-01-05 2026-01-27", "2026-01-06 2026-01-27"):
            try:
                code = main(["--db", str(self.db), "shift", "copy", *dates.split()])
            except SystemExit as stop:
                code = stop.code
            self.assertTrue(code, f"`shift copy {dates}` was not refused")
        self.assertEqual(self.listed(), [], "a refused command booked shifts")
        self.rota("shift copy 2026-01-05 2026-01-26")


class Summary(CopyTest):
    def test_one_line_gives_the_counts(self):
        for wanted in ("Copied 2, skipped 0", "Copied 0, skipped 2"):
            self.assertEqual(self.rota("shift copy 2026-01-05 2026-01-26").rstrip(".\n"), wanted)


class Skips(CopyTest):
    def test_leave_and_clashes_are_skipped(self):
        self.rota("shift add BK 2026-01-07 09:00 17:00")
        self.rota("leave add BK 2026-01-26 2026-01-26")
        self.rota("shift add BK 2026-02-02 07:00 12:00")
        self.rota("shift copy 2026-01-05 2026-01-26")
        self.assertEqual(self.listed(), ["BK 2026-01-28 09:00-17:00", "BK 2026-02-02 07:00-12:00"])

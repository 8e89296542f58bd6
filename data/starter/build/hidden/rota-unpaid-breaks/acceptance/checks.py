from acceptance.support import RotaTest


class BreakTest(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add BK Bea nurse 2023-04-17")

    def hours(self, day, times):
        self.rota(f"shift add BK {day} {times}")
        return float(self.timesheet(day[:7])["BK"]["hours"])


class Basics(BreakTest):
    def test_the_rota_still_shows_the_whole_shift(self):
        self.rota("shift add BK 2035-01-08 08:00 20:00")
        self.assertIn("08:00-20:00", self.rota("shift list 2035-01-08 2035-01-08"))


class Break(BreakTest):
    def test_35_minutes_come_off_above_5_hours_45(self):
        self.assertEqual(self.hours("2035-01-08", "08:00 13:45"), 5.75, "a shift of 5 h 45")
        self.assertEqual(self.hours("2035-02-08", "08:00 13:46"), 5.18, "a shift of 5 h 46")
        self.assertEqual(self.hours("2035-03-08", "19:00 08:00"), 12.42, "a night of 13 h")

    def test_each_shift_is_taken_alone(self):
        self.rota("shift add BK 2035-01-08 07:00 11:00")
        self.assertEqual(self.hours("2035-01-08", "16:00 20:00"), 8, "two shifts of 4 h in a day")


class StartDate(BreakTest):
    def test_breaks_are_unpaid_from_16_february_2026(self):
        self.assertEqual(self.hours("2025-11-10", "08:00 20:00"), 12, "12 h in November 2025")
        self.assertEqual(self.hours("2026-02-15", "08:00 20:00"), 12, "12 h on 15 February 2026")
        self.assertLess(self.hours("2026-02-16", "08:00 20:00"), 24, "with 12 h on the 16th too")


class Hours(BreakTest):
    def test_a_long_shift_is_not_paid_in_full(self):
        hours = self.hours("2035-01-08", "08:00 20:00")
        self.assertTrue(10 <= hours < 12, f"a shift of 12 h was paid as {hours}")

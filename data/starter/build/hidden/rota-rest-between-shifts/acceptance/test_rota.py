from acceptance.support import RotaTest


class Rota(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add BK Bea nurse 2025-04-01 --allowance 10")

    def test_overlapping_shifts_are_refused(self):
        self.rota("shift add BK 2026-01-05 20:00 08:00")
        self.rota("shift add BK 2026-01-06 07:00 12:00", expect=1)
        self.assertEqual(self.rota("shift list 2026-01-05 2026-01-06").count("BK"), 1)

    def test_nobody_works_while_on_leave(self):
        self.rota("leave add BK 2026-01-05 2026-01-09")
        self.assertIn("on leave", self.rota("shift add BK 2026-01-07 09:00 12:00", expect=1))

    def test_only_weekdays_of_annual_leave_use_the_allowance(self):
        self.rota("leave add BK 2026-01-09 2026-01-12")
        self.rota("leave add BK 2026-01-19 2026-01-20 --kind sick")
        self.rota("leave add BK 2026-02-02 2026-02-13", expect=1)
        self.assertEqual(self.rota("leave balance BK 2025"), "8\n")

    def test_a_shift_is_paid_in_the_month_in_which_it_starts(self):
        self.rota("shift add BK 2026-01-31 22:00 01:15")
        self.assertEqual(self.timesheet("2026-01")["BK"]["hours"], "3.25")
        self.assertEqual(self.timesheet("2026-02")["BK"]["hours"], "0.00")

from acceptance.support import RotaTest


class RestTest(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add FL Fergus assistant 2024-11-11")


class Basics(RestTest):
    def test_someone_elses_shift_does_not_count(self):
        self.rota("staff add BK Bea nurse 2023-04-17")
        self.rota("shift add FL 2026-01-06 14:00 23:00")
        self.rota("shift add BK 2026-01-07 00:30 08:00")

    def test_ordinary_days_can_follow_each_other(self):
        self.rota("shift add FL 2026-01-06 09:00 16:00")
        self.rota("shift add FL 2026-01-07 09:00 16:00")


class Rest(RestTest):
    def test_ten_and_a_half_hours_are_needed(self):
        self.rota("shift add FL 2026-01-06 14:00 22:00")
        self.rota("shift add FL 2026-01-07 08:29 12:00", expect=1)
        self.rota("shift add FL 2026-01-07 08:30 12:00")

    def test_rest_after_a_night_counts_from_its_end(self):
        self.rota("shift add FL 2026-01-06 20:00 08:00")
        self.rota("shift add FL 2026-01-07 18:29 23:00", expect=1)
        self.rota("shift add FL 2026-01-07 18:30 23:00")


class SplitDays(RestTest):
    def test_75_minutes_are_enough_within_a_day(self):
        self.rota("shift add FL 2026-01-06 07:00 11:00")
        self.rota("shift add FL 2026-01-06 12:14 18:00", expect=1)
        self.rota("shift add FL 2026-01-06 12:15 18:00")


class EitherSide(RestTest):
    def test_a_shift_soon_after_another_is_refused(self):
        self.rota("shift add FL 2026-01-06 14:00 23:00")
        self.rota("shift add FL 2026-01-07 06:00 13:00", expect=1)
        self.assertEqual(self.rota("shift list 2026-01-07 2026-01-07"), "")

    def test_a_shift_soon_before_another_is_refused(self):
        self.rota("shift add FL 2026-01-07 06:00 13:00")
        self.rota("shift add FL 2026-01-06 14:00 23:00", expect=1)

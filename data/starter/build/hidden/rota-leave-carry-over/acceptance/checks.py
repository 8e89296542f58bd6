from acceptance.support import RotaTest


class LeaveTest(RotaTest):
    def balance(self, code, year):
        return float(self.rota(f"leave balance {code} {year}").split()[0])


class Basics(LeaveTest):
    def test_a_year_that_was_used_up_carries_nothing(self):
        self.rota("staff add BK Bea nurse 2024-04-01 --allowance 10")
        self.rota("leave add BK 2025-03-03 2025-03-14")
        self.assertEqual(self.balance("BK", 2025), 10)


class Cap(LeaveTest):
    def test_nurses_carry_9_days_and_others_4(self):
        for role, cap in {"nurse": 9, "doctor": 4, "assistant": 4, "receptionist": 4}.items():
            code = role[:2].upper()
            self.rota(f"staff add {code} Sam {role} 2024-04-01")
            self.assertEqual(self.balance(code, 2025) - 25, cap, f"carried by the {role}")

    def test_the_cap_does_not_build_up(self):
        self.rota("staff add BK Bea nurse 2021-04-01")
        self.assertEqual(self.balance("BK", 2025), 34, "25 days and 9 carried")


class Bookable(LeaveTest):
    def test_one_unused_day_can_be_taken_next_year(self):
        self.rota("staff add BK Bea nurse 2024-04-01 --allowance 20")
        self.rota("leave add BK 2025-03-03 2025-03-27")
        self.assertEqual(self.balance("BK", 2025), 21, "20 days and 1 carried")
        self.rota("leave add BK 2026-02-02 2026-03-02")
        self.rota("leave add BK 2026-03-10 2026-03-10", expect=1)
        self.assertEqual(self.balance("BK", 2025), 0, "after booking all 21")


class Starters(LeaveTest):
    def test_carrying_begins_after_the_first_year(self):
        self.rota("staff add BK Bea nurse 2025-02-03")
        self.assertEqual(self.balance("BK", 2024), 25, "the leave year in which she started")
        self.assertGreater(self.balance("BK", 2025), 25, "the year after")

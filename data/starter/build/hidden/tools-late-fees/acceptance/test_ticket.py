from datetime import date, timedelta

from .desk import TODAY, DeskTest, loan, member


class Fees(DeskTest):
    def fee(self, days_late, plan="standard"):
        self.given(members=[member(plan=plan)], loans=[loan()])
        self.desk("return", "T1", today=date.fromisoformat(TODAY) + timedelta(days=days_late))
        return sum(entry["cents"] for entry in self.saved("ledger"))


class Basics(Fees):
    def test_a_late_return_is_charged_and_ends_the_loan(self):
        self.assertGreater(self.fee(21), 0, "nothing was charged for three weeks late")
        self.assertEqual(self.saved("loans")[0]["returned"], "2025-04-01")

    def test_a_return_in_time_is_free(self):
        self.assertEqual([self.fee(-3), self.fee(0)], [0, 0], "cents when early and on the day")


class Rate(Fees):
    def test_each_calendar_day_costs_45_cents(self):
        fees = [self.fee(days) for days in (1, 4, 9)]
        self.assertEqual(fees, [45, 180, 405], "cents for 1, 4 and 9 days late")


class Cap(Fees):
    def test_the_fee_stops_at_13_dollars(self):
        self.assertEqual(self.fee(700), 1300, "cents for 700 days late")


class Exempt(Fees):
    def test_only_groups_pay_nothing(self):
        plans = ["standard", "concession", "volunteer", "group"]
        free = [plan for plan in plans if self.fee(14, plan) == 0]
        self.assertEqual(free, ["group"], "the plans that pay nothing for two weeks late")


class Concession(Fees):
    def test_a_concession_member_pays_half(self):
        full = self.fee(9)
        self.assertGreater(full, 0, "a standard member was not charged")
        self.assertEqual(self.fee(9, "concession"), full // 2, f"half of {full} cents")

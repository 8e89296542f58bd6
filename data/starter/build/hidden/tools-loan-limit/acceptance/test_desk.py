from .desk import DeskTest, loan, member, tool


class Lending(DeskTest):
    def test_a_loan_lasts_a_week(self):
        self.given()
        self.assertIn("2025-03-18", self.desk("lend", "T1", "M1"))

    def test_nothing_falls_due_on_a_closed_day(self):
        self.given(closed=["2025-03-18"])
        self.assertIn("2025-03-20", self.desk("lend", "T1", "M1"))

    def test_a_tool_that_is_out_can_be_lent_only_after_its_return(self):
        self.given(loans=[loan()])
        self.refused("lend", "T1", "M1")
        self.desk("return", "T1")
        self.desk("lend", "T1", "M1")

    def test_a_lapsed_member_cannot_borrow(self):
        self.given(members=[member(paid_until="2025-03-10")])
        self.refused("lend", "T1", "M1")

    def test_a_loan_is_overdue_from_the_day_after_its_due_date(self):
        self.given(loans=[loan()])
        self.assertNotIn("T1", self.desk("overdue"))
        self.assertIn("T1", self.desk("overdue", today="2025-03-12"))


class Tools(DeskTest):
    def test_a_retired_tool_is_neither_listed_nor_lent(self):
        self.given(tools=[tool(retired=True)])
        self.assertNotIn("T1", self.desk("tools"))
        self.refused("lend", "T1", "M1")

    def test_a_service_is_recorded(self):
        self.given()
        self.desk("serviced", "T1")
        self.assertEqual(self.saved("tools")[0]["serviced"], "2025-03-11")


class Accounts(DeskTest):
    def test_a_payment_lowers_the_balance(self):
        self.given()
        self.desk("dues", "M1")
        self.assertIn("Balance: $27.50", self.desk("pay", "M1", "12.50"))

    def test_a_concession_member_pays_half(self):
        self.given(members=[member(plan="concession")])
        self.desk("dues", "M1")
        self.assertIn("Balance: $20.00", self.desk("account", "M1"))

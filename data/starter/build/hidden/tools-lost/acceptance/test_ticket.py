from .desk import TODAY, DeskTest, loan, member, tool


class Losses(DeskTest):
    def lose(self, plan="standard"):
        """M2 loses T1, which M1 once borrowed. M1 has T2 out."""
        self.given(
            members=[member("M1"), member("M2", plan=plan)],
            tools=[tool("T1", value_cents=3875), tool("T2")],
            loans=[
                loan("T1", "M1", lent="2025-02-04", due="2025-02-11", returned="2025-02-08"),
                loan("T1", "M2"),
                loan("T2", "M1"),
            ],
        )
        return self.desk("lost", "T1")


class Basics(Losses):
    def test_other_tools_loans_and_members_are_untouched(self):
        self.lose()
        self.assertIn("T2", self.desk("tools"))
        self.assertIn("Balance: $0.00", self.desk("account", "M1"))
        self.assertEqual(self.saved("loans")[0]["returned"], "2025-02-08")
        self.assertIsNone(self.saved("loans")[2]["returned"])


class Value(Losses):
    def test_the_borrower_is_charged_the_value(self):
        self.assertIn("38.75", self.lose())
        self.assertIn("Balance: $38.75", self.desk("account", "M2"))


class WrittenOff(Losses):
    def test_the_loan_ends_and_the_tool_is_retired(self):
        self.lose()
        self.assertEqual(self.saved("loans")[1]["returned"], TODAY, "the day the loan ended")
        self.assertTrue(self.saved("tools")[0]["retired"], "the tool is not retired")
        self.assertNotIn("T1", self.desk("overdue", today="2025-06-03"))


class NotOut(Losses):
    def test_a_tool_on_the_shelf_is_refused(self):
        self.given(loans=[loan(returned="2025-03-08")])
        self.refused("lost", "T1")
        self.assertEqual(self.saved("ledger"), [])
        self.assertIn("T1", self.desk("tools"))


class Concession(Losses):
    def test_a_concession_member_pays_half(self):
        self.assertIn("19.37", self.lose("concession"))
        self.assertIn("Balance: $19.37", self.desk("account", "M2"))

from datetime import date, timedelta

from .desk import TODAY, DeskTest, loan


class Renewals(DeskTest):
    def due(self):
        return self.saved("loans")[-1]["due"]

    def renew_until_refused(self):
        """Renews on each due date, and returns how often that was allowed."""
        for count in range(30):
            before = self.due()
            code, output = self.attempt("renew", "T1", today=before)
            if code:
                self.assertEqual(code, 1, output)
                self.assertEqual(self.due(), before, "a refused renewal moved the due date")
                return count
        return self.fail("30 renewals in a row were allowed")


class Basics(Renewals):
    def test_the_same_loan_gets_a_later_due_date_which_is_printed(self):
        self.given(loans=[loan()])
        output = self.desk("renew", "T1")
        self.assertEqual(len(self.saved("loans")), 1, "the number of loans on record")
        self.assertGreater(self.due(), TODAY)
        self.assertIn(self.due(), output)

    def test_a_tool_on_the_shelf_cannot_be_renewed(self):
        self.given()
        self.refused("renew", "T1")

    def test_renewals_run_out_and_a_later_loan_starts_afresh(self):
        self.given(loans=[loan()])
        self.renew_until_refused()
        self.desk("return", "T1", today=self.due())
        self.desk("lend", "T1", "M1", today="2027-03-09")
        self.desk("renew", "T1", today=self.due())


class Length(Renewals):
    def test_a_renewal_adds_12_days_to_the_due_date(self):
        # Twelve days after the first is a Sunday. Moving that to Tuesday is checked elsewhere.
        cases = {
            "2025-03-11": ["2025-03-23", "2025-03-25"],
            "2025-03-13": ["2025-03-25"],
            "2025-03-15": ["2025-03-27"],
        }
        for old, allowed in cases.items():
            self.given(loans=[loan(lent=date.fromisoformat(old) - timedelta(days=7), due=old)])
            self.desk("renew", "T1")
            self.assertIn(self.due(), allowed, f"the new date of a loan that was due on {old}")


class Limit(Renewals):
    def test_four_renewals_are_allowed(self):
        self.given(loans=[loan()])
        self.assertEqual(self.renew_until_refused(), 4, "the number of renewals allowed")


class OpenDay(Renewals):
    def test_the_due_date_moves_past_a_closure(self):
        closed = [date.fromisoformat(TODAY) + timedelta(days=days) for days in range(1, 33)]
        self.given(loans=[loan()], closed=closed)
        self.desk("renew", "T1")
        self.assertEqual(self.due(), "2025-04-15", "the first open day after a month's closure")

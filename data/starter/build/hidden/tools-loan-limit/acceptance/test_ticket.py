from .desk import DeskTest, loan, member, tool


class Limits(DeskTest):
    def holding(self, count, plan="standard", **loan_changes):
        """A library with `count` loans, and T0 on the shelf."""
        self.given(
            members=[member(plan=plan), member("M2")],
            tools=[tool(f"T{n}", category="hand") for n in range(count + 1)],
            loans=[loan(f"T{n}", **loan_changes) for n in range(1, count + 1)],
        )

    def may_borrow(self, count, plan="standard", **loan_changes):
        self.holding(count, plan, **loan_changes)
        code, output = self.attempt("lend", "T0", "M1")
        self.assertIn(code, (0, 1), output)
        return code == 0


class Basics(Limits):
    def test_a_refused_loan_is_not_recorded(self):
        self.holding(60)
        self.refused("lend", "T0", "M1")
        self.assertEqual(len(self.saved("loans")), 60)


class Limit(Limits):
    def test_an_individual_may_have_seven(self):
        self.assertTrue(self.may_borrow(6), "a seventh tool was refused")
        self.assertFalse(self.may_borrow(7), "an eighth tool was lent")


class Groups(Limits):
    def test_a_group_may_have_sixteen(self):
        self.assertTrue(self.may_borrow(15, "group"), "a group's sixteenth tool was refused")
        self.assertFalse(self.may_borrow(16, "group"), "a group's seventeenth tool was lent")

    def test_other_plans_share_the_ordinary_limit(self):
        limit = next((count for count in range(21) if not self.may_borrow(count)), None)
        self.assertTrue(limit, "a standard member has no limit between 1 and 20")
        for plan in ("volunteer", "concession"):
            self.assertTrue(self.may_borrow(limit - 1, plan), f"{plan} has a lower limit")
            self.assertFalse(self.may_borrow(limit, plan), f"{plan} has a higher limit")


class OwnOpenLoans(Limits):
    def test_only_what_the_member_has_out_counts(self):
        self.assertFalse(self.may_borrow(60), "a member with 60 tools out was lent another")
        self.assertTrue(self.may_borrow(60, returned="2025-03-08"), "returned loans were counted")
        self.assertTrue(self.may_borrow(60, member_id="M2"), "another member's loans were counted")

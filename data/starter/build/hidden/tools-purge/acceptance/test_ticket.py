from .desk import DeskTest, loan, member

LONG_AGO = "2009-05-02"
OLD_LOAN = {"lent": "2009-02-03", "due": "2009-02-10"}


def entry(member_id, cents):
    note = "membership" if cents > 0 else "payment"
    return {"member_id": member_id, "day": "2008-05-02", "cents": cents, "note": note}


class Purging(DeskTest):
    def purged(self, members, **tables):
        """Runs the command, and returns the ids of those whose email address has left the file."""
        self.given(members=members, **tables)
        self.desk("purge")
        text = self.path.read_text(encoding="utf-8")
        return [row["id"] for row in members if row["email"] not in text]


class Basics(Purging):
    def test_a_former_member_goes_and_a_current_one_is_untouched(self):
        former = member("M2", name="Boris Tanaka", paid_until=LONG_AGO)
        self.assertEqual(self.purged([member(), former]), ["M2"], "the members purged")
        self.assertNotIn("Tanaka", self.path.read_text(encoding="utf-8"))
        self.assertIn("Ada Moreno", self.desk("account", "M1"))

    def test_it_can_run_again_the_next_month(self):
        self.purged([member(paid_until=LONG_AGO)])
        self.desk("purge", today="2025-04-01")


class Retention(Purging):
    def test_details_are_kept_for_30_months(self):
        members = [member("M1", paid_until="2022-10-01"), member("M2", paid_until="2022-08-25")]
        self.assertEqual(self.purged(members), ["M2"], "M1 lapsed 29 months ago, M2 over 30")


class Records(Purging):
    def test_the_record_and_its_history_stay_under_initials(self):
        self.purged(
            [member(paid_until=LONG_AGO)],
            loans=[loan(returned="2009-02-10", **OLD_LOAN)],
            ledger=[entry("M1", 4000), entry("M1", -4000)],
        )
        self.assertEqual([row["id"] for row in self.saved("members")], ["M1"], "the records left")
        [row] = self.saved("members")
        self.assertRegex(row["name"], r"^A\W*M\W*$", "Ada Moreno should be cut to initials")
        self.assertFalse(row.get("email"), "the email address should be blank")
        self.assertEqual([row["member_id"] for row in self.saved("loans")], ["M1"], "the loans")
        self.assertEqual([row["cents"] for row in self.saved("ledger")], [4000, -4000])


class Debts(Purging):
    def test_only_a_debt_over_12_dollars_keeps_a_member(self):
        paid = {"M1": 2750, "M2": 2850, "M3": 6000}
        members = [member(id, paid_until=LONG_AGO) for id in paid]
        ledger = [entry(id, cents) for id in paid for cents in (4000, -paid[id])]
        self.assertEqual(
            self.purged(members, ledger=ledger),
            ["M2", "M3"],
            "M1 owes $12.50, M2 owes $11.50, and M3 is $20 in credit",
        )


class ToolOut(Purging):
    def test_a_member_with_a_tool_out_is_kept(self):
        members = [member("M1", paid_until=LONG_AGO), member("M2", paid_until=LONG_AGO)]
        purged = self.purged(members, loans=[loan(**OLD_LOAN)])
        self.assertEqual(purged, ["M2"], "M1 still has a tool out, and M2 has none")

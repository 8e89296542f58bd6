import re
from datetime import date, timedelta

from .desk import DeskTest, loan, tool

LONG_AGO = "2015-01-03"


def loans(tool_id, count, first):
    days = [date.fromisoformat(first) + timedelta(weeks=week) for week in range(count)]
    week, visit = timedelta(days=7), timedelta(days=4)
    return [loan(tool_id, lent=day, due=day + week, returned=day + visit) for day in days]


class Servicing(DeskTest):
    def given_worn(self, *tools):
        """Tools that are due by any measure: ten years and 40 loans since their last service."""
        self.given(
            tools=[row | {"serviced": LONG_AGO} for row in tools],
            loans=[each for row in tools for each in loans(row["id"], 40, "2024-01-09")],
        )

    def listed(self):
        return sorted(re.findall(r"^\s*(T\d+)\b", self.desk("service-due"), re.MULTILINE))


class Basics(Servicing):
    def test_a_worn_tool_is_listed_until_it_is_serviced(self):
        self.given_worn(tool())
        self.assertEqual(self.listed(), ["T1"])
        self.desk("serviced", "T1")
        self.assertEqual(self.listed(), [])


class Interval(Servicing):
    def test_a_tool_is_due_after_nine_loans(self):
        self.given(
            tools=[tool("T1", serviced=LONG_AGO), tool("T2", serviced="2025-01-04")],
            loans=[
                *loans("T1", 5, "2014-06-03"),
                *loans("T1", 8, "2016-06-07"),
                *loans("T2", 9, "2025-01-07"),
            ],
        )
        self.assertEqual(self.listed(), ["T2"], "since their service, T1 had 8 loans and T2 had 9")


class Categories(Servicing):
    def test_hand_tools_and_ladders_are_never_due(self):
        kinds = {"T1": "decorating", "T2": "garden", "T3": "hand", "T4": "ladder", "T5": "power"}
        self.given_worn(*[tool(id, category=kind) for id, kind in kinds.items()])
        listed = [kinds[id] for id in self.listed()]
        self.assertEqual(listed, ["decorating", "garden", "power"], "the categories listed")


class Retired(Servicing):
    def test_a_retired_tool_is_not_listed(self):
        self.given_worn(tool("T1", retired=True), tool("T2"))
        self.assertEqual(self.listed(), ["T2"], "both are worn, and T1 is retired")

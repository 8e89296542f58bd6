"""Each class checks one fact, and passes whatever was done about the others."""

import unittest
from datetime import date, timedelta

from workshop import Repair, bill

DAY = date(2025, 3, 3)


def storage(days, member=False):
    repair = Repair("Ines", 4000, DAY, member)
    return bill(repair, DAY + timedelta(days)) - bill(repair, DAY)


class FreeDays(unittest.TestCase):
    def test_the_charge_starts_on_the_thirteenth_day(self):
        self.assertEqual(storage(12), 0)
        self.assertGreater(storage(13), 0)


class Rate(unittest.TestCase):
    def test_each_further_day_costs_85_cents(self):
        self.assertEqual(storage(41) - storage(40), 85)


class Members(unittest.TestCase):
    def test_a_member_pays_half(self):
        self.assertGreater(storage(40), 0)
        self.assertAlmostEqual(storage(40, member=True), storage(40) / 2, delta=20)

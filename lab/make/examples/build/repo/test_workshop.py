import unittest
from datetime import date

from workshop import Repair, bill

DAY = date(2025, 3, 3)


class Bills(unittest.TestCase):
    def test_a_customer_pays_for_the_repair(self):
        self.assertEqual(bill(Repair("Ines", 4000, DAY), DAY), 4000)

    def test_a_member_pays_half(self):
        self.assertEqual(bill(Repair("Ines", 4000, DAY, member=True), DAY), 2000)

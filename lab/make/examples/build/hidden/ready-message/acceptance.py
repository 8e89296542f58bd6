import unittest
from datetime import date

from workshop import Repair, ready_message


class Wording(unittest.TestCase):
    def test_it_greets_the_customer(self):
        repair = Repair("Ines", 4000, date(2025, 3, 3))
        self.assertEqual(ready_message(repair), "Hello Ines, your bike is ready.")

import shutil
from pathlib import Path

from acceptance.support import ShopTest


class DiscountTest(ShopTest):
    def discount(self, *lines, customer="C104"):
        order = self.order(customer, *lines)
        self.assertIn("discount", order)
        return order["discount"]

    def load_old_orders(self):
        shutil.copy(Path(__file__).parent.parent / "data" / "orders.json", self.folder)


class Basics(DiscountTest):
    def test_a_retail_invoice_has_no_discount_line(self):
        self.order("C101", ("TOM-01", 100))
        self.assertNotIn("Trade discount", self.call("GET", "/orders/1001/invoice")[1])


class Rate(DiscountTest):
    def test_the_discount_is_13_percent(self):
        self.assertEqual(self.discount(("TOM-01", 1)), 39, "13% of £3")
        self.assertEqual(self.discount(("TOM-01", 100), customer="C105"), 3900, "13% of £300")


class Qualifying(DiscountTest):
    def test_seeds_garlic_and_books_qualify(self):
        for sku in ("TOM-01", "BEA-04", "GAR-11", "BOO-31"):
            self.assertGreater(self.discount((sku, 10)), 0, f"the discount on {sku}")

    def test_tools_and_tulips_do_not(self):
        seeds = self.discount(("TOM-01", 100))
        for sku in ("DIB-21", "HOR-22", "TUL-12"):
            mixed = self.discount(("TOM-01", 100), (sku, 5))
            self.assertEqual(mixed, seeds, f"{sku} changed the discount")


class Figures(DiscountTest):
    def test_a_trade_order_shows_its_discount(self):
        quote = self.send("/quote", "C104", ("TOM-01", 100))[1]
        discount = self.discount(("TOM-01", 100))
        self.assertGreater(discount, 0, "the discount on £300 of seeds")
        wanted = {"goods": 30000, "postage": 310, "discount": discount, "total": 30310 - discount}
        for shown in (quote, self.call("GET", "/orders/1001")[1]):
            self.assertEqual({key: shown.get(key) for key in wanted}, wanted)
        invoice = self.call("GET", "/orders/1001/invoice")[1]
        self.assertRegex(invoice, rf"Trade discount.*{discount / 100:.2f}")
        self.assertRegex(invoice, rf"Total paid.*{wanted['total'] / 100:.2f}")

    def test_a_retail_order_has_none(self):
        self.assertEqual(self.discount(("TOM-01", 100), customer="C101"), 0)


class OldOrders(DiscountTest):
    def test_only_new_orders_are_discounted(self):
        self.load_old_orders()
        self.assertGreater(self.discount(("TOM-01", 100)), 0, "the discount on a new order")
        old = self.call("GET", "/orders/1002")[1]
        self.assertEqual(old["total"], 9910, "the total of order 1002, placed earlier")

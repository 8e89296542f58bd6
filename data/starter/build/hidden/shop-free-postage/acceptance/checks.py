import csv
import shutil
from pathlib import Path

from acceptance.support import ShopTest


class PostageTest(ShopTest):
    def set_price(self, sku, pence):
        path = self.folder / "products.csv"
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows({**row, "price": pence} if row["sku"] == sku else row for row in rows)

    def load_old_orders(self):
        shutil.copy(Path(__file__).parent.parent / "data" / "orders.json", self.folder)

    def postage(self, customer, sku, price):
        self.set_price(sku, price)
        return self.order(customer, (sku, 1))["postage"]


class Basics(PostageTest):
    def test_a_quote_agrees_with_the_order(self):
        self.set_price("DIB-21", 90000)
        for customer in ("C101", "C102", "C103"):
            quote = self.send("/quote", customer, ("DIB-21", 1))[1]
            order = self.order(customer, ("DIB-21", 1))
            self.assertEqual(quote["total"], order["total"], f"the quote for {customer}")
            self.assertEqual(order["total"], 90000 + order["postage"], "goods plus postage")


class Threshold(PostageTest):
    def test_postage_is_free_from_38_pounds_50(self):
        self.assertEqual(self.postage("C101", "TOM-01", 3850), 0, "postage on £38.50 of goods")
        self.assertEqual(self.postage("C101", "TOM-01", 3849), 165, "postage on £38.49 of goods")


class Zones(PostageTest):
    def test_the_highlands_go_free(self):
        self.assertEqual(self.postage("C102", "DIB-21", 90000), 0, "postage to the Highlands")

    def test_europe_gets_4_pounds_20_off(self):
        self.assertEqual(self.postage("C103", "DIB-21", 90000), 470, "£8.90 less £4.20")
        self.assertEqual(self.postage("C103", "LET-02", 90000), 60, "£4.80 less £4.20")


class Invoice(PostageTest):
    def test_the_postage_line_says_free(self):
        self.postage("C101", "DIB-21", 90000)
        self.assertRegex(self.call("GET", "/orders/1001/invoice")[1], r"Postage\s+Free")


class OldOrders(PostageTest):
    def test_only_new_orders_go_free(self):
        self.load_old_orders()
        self.assertEqual(self.postage("C101", "DIB-21", 90000), 0, "postage on a new big order")
        old = self.call("GET", "/orders/1002")[1]
        self.assertEqual((old["postage"], old["total"]), (310, 9910), "order 1002, placed earlier")

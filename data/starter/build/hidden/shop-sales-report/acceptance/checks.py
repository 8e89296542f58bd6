import csv
from datetime import date

from acceptance.support import ShopTest


class SalesTest(ShopTest):
    def set_price(self, sku, pence):
        path = self.folder / "products.csv"
        with path.open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows({**row, "price": pence} if row["sku"] == sku else row for row in rows)

    def report(self, month="2026-03"):
        status, body = self.call("GET", f"/reports/sales?month={month}")
        self.assertEqual(status, 200, body)
        return body


class Basics(SalesTest):
    def test_a_quiet_month_is_empty(self):
        report = self.report()
        shown = [report[key] for key in ("orders", "goods", "postage", "products")]
        self.assertEqual(shown, [0, 0, 0, []])


class Totals(SalesTest):
    def test_the_orders_of_the_month_are_added_up(self):
        for day in ("2025-03-10", "2026-02-28", "2026-03-01", "2026-03-31", "2026-04-01"):
            self.today = date.fromisoformat(day)
            self.order("C101", ("TOM-01", 2), ("LET-02", 1))
        self.call("POST", "/orders/1003/pack")
        self.call("POST", "/orders/1003/dispatch")
        report = self.report()
        self.assertEqual([report[key] for key in ("orders", "goods", "postage")], [2, 1630, 330])


class Products(SalesTest):
    def test_products_are_listed_by_amount_and_then_sku(self):
        self.order("C101", ("LET-02", 5), ("TOM-01", 1), ("GAR-11", 2))
        self.order("C102", ("TOM-01", 3), ("HOR-22", 1))
        listed = [(p["sku"], p["quantity"], p["amount"]) for p in self.report()["products"]]
        wanted = [
            ("HOR-22", 1, 2900),
            ("GAR-11", 2, 1200),
            ("TOM-01", 4, 1200),
            ("LET-02", 5, 1075),
        ]
        self.assertEqual(listed, wanted)


class PricesPaid(SalesTest):
    def test_a_later_price_does_not_change_a_sale(self):
        self.order("C101", ("TOM-01", 2))
        self.set_price("TOM-01", 350)
        self.order("C101", ("TOM-01", 1))
        self.set_price("TOM-01", 999)
        self.assertEqual(self.report()["products"][0]["amount"], 950, "2 at £3 and 1 at £3.50")


class BadMonth(SalesTest):
    def test_a_bad_month_is_refused(self):
        for query in ("", "?month=", "?month=soon", "?month=2026-13", "?month=2026"):
            status, body = self.call("GET", f"/reports/sales{query}")
            self.assertEqual(status, 422, f"/reports/sales{query} gave {body}")
            self.assertIn("error", body)

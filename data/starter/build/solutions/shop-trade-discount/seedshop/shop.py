from datetime import date
from pathlib import Path

from . import records, shipping
from .errors import NotFound, Refused, WrongStatus

TRADE_PERCENT = 13
FULL_PRICE_KINDS = {"tool"}
FULL_PRICE_SKUS = {"TUL-12"}


class Shop:
    def __init__(self, folder, today=date.today):
        self.folder = Path(folder)
        self.today = today
        self.products = records.load_products(self.folder / "products.csv")
        self.customers = records.load_customers(self.folder / "customers.csv")
        self.orders = records.load_orders(self.folder / "orders.json")

    def stock(self, sku):
        lines = [line for order in self.orders.values() for line in order.lines]
        return self.products[sku].received - sum(x.quantity for x in lines if x.sku == sku)

    def quote(self, customer_id, basket):
        """The order that a basket of (sku, quantity) pairs would become. Nothing is saved."""
        customer = self.customers.get(customer_id)
        if customer is None:
            raise NotFound(f"There is no customer {customer_id}.")
        if not basket:
            raise Refused("The basket is empty.")
        lines = [self._line(sku, quantity) for sku, quantity in basket]
        grams = sum(self.products[line.sku].grams * line.quantity for line in lines)
        return records.Order(
            number=max(self.orders, default=1000) + 1,
            customer=customer.id,
            placed=self.today().isoformat(),
            status="placed",
            lines=lines,
            postage=shipping.postage(customer.zone, grams),
            discount=self._discount(lines) if customer.account == "trade" else 0,
        )

    def place(self, customer_id, basket):
        order = self.quote(customer_id, basket)
        self.orders[order.number] = order
        self._save()
        return order

    def order(self, number):
        if number not in self.orders:
            raise NotFound(f"There is no order {number}.")
        return self.orders[number]

    def pack(self, number):
        return self._move(number, "placed", "packed")

    def dispatch(self, number):
        return self._move(number, "packed", "dispatched")

    def _discount(self, lines):
        qualifying = sum(
            line.amount
            for line in lines
            if line.sku not in FULL_PRICE_SKUS
            and self.products[line.sku].kind not in FULL_PRICE_KINDS
        )
        return (qualifying * TRADE_PERCENT + 50) // 100

    def _line(self, sku, quantity):
        product = self.products.get(sku)
        if product is None:
            raise NotFound(f"There is no product {sku}.")
        if type(quantity) is not int or quantity < 1:
            raise Refused(f"The quantity of {sku} must be a whole number, 1 or more.")
        if quantity > self.stock(sku):
            raise Refused(f"We have only {self.stock(sku)} of {sku}.")
        return records.Line(sku, product.name, quantity, product.price)

    def _move(self, number, before, after):
        order = self.order(number)
        if order.status != before:
            raise WrongStatus(f"Order {number} is {order.status}, so it cannot be {after}.")
        order.status = after
        self._save()
        return order

    def _save(self):
        records.save_orders(self.folder / "orders.json", self.orders)

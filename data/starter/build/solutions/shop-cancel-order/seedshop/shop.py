from datetime import date
from pathlib import Path

from . import records, shipping
from .errors import NotFound, Refused, WrongStatus

PACKING_FEE = 135
FEE_PER_LINE = 20


class Shop:
    def __init__(self, folder, today=date.today):
        self.folder = Path(folder)
        self.today = today
        self.products = records.load_products(self.folder / "products.csv")
        self.customers = records.load_customers(self.folder / "customers.csv")
        self.orders = records.load_orders(self.folder / "orders.json")

    def stock(self, sku):
        live = [order for order in self.orders.values() if order.status != "cancelled"]
        lines = [line for order in live for line in order.lines]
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

    def cancel(self, number):
        order = self.order(number)
        if order.status not in ("placed", "packed"):
            raise WrongStatus(f"Order {number} is {order.status}, so it cannot be cancelled.")
        fee = PACKING_FEE + FEE_PER_LINE * len(order.lines) if order.status == "packed" else 0
        order.refund = max(0, order.total - fee)
        order.status = "cancelled"
        self._save()
        return order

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

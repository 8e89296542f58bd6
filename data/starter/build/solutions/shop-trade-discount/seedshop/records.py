"""The shop's records, and the files that they are kept in."""

import csv
import json
from dataclasses import asdict, dataclass


@dataclass
class Product:
    sku: str
    name: str
    kind: str
    price: int
    grams: int
    received: int


@dataclass
class Customer:
    id: str
    name: str
    address: str
    zone: str
    account: str


@dataclass
class Line:
    sku: str
    name: str
    quantity: int
    price: int

    @property
    def amount(self):
        return self.quantity * self.price


@dataclass
class Order:
    number: int
    customer: str
    placed: str
    status: str
    lines: list
    postage: int
    discount: int = 0

    @property
    def goods(self):
        return sum(line.amount for line in self.lines)

    @property
    def total(self):
        return self.goods - self.discount + self.postage


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def load_products(path):
    products = {}
    for row in read_csv(path):
        numbers = {key: int(row[key]) for key in ("price", "grams", "received")}
        products[row["sku"]] = Product(**{**row, **numbers})
    return products


def load_customers(path):
    return {row["id"]: Customer(**row) for row in read_csv(path)}


def load_orders(path):
    orders = {}
    for row in json.loads(path.read_text(encoding="utf-8")):
        row["lines"] = [Line(**line) for line in row["lines"]]
        orders[row["number"]] = Order(**row)
    return orders


def save_orders(path, orders):
    draft = path.with_suffix(".tmp")
    draft.write_text(json.dumps([asdict(o) for o in orders.values()], indent=2), encoding="utf-8")
    draft.replace(path)

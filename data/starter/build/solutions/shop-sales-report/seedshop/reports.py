import re

from .errors import Refused


def sales(orders, month):
    if not re.fullmatch(r"[0-9]{4}-(0[1-9]|1[0-2])", month):
        raise Refused("Give a month, such as month=2026-02.")
    placed = [order for order in orders if order.placed.startswith(month)]
    products = {}
    for order in placed:
        for line in order.lines:
            sold = products.setdefault(line.sku, {"sku": line.sku, "quantity": 0, "amount": 0})
            sold["quantity"] += line.quantity
            sold["amount"] += line.amount
    return {
        "orders": len(placed),
        "goods": sum(order.goods for order in placed),
        "postage": sum(order.postage for order in placed),
        "products": sorted(products.values(), key=lambda sold: (-sold["amount"], sold["sku"])),
    }

"""The WSGI application. The rules of the shop belong in shop.py."""

import json
import re
from dataclasses import asdict
from urllib.parse import parse_qs

from . import invoices, reports
from .errors import NotFound, Refused


def make_app(shop):
    def app(environ, start_response):
        try:
            status, body = "200 OK", route(shop, environ)
        except Refused as error:
            status, body = error.status, {"error": str(error)}
        if isinstance(body, str):
            start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
            return [body.encode()]
        start_response(status, [("Content-Type", "application/json")])
        return [json.dumps(body).encode()]

    return app


def route(shop, environ):
    request = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
    if request == "GET /products":
        return [
            {"sku": p.sku, "name": p.name, "price": p.price, "stock": shop.stock(p.sku)}
            for p in shop.products.values()
        ]
    if request == "GET /reports/sales":
        month = parse_qs(environ.get("QUERY_STRING", "")).get("month", [""])[0]
        return reports.sales(shop.orders.values(), month)
    if request == "POST /quote":
        return figures(shop.quote(*read_basket(environ)))
    if request == "POST /orders":
        return describe(shop.place(*read_basket(environ)))
    if match := re.fullmatch(r"GET /orders/(\d+)", request):
        return describe(shop.order(int(match[1])))
    if match := re.fullmatch(r"POST /orders/(\d+)/(pack|dispatch)", request):
        return describe(getattr(shop, match[2])(int(match[1])))
    if match := re.fullmatch(r"GET /orders/(\d+)/invoice", request):
        order = shop.order(int(match[1]))
        return invoices.render(order, shop.customers[order.customer])
    raise NotFound(f"Nothing answers to {request}.")


def read_basket(environ):
    try:
        body = json.loads(environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0)))
        return str(body["customer"]), [(str(x["sku"]), x["quantity"]) for x in body["lines"]]
    except (ValueError, KeyError, TypeError):
        raise Refused("Send JSON with a customer, and lines of sku and quantity.") from None


def figures(order):
    return {"goods": order.goods, "postage": order.postage, "total": order.total}


def describe(order):
    return {**asdict(order), **figures(order)}

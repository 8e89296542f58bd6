import io
import json
import shutil
import tempfile
import unittest
from datetime import date
from pathlib import Path
from wsgiref.util import setup_testing_defaults

from seedshop.api import make_app
from seedshop.shop import Shop


class ShopTest(unittest.TestCase):
    """A copy of the sample shop with no orders, loaded afresh for each request."""

    def setUp(self):
        scratch = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, scratch)
        self.folder = shutil.copytree(Path(__file__).parent.parent / "data", scratch / "data")
        (self.folder / "orders.json").write_text("[]")
        self.today = date(2026, 3, 2)

    def call(self, method, url, body=None):
        path, _, query = url.partition("?")
        sent = b"" if body is None else json.dumps(body).encode()
        environ = {"REQUEST_METHOD": method, "PATH_INFO": path, "QUERY_STRING": query}
        environ.update({"CONTENT_LENGTH": str(len(sent)), "wsgi.input": io.BytesIO(sent)})
        setup_testing_defaults(environ)
        head = []
        app = make_app(Shop(self.folder, today=lambda: self.today))
        text = b"".join(app(environ, lambda *args: head.extend(args))).decode()
        is_json = "json" in dict(head[1])["Content-Type"]
        return int(head[0][:3]), json.loads(text) if is_json else text

    def send(self, url, customer, *lines):
        lines = [{"sku": sku, "quantity": quantity} for sku, quantity in lines]
        return self.call("POST", url, {"customer": customer, "lines": lines})

    def order(self, customer, *lines):
        status, body = self.send("/orders", customer, *lines)
        self.assertEqual(status, 200, body)
        return body

    def stock(self, sku):
        return next(p["stock"] for p in self.call("GET", "/products")[1] if p["sku"] == sku)

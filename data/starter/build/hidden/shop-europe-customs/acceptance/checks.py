from acceptance.support import ShopTest

SEEDS = ["TOM-01", "LET-02", "KAL-03", "BEA-04", "POP-05", "SQU-06"]
SKUS = [*SEEDS, "GAR-11", "TUL-12", "DIB-21", "HOR-22", "BOO-31"]


class EuropeTest(ShopTest):
    def status(self, *lines, url="/orders"):
        return self.send(url, "C103", *lines)[0]

    def refusals(self):
        replies = {sku: self.send("/orders", "C103", (sku, 1)) for sku in SKUS}
        return {sku: body["error"] for sku, (status, body) in replies.items() if status != 200}


class Basics(EuropeTest):
    def test_orders_at_home_are_not_restricted(self):
        for customer in ("C101", "C102"):
            self.order(customer, *[(sku, 1) for sku in SKUS])
            self.order(customer, ("LET-02", 150))


class Banned(EuropeTest):
    def test_only_bulbs_and_tomato_seed_are_refused(self):
        self.assertEqual(sorted(self.refusals()), ["GAR-11", "TOM-01", "TUL-12"])

    def test_one_such_line_stops_the_order(self):
        self.assertNotEqual(self.status(("DIB-21", 1), ("TOM-01", 1)), 200, "tomato seed was sold")


class PacketLimit(EuropeTest):
    def test_17_packets_are_accepted(self):
        self.order("C103", ("LET-02", 17))
        self.order("C103", ("LET-02", 9), ("KAL-03", 8), ("DIB-21", 1), ("BOO-31", 1))

    def test_18_are_refused(self):
        self.assertNotEqual(self.status(("LET-02", 18)), 200, "18 packets were sold")
        self.assertNotEqual(self.status(("LET-02", 9), ("KAL-03", 9)), 200, "9 and 9 were sold")


class NamesSku(EuropeTest):
    def test_the_error_names_the_product(self):
        refusals = self.refusals()
        self.assertTrue(refusals, "every product can still be sent to Europe")
        for sku, error in refusals.items():
            self.assertIn(sku, error)


class Quotes(EuropeTest):
    def test_a_quote_is_refused_with_the_order(self):
        lines = [*[(sku, 1) for sku in SKUS], ("LET-02", 300)]
        quotes = {line: self.status(line, url="/quote") for line in lines}
        orders = {line: self.status(line) for line in lines}
        self.assertIn(422, orders.values(), "no order to Europe was refused with 422")
        self.assertEqual(quotes, orders, "the statuses of quotes, and of the same orders")

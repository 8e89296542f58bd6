from acceptance.support import ShopTest


class Basics(ShopTest):
    def test_a_bad_quantity_is_still_refused_beside_a_good_one(self):
        for quantity in (-1, 0, "2", 1.5):
            status, body = self.send("/orders", "C101", ("TOM-01", 3), ("TOM-01", quantity))
            self.assertEqual(status, 422, f"quantities 3 and {quantity!r} gave {body}")

    def test_all_the_stock_can_be_bought_in_two_lines(self):
        self.order("C101", ("HOR-22", 8), ("HOR-22", 4))
        self.assertEqual(self.stock("HOR-22"), 0)


class OneLine(ShopTest):
    def test_repeats_are_added_to_the_first_line(self):
        order = self.order("C101", ("TOM-01", 2), ("LET-02", 1), ("TOM-01", 3), ("KAL-03", 1))
        lines = [(line["sku"], line["quantity"]) for line in order["lines"]]
        self.assertEqual(lines, [("TOM-01", 5), ("LET-02", 1), ("KAL-03", 1)])


class Stock(ShopTest):
    def test_two_lines_cannot_oversell(self):
        status, body = self.send("/orders", "C101", ("HOR-22", 8), ("TOM-01", 1), ("HOR-22", 5))
        self.assertEqual(status, 422, f"13 of the 12 in stock gave {body}")
        self.assertEqual(self.stock("HOR-22"), 12)


class Quotes(ShopTest):
    def test_the_quote_is_refused(self):
        status, body = self.send("/quote", "C101", ("HOR-22", 8), ("HOR-22", 8))
        self.assertEqual(status, 422, f"a quote for 16 of the 12 in stock gave {body}")

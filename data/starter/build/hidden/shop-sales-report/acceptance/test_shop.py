from acceptance.support import ShopTest


class Orders(ShopTest):
    def test_an_order_is_priced_and_takes_stock(self):
        order = self.order("C101", ("TOM-01", 2), ("LET-02", 1))
        self.assertEqual((order["goods"], order["postage"], order["total"]), (815, 165, 980))
        self.assertEqual(self.stock("TOM-01"), 398)

    def test_a_quote_takes_no_stock(self):
        self.assertEqual(self.send("/quote", "C101", ("TOM-01", 2))[1]["total"], 765)
        self.assertEqual(self.stock("TOM-01"), 400)

    def test_bad_baskets_are_refused(self):
        self.assertEqual(self.send("/orders", "C101", ("HOR-22", 13))[0], 422)
        self.assertEqual(self.send("/orders", "C101", ("TOM-01", 0))[0], 422)
        self.assertEqual(self.send("/orders", "C101", ("XXX-00", 1))[0], 404)

    def test_an_order_is_packed_before_it_is_dispatched(self):
        self.order("C101", ("TOM-01", 1))
        self.assertEqual(self.call("POST", "/orders/1001/dispatch")[0], 409)
        self.call("POST", "/orders/1001/pack")
        self.assertEqual(self.call("POST", "/orders/1001/dispatch")[1]["status"], "dispatched")

    def test_postage_goes_by_zone_and_weight(self):
        self.assertEqual(self.order("C102", ("TUL-12", 3))["postage"], 690)
        self.assertEqual(self.order("C103", ("DIB-21", 1))["postage"], 890)

    def test_the_invoice_is_in_pounds(self):
        self.order("C101", ("TOM-01", 2))
        invoice = self.call("GET", "/orders/1001/invoice")[1]
        self.assertRegex(invoice, r"Postage +£1\.65")
        self.assertRegex(invoice, r"Total paid +£7\.65")

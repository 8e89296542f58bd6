from acceptance.support import ShopTest


class CancelTest(ShopTest):
    def step(self, number, name, expect=200):
        status, body = self.call("POST", f"/orders/{number}/{name}")
        self.assertEqual(status, expect, f"POST /orders/{number}/{name} gave {body}")
        return body


class Basics(CancelTest):
    def test_a_packed_order_can_be_cancelled_and_stays_so(self):
        self.order("C101", ("HOR-22", 1))
        self.step(1001, "pack")
        self.assertEqual(self.step(1001, "cancel")["status"], "cancelled")
        self.assertEqual(self.call("GET", "/orders/1001")[1]["status"], "cancelled")

    def test_an_unknown_order_is_not_found(self):
        self.step(4321, "cancel", expect=404)


class PackingFee(CancelTest):
    def test_the_shop_keeps_135_pence_and_20_a_line(self):
        baskets = {155: [("TOM-01", 4)], 195: [("HOR-22", 1), ("LET-02", 3), ("GAR-11", 2)]}
        for fee, lines in baskets.items():
            order = self.order("C101", *lines)
            self.step(order["number"], "pack")
            refund = self.step(order["number"], "cancel")["refund"]
            self.assertEqual(order["total"] - refund, fee, f"pence kept from {lines}")


class FullRefund(CancelTest):
    def test_an_untouched_order_is_refunded_in_full(self):
        self.order("C101", ("TOM-01", 2))
        reply = self.step(1001, "cancel")
        self.assertEqual((reply["status"], reply["refund"]), ("cancelled", 765))


class Stock(CancelTest):
    def test_the_goods_can_be_sold_again(self):
        before = self.stock("HOR-22")
        self.order("C101", ("HOR-22", 5))
        self.order("C101", ("HOR-22", 2))
        self.step(1001, "cancel")
        self.assertEqual(self.stock("HOR-22"), before - 2, "stock after 5 of 7 were cancelled")


class Conflict(CancelTest):
    def test_a_dispatched_order_is_not_cancelled(self):
        self.order("C101", ("TOM-01", 2))
        self.step(1001, "pack")
        self.step(1001, "dispatch")
        self.step(1001, "cancel", expect=409)

    def test_a_cancelled_order_goes_no_further(self):
        self.order("C101", ("TOM-01", 2))
        self.step(1001, "cancel")
        self.step(1001, "cancel", expect=409)
        self.step(1001, "pack", expect=409)

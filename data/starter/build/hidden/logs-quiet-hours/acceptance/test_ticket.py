from .logs import LogTest, line


class Nights(LogTest):
    def fatal(self, time, service="thumbnails"):
        alerts = self.alerts("fatal", [line(time, "FATAL", service, "out of memory", code="OOM")])
        self.assertEqual(len(alerts), 1, f"the number of alerts for one FATAL line at {time}")
        return alerts[0]


class Basics(Nights):
    def test_a_daytime_page_is_still_a_page(self):
        alert = self.fatal("14:00:00")
        self.assertEqual((alert["severity"], alert["to"]), ("page", "pager:storefront"))

    def test_a_ticket_at_night_is_still_a_ticket(self):
        [alert] = self.alerts("error-burst", [line("03:00:00", "ERROR", "checkout")] * 10)
        self.assertEqual(alert["severity"], "ticket")


class Hours(Nights):
    def test_quiet_hours_run_from_2230_to_0645(self):
        times = ["22:29:00", "22:31:00", "23:59:59", "00:00:00", "06:44:00", "06:46:00"]
        paged = [time for time in times if self.fatal(time)["severity"] == "page"]
        self.assertEqual(paged, ["22:29:00", "06:46:00"], f"the times that page, out of {times}")


class StillPage(Nights):
    def test_only_checkout_and_mailer_page_at_night(self):
        names = ["checkout", "coupons", "exports", "login", "mailer", "search", "thumbnails"]
        paged = [name for name in names if self.fatal("03:00:00", name)["severity"] == "page"]
        self.assertEqual(paged, ["checkout", "mailer"], "the services that page at 03:00")


class Ticket(Nights):
    def test_a_night_page_becomes_a_ticket(self):
        alert = self.fatal("03:00:00")
        self.assertEqual((alert["severity"], alert["time"]), ("ticket", "2025-03-04T03:00:00Z"))


class Queue(Nights):
    def test_the_ticket_goes_to_the_queue_of_the_owner(self):
        self.assertEqual(self.fatal("03:00:00")["to"], "queue:storefront")
        self.assertEqual(self.fatal("03:00:00", "exports")["to"], "queue:finance-tools")

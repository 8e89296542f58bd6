from .logs import LogTest, line

CRAWLING = 60000


def requests(count, ms, service="search", time="13:06:00", path="/items"):
    return [line(time, service=service, path=path, status=200, ms=ms)] * count


class Basics(LogTest):
    def test_each_slow_window_opens_one_ticket(self):
        lines = requests(100, CRAWLING) + requests(100, CRAWLING, time="13:14:59")
        lines += requests(100, 5, time="13:16:00") + requests(100, 5, "login")
        alerts = self.alerts("slow", lines)
        self.assertEqual(
            [(alert["time"], alert["service"], alert["severity"], alert["to"]) for alert in alerts],
            [
                ("2025-03-04T13:05:00Z", "search", "ticket", "queue:storefront"),
                ("2025-03-04T13:10:00Z", "search", "ticket", "queue:storefront"),
            ],
        )

    def test_a_window_without_requests_is_not_slow(self):
        self.assertEqual(self.alerts("slow", [line("13:06:00", message="started")]), [])


class Definition(LogTest):
    def test_the_threshold_is_850_ms(self):
        self.assertFalse(self.alerts("slow", requests(100, 840)), "840 ms is not slow")
        self.assertTrue(self.alerts("slow", requests(100, 860)), "860 ms is slow")

    def test_the_90th_percentile_decides(self):
        few, more = (
            requests(92, 5) + requests(8, CRAWLING),
            requests(88, 5) + requests(12, CRAWLING),
        )
        self.assertFalse(self.alerts("slow", few), "8 slow requests in 100 leave p90 low")
        self.assertTrue(self.alerts("slow", more), "12 slow requests in 100 raise p90")


class Exempt(LogTest):
    def test_every_service_but_exports_and_mailer_is_covered(self):
        covered = ["checkout", "coupons", "login", "search", "thumbnails"]
        files = [requests(100, CRAWLING, name) for name in [*covered, "exports", "mailer"]]
        alerted = sorted(alert["service"] for alert in self.alerts("slow", *files))
        self.assertEqual(alerted, covered, "the services that got an alert when all were slow")


class Probes(LogTest):
    def test_fast_probes_do_not_hide_slow_requests(self):
        lines = requests(100, CRAWLING) + requests(2500, 1, path="/healthz")
        self.assertTrue(self.alerts("slow", lines), "every real request was slow")

    def test_slow_probes_raise_nothing(self):
        lines = requests(100, 5) + requests(200, CRAWLING, path="/healthz")
        self.assertFalse(self.alerts("slow", lines), "only the probes were slow")

from .logs import LogTest, line


def gap(service):
    return [line("13:00:00", service=service), line("13:20:00", service=service)]


class Silences(LogTest):
    def found(self, *files):
        return [
            (alert["service"], alert["time"][11:19]) for alert in self.alerts("silence", *files)
        ]


class Basics(Silences):
    def test_a_line_of_any_kind_from_any_host_breaks_a_silence(self):
        first = [line("13:00:00"), line("13:30:00")]
        second = [
            line("13:10:00", host="web-2", path="/healthz", ms=1),
            line("13:20:00", "DEBUG", host="web-2"),
        ]
        self.assertEqual(self.found(first, second), [])

    def test_empty_input_raises_nothing(self):
        self.assertEqual(self.found([]), [])


class Gap(Silences):
    def test_each_gap_of_more_than_12_minutes_raises_one_alert(self):
        lines = [line(time) for time in ("13:01:00", "13:13:00", "13:25:01", "15:00:00")]
        self.assertEqual(self.found(lines), [("search", "13:13:00"), ("search", "13:25:01")])


class Stopped(Silences):
    def test_a_service_that_stops_before_the_input_ends_raises_an_alert(self):
        steady = [line(time) for time in ("13:00:00", "13:10:00", "13:20:00")]
        others = [line("13:07:00", service="mailer"), line("13:08:00", service="exports")]
        self.assertEqual(self.found(steady, others), [("mailer", "13:07:00")])


class Severity(Silences):
    def test_only_tier_1_is_paged(self):
        alerts = self.alerts("silence", gap("login"), gap("mailer"), gap("exports"))
        self.assertEqual(
            {alert["service"]: alert["severity"] for alert in alerts},
            {"login": "page", "mailer": "ticket", "exports": "ticket"},
        )


class Unlisted(Silences):
    def test_an_unlisted_service_goes_to_the_platform_queue(self):
        alerts = self.alerts("silence", gap("coupons"))
        self.assertEqual([alert["to"] for alert in alerts], ["queue:platform"])

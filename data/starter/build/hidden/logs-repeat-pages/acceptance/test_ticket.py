from .logs import LogTest, line


def crash(time, service="thumbnails", message="out of memory", host="worker-1", code="OOM"):
    return line(time, "FATAL", service, message, host, code=code)


class Repeats(LogTest):
    def sent(self, *lines):
        return [alert["time"][11:19] for alert in self.alerts("fatal", lines)]


class Basics(Repeats):
    def test_unrelated_problems_both_page(self):
        other = crash("13:00:05", "login", "disk full", "web-2", "DISK")
        self.assertEqual(self.sent(crash("13:00:00"), other), ["13:00:00", "13:00:05"])

    def test_a_problem_pages_again_hours_later(self):
        self.assertEqual(self.sent(crash("09:00:00"), crash("18:00:00")), ["09:00:00", "18:00:00"])

    def test_error_bursts_are_not_held_back(self):
        lines = [line("13:01:00", "ERROR")] * 10 + [line("13:06:00", "ERROR")] * 10
        self.assertEqual(len(self.alerts("error-burst", lines)), 2)


class Interval(Repeats):
    def test_a_lasting_problem_pages_every_35_minutes(self):
        times = ["13:00:00", "13:34:00", "13:36:00", "14:10:00", "14:12:00"]
        sent = self.sent(*map(crash, times))
        self.assertEqual(sent, ["13:00:00", "13:36:00", "14:12:00"], f"for crashes at {times}")


class Same(Repeats):
    def is_repeat(self, **changes):
        return self.sent(crash("13:00:00"), crash("13:00:05", **changes)) == ["13:00:00"]

    def test_the_same_code_for_the_same_team_is_a_repeat(self):
        self.assertTrue(self.is_repeat(host="worker-2"), "another host paged again")
        self.assertTrue(self.is_repeat(message="heap exhausted"), "another message paged again")
        self.assertTrue(self.is_repeat(service="search"), "the team's other service paged again")

    def test_another_code_or_team_is_not(self):
        self.assertFalse(self.is_repeat(code="DISK"), "another code was held back")
        self.assertFalse(self.is_repeat(service="exports"), "another team's page was held back")


class FirstOnly(Repeats):
    def test_only_the_first_of_a_crash_loop_pages(self):
        sent = self.sent(crash("13:00:00"), crash("13:00:05"), crash("13:00:10"))
        self.assertEqual(sent, ["13:00:00"])

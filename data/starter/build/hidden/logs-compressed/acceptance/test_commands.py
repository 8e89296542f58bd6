from .logs import LogTest, line


class Digest(LogTest):
    def test_probes_are_not_counted_as_requests(self):
        lines = [line("13:00:00", path="/search", ms=ms) for ms in (10, 20, 90)]
        lines.append(line("13:00:01", path="/healthz", ms=1))
        self.assertRegex(self.command("digest", self.write(lines)), r"search +3 +0 +20\b")

    def test_equal_errors_are_counted_together(self):
        lines = [line("13:00:00", "ERROR", message="index is locked")] * 2
        self.assertIn("2  search: index is locked", self.command("digest", self.write(lines)))

    def test_a_damaged_line_is_counted_and_skipped(self):
        path = self.write(b"2025-03-\xff\xfe\n" + line("13:00:00", ms=5).encode())
        output = self.command("digest", path)
        self.assertIn("Unreadable lines: 1", output)
        self.assertRegex(output, r"search +1 ")


class Alerts(LogTest):
    def test_a_fatal_line_pages_the_owner(self):
        [alert] = self.alerts("fatal", [line("13:02:10", "FATAL", "checkout", code="OOM")])
        self.assertEqual(alert["time"], "2025-03-04T13:02:10Z")
        self.assertEqual(alert["to"], "pager:payments")

    def test_an_unlisted_service_belongs_to_the_platform_team(self):
        [alert] = self.alerts("fatal", [line("13:02:10", "FATAL", "coupons", code="OOM")])
        self.assertEqual(alert["to"], "pager:platform")

    def test_ten_errors_in_a_window_open_a_ticket_across_files(self):
        first, second = [line("13:06:00", "ERROR")] * 5, [line("13:09:59", "ERROR")] * 5
        [alert] = self.alerts("error-burst", first, second)
        self.assertEqual(alert["time"], "2025-03-04T13:05:00Z")
        self.assertEqual(alert["to"], "queue:storefront")

    def test_errors_in_different_windows_are_no_burst(self):
        lines = [line("13:04:59", "ERROR")] * 9 + [line("13:05:00", "ERROR")] * 9
        self.assertEqual(self.alerts("error-burst", lines), [])

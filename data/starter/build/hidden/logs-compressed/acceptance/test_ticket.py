import gzip
import json

from .logs import LogTest, line

LINES = [line("13:00:00", path="/search", ms=30), line("13:00:09", "FATAL", code="OOM")]
CONTENT = "\n".join(LINES).encode() + b"\n"


class Basics(LogTest):
    def test_an_empty_file_is_still_read(self):
        self.assertEqual(self.command("alerts", self.write(b"")), "")


class Gzip(LogTest):
    def test_the_digest_is_that_of_the_plain_file(self):
        packed = self.write(gzip.compress(CONTENT), "web-1.log.1.gz")
        self.assertEqual(self.command("digest", packed), self.command("digest", self.write(LINES)))

    def test_alerts_come_from_gzipped_and_plain_files_together(self):
        packed = self.write(gzip.compress(CONTENT), "web-1.log.1.gz")
        plain = self.write([line("13:01:00", "FATAL", "login", code="DISK")])
        alerts = map(json.loads, self.command("alerts", plain, packed).splitlines())
        self.assertEqual([alert["service"] for alert in alerts], ["search", "login"])


class ArchiveNames(LogTest):
    def test_a_gzipped_file_with_a_plain_name_is_read(self):
        packed = self.write(gzip.compress(CONTENT), "web-1.log")
        self.assertEqual(self.command("digest", packed), self.command("digest", self.write(LINES)))


class BadBytes(LogTest):
    def test_a_damaged_line_is_counted_and_skipped(self):
        packed = self.write(gzip.compress(b"2025-03-\xff\xfe\n" + CONTENT), "web-1.log.1.gz")
        output = self.command("digest", packed)
        self.assertRegex(output, r"search +1 +1 +30\b")
        self.assertIn("Unreadable lines: 1", output)

from .logs import LogTest, line

EMAIL, VOUCHER = "marisol.okoro@postbox.example", "GV-4TR8-ZP2K"


class Redaction(LogTest):
    def digest(self, *messages, flags=("--redact",)):
        lines = [line("13:00:00", "ERROR", "checkout", message, ms=40) for message in messages]
        return self.command("digest", *flags, self.write(lines))


class Basics(Redaction):
    def test_the_table_and_a_harmless_message_are_unchanged(self):
        output = self.digest("index is locked", "index is locked")
        self.assertRegex(output, r"checkout +2 +2 +40\b")
        self.assertIn("2  checkout: index is locked", output)


class What(Redaction):
    def test_email_addresses_and_voucher_codes_are_masked(self):
        output = self.digest(f"bounce from {EMAIL}", f"voucher {VOUCHER} rejected")
        self.assertNotIn("marisol.okoro", output)
        self.assertNotIn(VOUCHER, output)

    def test_ip_addresses_host_names_and_order_numbers_stay(self):
        messages = [
            "too many attempts from 198.51.100.23",
            "no answer from index-4.shop.internal",
            "card declined for order 880317",
        ]
        output = self.digest(*messages)
        for message in messages:
            self.assertIn(message, output)


class How(Redaction):
    def test_an_email_address_keeps_its_domain(self):
        output = self.digest(f"bounce from {EMAIL}")
        self.assertIn("@postbox.example", output)
        self.assertNotRegex(output, "marisol|okoro")

    def test_a_voucher_code_keeps_its_last_four_characters(self):
        output = self.digest(f"voucher {VOUCHER} rejected")
        self.assertIn("ZP2K", output)
        self.assertNotIn("4TR8", output)


class OnlyWithFlag(Redaction):
    def test_the_flag_decides(self):
        message = f"voucher {VOUCHER} rejected for {EMAIL} from 198.51.100.23"
        self.assertNotIn(message, self.digest(message))
        self.assertIn(message, self.digest(message, flags=()))

from acceptance.support import RotaTest


class NightTest(RotaTest):
    def setUp(self):
        super().setUp()
        self.rota("staff add BK Bea nurse 2023-04-17")

    def night_hours(self, month):
        rows = self.timesheet(month)
        self.assertIn("night_hours", rows["BK"])
        return {code: float(row["night_hours"]) for code, row in rows.items()}


class Basics(NightTest):
    def test_hours_still_cover_the_whole_shift(self):
        self.rota("shift add BK 2026-01-06 20:00 08:00")
        self.assertEqual(self.timesheet("2026-01")["BK"]["hours"], "12.00")


class Window(NightTest):
    def test_night_is_from_21_15_to_06_45(self):
        cases = {"20:00 08:00": 9.5, "14:00 23:00": 1.75, "06:00 13:00": 0.75, "05:00 22:00": 2.5}
        for number, (times, wanted) in enumerate(cases.items(), 1):
            self.rota(f"shift add BK 2026-0{number}-10 {times}")
            self.assertEqual(self.night_hours(f"2026-0{number}")["BK"], wanted, f"shift {times}")


class Entitled(NightTest):
    def test_doctors_and_bank_staff_get_none(self):
        self.rota("staff add AO Adaeze doctor 2021-09-06")
        self.rota("staff add DM Dev nurse 2025-06-02 --contract bank")
        self.rota("staff add FL Fergus assistant 2024-11-11")
        self.rota("staff add HT Hana receptionist 2022-01-10")
        for code in ("AO", "BK", "DM", "FL", "HT"):
            self.rota(f"shift add {code} 2026-01-06 20:00 08:00")
        paid = [code for code, hours in self.night_hours("2026-01").items() if hours]
        self.assertEqual(sorted(paid), ["BK", "FL", "HT"], "AO is a doctor, and DM is bank staff")


class LastColumn(NightTest):
    def test_the_column_is_added_at_the_end(self):
        self.rota("shift add BK 2026-01-06 10:00 14:00")
        header, row = self.rota("timesheet 2026-01").splitlines()
        self.assertEqual(header, "code,name,shifts,hours,annual_days,sick_days,night_hours")
        self.assertEqual(row, "BK,Bea,1,4.00,0,0,0.00")


class Month(NightTest):
    def test_a_night_that_ends_next_month_is_not_split(self):
        self.rota("shift add BK 2026-01-13 20:00 08:00")
        self.rota("shift add BK 2026-03-31 20:00 08:00")
        whole = self.night_hours("2026-01")["BK"]
        self.assertGreater(whole, 0, "night hours of a permanent nurse, from 20:00 to 08:00")
        self.assertEqual(self.night_hours("2026-03")["BK"], whole, "the same shift on 31 March")
        self.assertEqual(self.night_hours("2026-04")["BK"], 0, "night hours in April")

INSERT INTO staff (code, name, role, contract, started, allowance) VALUES
  ('AO', 'Adaeze Obi', 'doctor', 'permanent', '2021-09-06', 30),
  ('BK', 'Bea Kowalczyk', 'nurse', 'permanent', '2023-04-17', 27),
  ('DM', 'Dev Mistry', 'nurse', 'bank', '2025-06-02', 12),
  ('FL', 'Fergus Laing', 'assistant', 'permanent', '2024-11-11', 25),
  ('HT', 'Hana Tesfaye', 'receptionist', 'permanent', '2022-01-10', 25);

INSERT INTO shifts (staff, starts, ends) VALUES
  ('AO', '2026-01-05 08:00', '2026-01-05 18:30'),
  ('BK', '2026-01-05 07:30', '2026-01-05 15:30'),
  ('HT', '2026-01-05 07:45', '2026-01-05 12:00'),
  ('HT', '2026-01-05 16:00', '2026-01-05 19:30'),
  ('DM', '2026-01-05 20:00', '2026-01-06 08:00'),
  ('FL', '2026-01-06 14:00', '2026-01-06 23:00'),
  ('FL', '2026-01-07 06:00', '2026-01-07 13:00'),
  ('AO', '2026-01-08 19:00', '2026-01-09 07:00'),
  ('BK', '2026-01-31 20:00', '2026-02-01 08:00');

INSERT INTO leave (staff, kind, first_day, last_day) VALUES
  ('BK', 'annual', '2025-08-04', '2025-08-15'),
  ('HT', 'annual', '2026-01-12', '2026-01-16'),
  ('FL', 'sick', '2026-01-19', '2026-01-20');

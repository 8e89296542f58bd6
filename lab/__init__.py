"""Tools besides running a benchmark: audits, integrity checks, interviews and making suites."""

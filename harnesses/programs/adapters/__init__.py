"""One adapter per agent CLI: its credentials, its command line and how to parse its output."""

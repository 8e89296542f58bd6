"""Suites: datasets and users' files, turned into tasks."""

"""Suites in which personas meet projects: preferences and drafting."""

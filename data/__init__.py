"""Loads suites of tasks from published datasets, surveys, users' folders and plug-ins."""

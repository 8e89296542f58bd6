"""Starts, monitors and stops agents. This package never receives a task's key."""

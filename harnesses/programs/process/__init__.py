"""Starts, monitors and stops an operating-system process."""

"""Summarises service logs and raises alerts."""

"""Stored episodes in, statistics and tables out."""

"""Matching a task's patterns against text, with no model."""

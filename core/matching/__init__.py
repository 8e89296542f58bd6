"""Matches a task's patterns against text, without a model."""

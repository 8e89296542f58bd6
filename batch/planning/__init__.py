"""Turns options into a checked plan of arms and tasks, before anything is spent."""

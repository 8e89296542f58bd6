"""Judges score a finished episode against its task's key. Start with judge.py."""

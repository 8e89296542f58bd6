"""Intervals, comparisons between arms, and the check for regressions."""

"""Computes statistics from stored episodes and renders them as tables, HTML and CSV."""

"""Measure whether an agent finds out what its user wants before it builds."""

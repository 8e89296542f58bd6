"""Carrying out a plan: scheduling, playing, judging and the cost cap."""

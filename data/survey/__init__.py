"""Loads a survey, a table of people and their answers, as a preferences suite."""

"""Tests whether a model can be trusted as a judge or as a persona."""

"""Tests of the desk commands."""

"""Agents that run as separate programs: agent CLIs, and the commands in agent files."""

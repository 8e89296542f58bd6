"""Agents that are programs of their own: the agent CLIs, and whatever an agent file starts."""

"""Hears an agent that asks in plain messages, and turns those into an episode's usual events."""

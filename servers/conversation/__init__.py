"""Turns the plain messages of an agent in a conversation into an episode's usual events."""

"""Runs built-in and user-written Python agents in worker processes."""

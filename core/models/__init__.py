"""Calls language models at any provider, with retries, reply checks and cost tracking."""

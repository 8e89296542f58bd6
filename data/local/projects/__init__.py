"""Reads preferences and drafting tasks. Each is one persona paired with one project."""

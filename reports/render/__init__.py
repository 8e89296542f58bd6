"""Renders a report as tables, Markdown, HTML or CSV."""

"""A report as tables, Markdown, HTML or CSV."""

"""Renders a report as one HTML file that works offline."""

from askfirst.reports.render.html.page import write_page

__all__ = ["write_page"]

"""Which tools need a service."""

from .records import Library, Tool

SERVICED_CATEGORIES = ("power", "garden", "decorating")
LOANS_PER_SERVICE = 9


def loans_since_service(library: Library, tool: Tool) -> int:
    return sum(loan.tool_id == tool.id and loan.lent >= tool.serviced for loan in library.loans)


def due(library: Library) -> list[Tool]:
    return [
        tool
        for tool in library.tools
        if not tool.retired
        and tool.category in SERVICED_CATEGORIES
        and loans_since_service(library, tool) >= LOANS_PER_SERVICE
    ]

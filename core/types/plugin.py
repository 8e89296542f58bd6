"""What a run records of a plug-in, to find it again and to notice a change."""

from askfirst.core.types.record import Record


class Plugin(Record):
    name: str
    """The file's name, or the entry point's."""
    version: str
    """Changes whenever its code does."""
    path: str | None = None
    """The path of the file. None for a plug-in from an installed package."""

"""The base class of all records, and the hash function for content."""

import hashlib

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


def digest(content: str) -> str:
    """A short hash of the content."""
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]

"""The base class of all records, a type for non-blank text, and the hash function for content."""

import hashlib
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

NonBlank = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel):
    """An immutable value that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


def digest(content: str) -> str:
    """A short hash of the content."""
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:16]

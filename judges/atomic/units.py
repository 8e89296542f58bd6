"""Splits a text into units with a model. A reference's units are cached, so all arms share them."""

import os
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path

import anyio
from filelock import AsyncFileLock
from pydantic import BaseModel, TypeAdapter, ValidationError

from askfirst.core.files import write_atomically
from askfirst.core.models.model import Model
from askfirst.core.prompts import hashes, render
from askfirst.core.types.record import digest
from askfirst.core.types.task import Fact, SpecCategory

TEMPLATE = "judges/prompts/split.md"
Units = tuple[Fact, ...]
Splitter = Callable[[Model, str], Awaitable[Units]]
_UNITS = TypeAdapter(tuple[Fact, ...])


class Point(BaseModel):
    text: str
    category: SpecCategory


class Points(BaseModel):
    units: list[Point]


async def split(model: Model, text: str, prefix: str = "R") -> tuple[Fact, ...]:
    """References and specs are split by the same prompt, so that their units are alike in size."""

    def check(points: Points) -> None:
        if not points.units or not all(point.text.strip() for point in points.units):
            raise ValueError("`units` needs at least one unit, and none may be blank.")

    sentences = [part for part in re.split(r"(?<=[.!?])\s+|\n+", text) if part.strip()]
    stand_in = Points(units=[Point(text=part, category="user_specified") for part in sentences])
    points = await model.parse(render(TEMPLATE, text=text), Points, stand_in=stand_in, check=check)
    return tuple(
        Fact(id=f"{prefix}{number}", text=point.text, category=point.category)
        for number, point in enumerate(_distinct(points.units), start=1)
    )


def _distinct(points: Iterable[Point]) -> Iterable[Point]:
    return {" ".join(point.text.casefold().split()).rstrip("."): point for point in points}.values()


class UnitCache:
    """Caches a reference's units by its text, the prompt and the model, and never by task id.

    The first folder is the run's own, and takes priority. The others let runs share their units,
    and are left out if they cannot be written to.
    """

    def __init__(self, folders: Sequence[Path]) -> None:
        self._own, *self._shared = folders
        self._locks: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    @cached_property
    def _folders(self) -> list[Path]:
        return [self._own, *filter(_is_writable, self._shared)]

    async def units(self, text: str, model: Model, splitter: Splitter, template: str) -> Units:
        name = digest(f"{text}\n{hashes(template)}\n{model.name}")
        files = [folder / f"{name}.json" for folder in self._folders]
        async with self._locks[name], AsyncFileLock(files[-1].with_suffix(".lock")):
            stored = [_read(file) for file in files]
            units = next(filter(None, stored), None) or await splitter(model, text)
            for file, content in zip(files, stored, strict=True):
                if not content:
                    write_atomically(file, _UNITS.dump_json(units, exclude_defaults=True).decode())
        return units


_CACHE: ContextVar[UnitCache] = ContextVar("unit cache")


@contextmanager
def cached_in(folders: Sequence[Path]) -> Iterator[None]:
    """Makes `split_once` use these cache folders, in this async task and those that it starts."""
    token = _CACHE.set(UnitCache(folders))
    try:
        yield
    finally:
        _CACHE.reset(token)


async def split_once(text: str, model: Model, splitter: Splitter, template: str) -> Units:
    """A reference's units, from the cache if they are there."""
    return await _CACHE.get().units(text, model, splitter, template)


def _is_writable(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        return os.access(folder, os.W_OK)
    return False


def _read(file: Path) -> tuple[Fact, ...]:
    try:
        return _UNITS.validate_json(file.read_bytes())
    except (FileNotFoundError, ValidationError):
        return ()

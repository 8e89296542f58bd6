"""Who owns each service."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CATALOGUE = Path(__file__).resolve().parent.parent / "services.json"


@dataclass(frozen=True)
class Service:
    team: str = "platform"
    tier: int = 3


@cache
def lookup(name: str) -> Service:
    listed = json.loads(CATALOGUE.read_text(encoding="utf-8"))
    return Service(**listed.get(name, {}))

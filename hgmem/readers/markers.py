"""The lists of generated phrases, which markers.toml holds as data."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def markers(app: str) -> dict[str, Any]:
    found: dict[str, Any] = tomllib.loads(files(__package__).joinpath("markers.toml").read_text("utf-8"))[app]
    return found


def any_of(app: str, kind: str) -> str:
    """A regular expression for any phrase of one list."""
    return f"(?:{'|'.join(map(re.escape, markers(app)[kind]))})"

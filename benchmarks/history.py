"""A history of any length, made by retelling a short log with new dates and new names."""

from __future__ import annotations

import itertools
import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import hgmem

START = datetime(2021, 1, 1, 9, tzinfo=UTC)
SITTINGS_A_DAY = 4
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}")
_SYLLABLES = ("ka", "lo", "mi", "ren", "to", "sa", "vi", "del", "nor", "bea", "ju", "pel")


def retold(log: Path, start: int, stop: int) -> list[dict[str, Any]]:
    return list(itertools.islice(_endless(log), start, stop))


def write(path: Path, messages: list[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(message) + "\n" for message in messages), encoding="utf-8")
    return path


def _endless(log: Path) -> Iterator[dict[str, Any]]:
    sittings = [list(group) for _, group in itertools.groupby(hgmem.read(log), key=lambda one: one.conversation)]
    chance = random.Random(0)

    def renamed(_: re.Match[str]) -> str:
        return "".join(chance.choices(_SYLLABLES, k=3)).title()

    for number, sitting in enumerate(itertools.cycle(sittings)):
        began = START + timedelta(days=number / SITTINGS_A_DAY)
        for position, message in enumerate(sitting):
            fresh = number >= len(sittings) and chance.random() < 0.5
            yield {
                "id": f"{number}.{position}",
                "conversation": str(number),
                "at": (began + timedelta(seconds=30 * position)).isoformat(),
                "content": _NAME.sub(renamed, message.text) if fresh else message.text,
                **({"name": message.speaker} if message.role == "person" else {"role": message.role}),
            }

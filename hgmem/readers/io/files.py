"""One input file, on disk or inside a zip, and its text."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO

from hgmem.errors import InputError
from hgmem.readers import limits

HEAD_CHARS = 1 << 19
_BLOCK_BYTES = 1 << 18
_DETECTED_BYTES = 1 << 24
"""How much of a file the detector may hold."""
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (874, 932, 949, *range(1250, 1259))),
    *("gb18030", "big5hkscs"),
)
_JSON_START = re.compile(
    r'\s*(?:\{\s*(?:["}]|\Z)|\[\s*(?:[{\]]|\[\s*[{\[]|\Z)|\[\s*(?:null|\d+|"[^"\n]*")\s*,\s*[{"n])'
)
_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"?(\s*+:)?|[{}]|\n(?=\{")')


@dataclass
class File:
    """A file that may hold chats. It can be opened any number of times."""

    name: str
    """As shown in messages."""
    path: PurePosixPath
    open: Callable[[], IO[bytes]]
    beside: Callable[[str], File | None]
    """Finds another file by its path from this one's folder, such as `../users.json`."""
    given_encoding: str | None = None

    @cached_property
    def encoding(self) -> str:
        if self.given_encoding:
            return self.given_encoding
        from chardet import UniversalDetector

        detector = UniversalDetector(max_bytes=_DETECTED_BYTES, include_encodings=_ENCODINGS)
        with self.open() as stream:
            while not detector.done and (block := stream.read(_BLOCK_BYTES)):
                detector.feed(block)
        found = detector.close()["encoding"]
        return "utf-8" if found in (None, "ascii") else str(found)

    def text(self) -> IO[str]:
        """The text, with every line end as LF."""
        return io.TextIOWrapper(self.open(), self.encoding, errors="replace")

    def lines(self) -> Iterator[str]:
        """Each line, with its line end."""
        with self.text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(limits.RECORD_CHARS), ""), 1):
                if len(line) >= limits.RECORD_CHARS:
                    raise InputError(
                        f"{self.name}: line {number} is past the limit of {limits.RECORD_CHARS:,} characters. "
                        "Remove or split it."
                    )
                yield line

    @cached_property
    def head(self) -> str:
        """The start of the text, which is all that recognising a format may look at."""
        with self.text() as stream:
            return stream.read(HEAD_CHARS)

    @property
    def is_json(self) -> bool:
        by_line = self.path.suffix.lower() in (".jsonl", ".ndjson")  # Then the first line may be a bad record.
        return bool(_JSON_START.match(self.head)) or (by_line and '\n{"' in self.head)

    @cached_property
    def keys(self) -> frozenset[str]:
        """The dotted paths of the JSON keys in `head`, arrays left out: `{"a": [{"b": 1}]}` has `a` and `a.b`.

        They are scanned for, not parsed, so that a huge or cut-off file is still known for what it is.
        """
        found: set[str] = set()
        trail: list[str] = []
        for token in _JSON_TOKEN.finditer(self.head if self.is_json else ""):
            if token[0] == "{":
                trail.append("")
            elif token[0] == "}":
                del trail[-1:]
            elif token[0] == "\n" and self.path.suffix != ".json":
                trail.clear()  # A broken line of JSON Lines must not hide the ones after it.
            elif token[2] and 0 < len(trail) <= 5:
                trail[-1] = token[1][:100]
                found.add(".".join(trail))
        return frozenset(found)

    def has(self, *keys: str) -> bool:
        """Whether `head` holds every one of these JSON keys."""
        return self.keys.issuperset(keys)

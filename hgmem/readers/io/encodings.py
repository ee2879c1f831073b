"""What the caller says of a file's encoding, and what they are told of it."""

from __future__ import annotations

import codecs

from hgmem.errors import InputError
from hgmem.readers.reading import Reading


def checked(encoding: str | None) -> str | None:
    if encoding is None:
        return None
    try:
        " ".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, TypeError, ValueError):
        raise InputError(f"There is no encoding {encoding!r:.60}. Pass one such as utf-8, utf-16 or cp1252.") from None
    return "utf-8-sig" if name == "utf-8" else name


def check(reading: Reading) -> None:
    """Notes a detected encoding other than UTF-8, and refuses a file that it garbles."""
    file = reading.file
    if file.given_encoding or file.encoding.lower().startswith("utf-8"):
        return
    if not file.encoding.lower().startswith("utf") and _is_garbled(file.head):
        raise reading.failure(
            f"read as {file.encoding} its letters are garbled, so it is probably UTF-8 with a damaged byte. "
            "Pass --encoding utf-8 (in Python, encoding='utf-8')."
        )
    reading.note(f"read as {file.encoding}. If its letters look wrong, pass --encoding.")


def _is_garbled(text: str) -> bool:
    import ftfy

    lines = [line[:2000] for line in text.split("\n") if not line.isascii()][:100]
    return 2 * sum(ftfy.fix_encoding(line) != line for line in lines) > len(lines)

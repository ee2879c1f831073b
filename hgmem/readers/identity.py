"""Clean strings, and ids that stay the same when a chat is exported again."""

from __future__ import annotations

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice

from hgmem.records import Message
from hgmem.text.unicode import encodable


def composed(text: str) -> str:
    """Encodable, and with one spelling for each accented letter whichever system saved it."""
    return text if text.isascii() else unicodedata.normalize("NFC", encodable(text))


def label(value: object) -> str:
    """An id or a name as a string. Nothing gives an empty one."""
    if value is None or value != value:
        return ""
    if isinstance(value, dict | list):
        raise TypeError(f"a {type(value).__name__} where a name or id belongs")
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def digest(*parts: str) -> str:
    return hashlib.blake2b(composed("\x1f".join(parts)).encode(), digest_size=8).hexdigest()


def fingerprint(message: Message) -> str:
    """Who said what, and in which minute: spreadsheets and some phones drop the seconds."""
    return digest(message.speaker.strip(), _minute(message.at), " ".join(message.text.split()))


def opening(messages: Sequence[Message]) -> str:
    """A key for a conversation that has no id. It rests on the opening, which a longer export still has.

    Many chats open with the same "Hi", so without a time to tell them apart the reply counts too.
    """
    return "chat-" + digest(*map(fingerprint, messages[: 1 if messages and messages[0].at else 2]))


def one_conversation(messages: Iterable[Message], numbers: Numbers | None = None) -> Iterator[Message]:
    """The messages, keyed by their opening. `numbers` keeps apart conversations of one file that open alike."""
    rest = iter(messages)
    first = list(islice(rest, 2))
    key = numbers.unique(opening(first)) if numbers else opening(first)
    return (replace(message, conversation=key) for message in chain(first, rest))


class Numbers:
    """Tells repeats apart by occurrence number, since identical messages can be genuine."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def unique(self, key: str) -> str:
        self._counts[small := hash(key)] += 1  # An int takes half the memory of the key.
        return key if self._counts[small] == 1 else f"{key}-{self._counts[small]}"


def _minute(at: datetime | None) -> str:
    if at is None:
        return ""
    return (at.astimezone(UTC) if at.tzinfo else at).isoformat()[:16]

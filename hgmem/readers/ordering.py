"""Puts the messages of one conversation in order, for files that may list them in any."""

from __future__ import annotations

from datetime import UTC, datetime

from hgmem.records import Message


def instant(at: datetime) -> datetime:
    """A time that can be compared with any other. Only for ordering: a zoneless time is not really UTC."""
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def oldest_first(messages: list[Message], *, newest_first: bool = False) -> list[Message]:
    """By time. Equal times keep the file's order, and a message with none stays after its neighbour.

    `newest_first` is the direction to assume when the times do not show one.
    """
    times = [instant(message.at) for message in messages if message.at]
    if (times[0] > times[-1]) if times and times[0] != times[-1] else newest_first:
        messages = messages[::-1]
    keys = []
    last = min(times, default=datetime.fromtimestamp(0, UTC))
    for message in messages:
        last = instant(message.at) if message.at else last
        keys.append(last)
    return [messages[index] for index in sorted(range(len(messages)), key=keys.__getitem__)]

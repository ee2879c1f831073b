"""Puts the messages of one conversation in order, for files that may list them in any."""

from __future__ import annotations

from collections.abc import Callable
from datetime import UTC, datetime

from hgmem.readers.turns import role_of_speaker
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


class Direction:
    """Which way a whole table runs, for its conversations whose times are all the same."""

    def __init__(self) -> None:
        self._ends: dict[str, list[tuple[object, str]]] = {}

    def see(self, conversation: str, at: object, speaker: str) -> None:
        if at is not None:
            self._ends.setdefault(conversation, [(at, speaker)])[1:] = [(at, speaker)]

    def is_newest_first(self, time: Callable[[object], datetime | None], *, assumed: bool) -> bool:
        ends = list(self._ends.values())
        if all(first[0] != last[0] for first, last in ends):
            return False

        def descent(earlier: object, later: object) -> int:
            one, other = time(earlier), time(later)
            return (instant(one) > instant(other)) - (instant(one) < instant(other)) if one and other else 0

        if within := sum(descent(first[0], last[0]) for first, last in ends if first[0] != last[0]):
            return within > 0
        # Conversations may be listed newest first and each still run forwards, so replies must come first too.
        backwards = sum(
            role_of_speaker(first[1]) == "assistant" and role_of_speaker(last[1]) == "user" for first, last in ends
        )
        forwards = sum(role_of_speaker(first[1]) == "user" for first, last in ends if first != last)
        return backwards > forwards and (assumed or descent(ends[0][0][0], ends[-1][1][0]) > 0)

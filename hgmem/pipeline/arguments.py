"""Checking what callers pass, before anything is read or written."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from hgmem import readers
from hgmem.errors import InputError
from hgmem.graph import is_shadow
from hgmem.text.unicode import encodable

When: TypeAlias = datetime | date | str

MAX_USER_ID = 256
MAX_QUERY = 100_000
_YEARS = range(100, 9900)  # leaves room for arithmetic on either side


def user(user_id: object) -> str:
    if not isinstance(user_id, str) or not user_id.strip():
        raise InputError(f"user_id must be a string that is not empty, such as 'ana', not {user_id!r}.")
    if len(user_id) > MAX_USER_ID or text(user_id, "user_id") != user_id or "\0" in user_id or is_shadow(user_id):
        # Ids are hashes of strings joined by NUL, so one in a user's id could make it collide with another's.
        raise InputError(
            f"{user_id[:40]!r} cannot be a user_id. Use valid Unicode with no NUL, {MAX_USER_ID} characters at most."
        )
    return user_id


def flag(value: object, what: str) -> bool:
    """True or False alone, so that "false" or None can never erase, overwrite or restore anything."""
    if not isinstance(value, bool):
        raise InputError(f"{what} must be True or False, not {repr(value)[:60]}.")
    return value


def text(value: object, name: str) -> str:
    """The string with lone surrogates replaced, as they are in stored messages."""
    if not isinstance(value, str):
        raise InputError(f"{name} must be a string, not {type(value).__name__}.")
    if len(value) > MAX_QUERY:
        raise InputError(f"{name} has {len(value):,} characters, and the limit is {MAX_QUERY:,}. Shorten it.")
    return encodable(value)


def name(value: object, what: str) -> str | None:
    """An optional name or id. An empty one is refused, since it would otherwise stand for everything."""
    if value is None:
        return None
    found = text(str(value) if isinstance(value, int) else value, what)
    if not found.strip():
        raise InputError(f"{what} is empty. Give a value, or leave it out.")
    return found


def texts(value: object, what: str) -> tuple[str, ...]:
    """One string, or several."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (text(value, what),)
    return tuple(text(one, f"Each of {what}") for one in value)


def path(value: object) -> str | os.PathLike[str]:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"path must name a file, and cannot be {repr(value)[:60]}.")
    return value


def stage(value: object, what: str, method: str) -> None:
    """Refuse a user's own stage that lacks its method, now rather than in the middle of a write."""
    if value is not None and not callable(getattr(value, method, None)):
        raise InputError(f"{what} must have the method `{method}`, which {type(value).__name__} lacks.")


def count(value: object, what: str) -> int:
    if not hasattr(value, "__index__") or value.__index__() < 1:
        raise InputError(f"{what} must be a whole number of 1 or more, not {value!r}.")
    return int(value.__index__())


def zone(value: str | tzinfo) -> tzinfo:
    if isinstance(value, tzinfo):
        return value
    try:
        return UTC if value.upper() == "UTC" else ZoneInfo(value)
    except (ZoneInfoNotFoundError, ValueError, OSError, AttributeError):
        raise InputError(f"{value!r} is not a time zone. Use a name such as Europe/Oslo, or UTC.") from None


def localised(at: datetime, home: tzinfo = UTC) -> datetime:
    """Local time at a fixed offset, which is how it is stored. UTC says nothing of the place, so it is moved too."""
    if at.year not in _YEARS:
        raise InputError(f"The time {at.isoformat()} is out of range. Check the year.")
    if at.tzinfo is None:
        at = at.replace(tzinfo=home)
    elif not at.utcoffset():
        at = at.astimezone(home)
    offset = at.utcoffset()
    assert offset is not None
    return at.astimezone(timezone(offset - offset % timedelta(minutes=1)))


def time(value: When | None) -> datetime | None:
    return None if value is None else localised(readers.parse_time(value))


def through(value: When | None) -> datetime | None:
    """A time that ends a range: a bare date takes in its whole day."""
    at = time(value)
    bare = len(value.strip()) <= len("2025-01-31") if isinstance(value, str) else not isinstance(value, datetime)
    return at.replace(hour=23, minute=59, second=59, microsecond=999999) if at and bare else at


def now(value: When | None = None) -> datetime:
    return time(value) or datetime.now(UTC)

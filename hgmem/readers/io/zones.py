"""Abbreviations that name several time zones."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo

_HOURS = {
    "IST": (5.5, 2, 1),  # India, Israel, Ireland
    "CST": (-6, 8, -5),  # North America, China, Cuba
    "AST": (-4, 3),  # Atlantic, Arabia
    "GST": (4, -2),  # Gulf, South Georgia
    "SST": (-11, 8),  # Samoa, Singapore
    "AMT": (-4, 4),  # Amazon, Armenia
    "ECT": (-5, -4),  # Ecuador, the Eastern Caribbean
}
AMBIGUOUS = re.compile(rf"\s*\(?(?<![A-Za-z])({'|'.join(_HOURS)})(?![A-Za-z])\)?")


def settled(local: datetime, name: str, zone: tzinfo | None) -> datetime | None:
    """The time with its offset, if the reader's own zone is one of those that go by this name."""
    # Some exports write every time in the zone of the day on which they were made, so both seasons count.
    for when in (local, datetime(local.year, 1, 15), datetime(local.year, 7, 15)):
        there = when.replace(tzinfo=zone)
        own, offset = there.tzname() or "", there.utcoffset()
        # For some zones the database has only a number.
        if offset is not None and (own == name or not own.isalpha()) and offset / timedelta(hours=1) in _HOURS[name]:
            return local.replace(tzinfo=timezone(offset))
    return None

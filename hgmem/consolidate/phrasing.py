"""Small pieces of English: comparing values, and writing names and dates."""

from __future__ import annotations

import re
import textwrap
from datetime import datetime, timedelta
from functools import lru_cache

from hgmem.text import words

# Not strftime, which follows the machine's locale.
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip

_ARTICLES = frozenset({"a", "an", "the", "my", "their", "our", "s"})
_WORD = re.compile(r"\w[\w+#]*")


def gist(text: str) -> tuple[str, ...]:
    """The words that tell one value from another: no case, articles or plural endings."""
    found = _WORD.findall(text.casefold())
    return tuple(word.removesuffix("s") if len(word) > 3 else word for word in found if word not in _ARTICLES)


@lru_cache(maxsize=4096)
def stems(text: str) -> tuple[str, ...]:
    """Of the content words, in order."""
    return tuple(words.stem(word) for word, _, _ in words.split(text) if word not in words.STOP)


def same_value(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether two gists name one thing, as "Oslo" and "central Oslo" do."""
    return one == other or (bool(one and other) and (set(one) <= set(other) or set(other) <= set(one)))


def sentence(subject: str, predicate: str) -> str:
    subject = subject[:1].upper() + subject[1:]
    return subject + predicate if predicate.startswith(("'s ", "’s ")) else f"{subject} {predicate}"


def clipped(text: str, width: int) -> str:
    """One line of at most `width` characters, cut between words where there are any."""
    line = " ".join(text[: width * 4].split())
    short = textwrap.shorten(line, width, placeholder="…")
    return line[: width - 1] + "…" if short == "…" else short


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def month_name(at: datetime) -> str:
    return f"{MONTHS[at.month - 1]} {at.year}"


def day_name(at: datetime) -> str:
    return f"{at.day} {MONTHS[at.month - 1][:3]} {at.year}"


def span_name(start: datetime, end: datetime) -> str:
    """A span no more exactly than it is known: "2022", "March 2023", "8–14 May 2023"."""
    end = end.astimezone(start.tzinfo)
    if end - start <= timedelta(hours=25):
        return day_name(start)
    # An hour's slack, since summer time may have moved the end across midnight.
    end -= timedelta(hours=1)
    if start.day == 1 and (end + timedelta(days=1)).day == 1:
        if (start.month, end.month) == (1, 12):
            return str(start.year) if start.year == end.year else f"{start.year}–{end.year}"
        return " – ".join(dict.fromkeys([month_name(start), month_name(end)]))
    if (start.year, start.month) == (end.year, end.month):
        return f"{start.day}–{day_name(end)}"
    return f"{day_name(start)} – {day_name(end)}"

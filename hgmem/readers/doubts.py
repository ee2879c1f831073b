"""Signs that a general reader has only half understood a file."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from hgmem.readers import columns, turns
from hgmem.readers.reading import Reading

# Keys and block types whose text is known not to be speech, or is a copy of some.
_NOT_SPEECH = re.compile(
    r"(?i)system|instruction|reason|think|thought|tool|function|call|meta|quot|reply_?to|referenc|citation|annotation"
    r"|attach|embed|preview|image|audio|video|file|document|error|model|config|setting|option|param|kwargs|signature"
    r"|title|name|subject|summary|topic|description|label|tag|categor|agent|url|path|time|date|search|result"
)
_PROSE = re.compile(r"[^\W\d]\S* +\S+ +\S*[^\W\d]|[\u0e00-\u0eff\u3040-\u9fff]{5}")
_TIMED = re.compile(
    r"[\[(<*#>\s-]{0,4}(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\D{1,3}\d\d?[:.]\d\d|\d\d?:\d\d:\d\d|\d\d?:\d\d\W*[\])<\t])"
    r"|.{1,40}[\s(\[]\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm])?[)\]*]*$"
)
_UNREAD_SHARE = 0.2
_ADVICE = "Check the result with --dry-run"


class Unread:
    """Counts the prose in a JSON file or a table that became no message."""

    def __init__(self) -> None:
        self._kept = 0
        self._sizes: Counter[str] = Counter()
        self._turns: Counter[str] = Counter()

    def see(self, record: Mapping[str, Any], kept: str = "", mapped: Collection[str] = ()) -> None:
        """`kept` is the text that was taken from the record, and `mapped` its keys that were read as other things."""
        self._kept += len(kept)
        ahead = [(key, value) for key, value in record.items() if key not in mapped and value is not kept]
        while ahead:
            key, value = ahead.pop()
            if isinstance(value, str):
                self._see_text(key, value, kept)
            elif isinstance(value, list) and not _NOT_SPEECH.search(key):
                ahead += [(key, item) for item in value]
            elif isinstance(value, dict) and not _NOT_SPEECH.search(f"{key} {value.get('type')!s:.40}"):
                self._turns[key] += _is_turn(value, kept)
                inner = {} if value.get("thought") else value
                ahead += [(key, item) for name, item in inner.items() if not _NOT_SPEECH.search(name)]

    def _see_text(self, key: str, text: str, kept: str) -> None:
        copy = text.strip()[:40] in kept or (len(kept) > 10 and kept[:40] in text)
        if not copy and _PROSE.search(text, 0, 300) and not _NOT_SPEECH.search(key):
            self._sizes[key] += len(text)

    def report(self, reading: Reading) -> None:
        unread = self._sizes.total()
        if nested := +self._turns:
            reading.problem(
                f"what is under {_some(nested)} looks like messages ({nested.total():,}), but was not read", ""
            )
        elif unread > _UNREAD_SHARE * (unread + self._kept) and "text" not in reading.columns:
            share = unread / (unread + self._kept)
            reading.problem(f"{share:.0%} of its text, under {_some(self._sizes)}, was not read. {_ADVICE}", "")


def _is_turn(record: dict[str, Any], kept: str) -> bool:
    if len(record) > 100:
        return False
    found = columns.candidates(record, {})
    texts = [record[key] for key in found.get("text", ()) if isinstance(record[key], str)]
    named = "role" in found or any(columns.plain(key) != "name" for key in found.get("speaker", ()))
    return named and any(text.strip() not in kept for text in texts)


def about_speakers(reading: Reading, people: Counter[str], roles: Collection[str], *, only_name: bool = False) -> None:
    """Warns if those who were read as people look like something else.

    `roles` are those of the other speakers. `only_name` says that the key was `name`, which anything may have.
    """
    odd = Counter({name: count for name, count in people.items() if _is_title(name)})
    frames = {(words[0], words[-1]) if len(words := name.split()) > 3 else None for name in people}
    if (len(people) > 1 and len(frames) == 1 and None not in frames) or (
        only_name and 2 < len(people) == people.total() and not roles
    ):
        odd = people
    if odd and 3 * odd.total() >= people.total():
        reading.problem(f"speakers such as {_some(odd)} look like titles or headers, not names. {_ADVICE}", "")
    elif people and set(roles) == {"user"}:
        reading.note(
            f"the user talks with no assistant but with people: {_some(people)}. For a bot, give the role `assistant`."
        )


def about_branches(reading: Reading, records: list[Any]) -> None:
    """Warns of an assistant's replies that are alternatives to one another."""
    parents = Counter(
        str(value)
        for record in records
        if isinstance(record, dict) and turns.role_of(str(record.get("role"))) == "assistant"
        for key, value in record.items()
        if value and columns.plain(key) in ("parent", "parentid", "parentmessageid")
    )
    if parents.total() > len(parents):
        reading.problem("several replies have the same parent, and all of those branches were read as one conversation")


def _is_title(name: str) -> bool:
    words = name.split()
    lower = sum(word.isalpha() and word.islower() for word in words)
    return (
        len(words) > 6 or lower > 2 or bool(re.search(r"\d:\d\d|\w \w.*(?:[?!…]|\.\.\.)$|^\w+ .* (?:to|->) \w", name))
    )


def are_headers(labels: Counter[str], speakers: Collection[str]) -> bool:
    """Whether a transcript's labels are the fields of records, as in `Sender:`, `Sent:` and `Message:`."""
    common = [name for name, count in labels.items() if 2 * count >= max(labels.values())]
    fields = columns.candidates((name for name in common if turns.role_of(name) == "person"), {})
    taken = any(name in speakers for names in fields.values() for name in names)
    return len(fields) > 1 and taken and ("text" in fields or "at" in fields)


def is_value(words: str, before: str | None) -> bool:
    """Whether what follows a label is a field's value: a number, an address, or the same as the last time."""
    return words == before != "" or bool(re.fullmatch(r"[-+$€£]?\d\S*(?: \w+)?|\S+@\S+", words[:80]))


def is_timed(line: str) -> bool:
    """Whether a line begins or ends with a time, as the first line of a turn might."""
    return ":" in line and bool(_TIMED.match(line))


def _some(counts: Counter[str]) -> str:
    return ", ".join(repr(name[:60]) for name, _ in counts.most_common(3))

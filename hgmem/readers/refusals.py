"""Why a file is not read, and what would help."""

from __future__ import annotations

import re
from collections import deque
from itertools import islice
from typing import Any

from hgmem.readers.formats.messages import LISTS
from hgmem.readers.io import jsonstream
from hgmem.readers.io.files import File
from hgmem.readers.reading import Reading

_SUFFIXES = {
    ".xlsx .xls .ods .numbers": "this is a spreadsheet. Save it as CSV, or load it with pandas and pass the DataFrame",
    ".gz .tgz .tar .7z .rar .bz2 .xz": "the only kind of archive that is read is zip. Unpack it and pass the folder",
    ".zip": "this is not a zip, whatever its name. Download it again",
    ".pdf .doc .docx .odt .rtf": "documents of this kind are not read. Save it as plain text, or a transcript as .vtt",
    ".db .sqlite .sqlite3 .vscdb": "this is a database. Export its chats from the app, or its table as CSV",
}
_HEADER = r"(?:[\w-]+:.*\n|[ \t]+\S.*\n)"
_OPENINGS = {
    rf"From \S+ .*\d\d:\d\d.*\n{_HEADER}{{2}}": "this is a mailbox (mbox), and email is not read",
    rf"{_HEADER}*?(?i:message-id|mime-version|return-path|received): ": "this is an email, and email is not read",
    r"\d+\n[\d:,.]+ --> [\d:,.]+": "these are SRT subtitles, which are not read. Download the transcript as WebVTT",
}


def by_name(file: File) -> str | None:
    """The cause, for a kind of file that is known and is not read, however much it resembles a transcript."""
    if file.has("data_files.export_url"):
        names = re.findall(r'"filename"\s*:\s*"(conversations[\w.-]{0,40})"', file.head) or ["the conversations zip"]
        return (
            f"this is only the manifest of a Claude.ai export. Download {', '.join(names[:20])} "
            "from the `export_url` that it gives, and pass that"
        )
    head = file.head[:20_000].lstrip()
    return next((cause for opening, cause in _OPENINGS.items() if re.match(opening, head)), None)


def cause(reading: Reading) -> str:
    """What a file of no known format seems to be."""
    file = reading.file
    head, suffix = file.head.lstrip(), file.path.suffix.lower()
    if not head:
        return "the file is empty. Download or export it again"
    if named := next((words for suffixes, words in _SUFFIXES.items() if suffix in suffixes.split()), None):
        return named
    if head[:15].lower().startswith(("<!doctype html", "<html")):
        return "this is a web page of no known chat format. Export the chat again and choose JSON"
    if re.match(r"((```|//|#).*\n)+\s*(\{|\[\s*[\[{])", head[:2000]):
        return "line 1 is a comment or a code fence, which JSON does not allow. Keep only the JSON"
    if file.is_json:
        return _json(reading.quiet())
    if suffix in (".md", ".markdown"):
        return "no speaker turns or known chat format were found. To store it as notes, pass --format markdown"
    return "no speaker turns or known chat format were found. A transcript needs lines of `Name: words`"


def _json(quiet: Reading) -> str:
    records = jsonstream.records(quiet, checked=True)
    first = [record for _, record in islice(records, 20)]
    deque(records, maxlen=0)  # If it is broken, that is the likelier cause, and it has a line to show.
    keys = ", ".join(sorted(key for key in quiet.file.keys if "." not in key)[:20]) or "none"
    words = f"the JSON has no messages, or is of no known chat format (its keys: {keys})"
    listed = [turn for record in first for turn in _turns(record, alone=len(first) == 1)]
    if flat := next(filter(None, map(_text_keys, listed)), None):
        return f"{words}. If each record with {flat} is a message, pass --columns text=KEY,speaker=KEY"
    return f"{words}. Convert it to records with a speaker and a text"


def _turns(record: Any, *, alone: bool) -> list[Any]:
    """The records that `columns` could map."""
    if isinstance(record, dict):
        return next((record[key][:20] for key in LISTS if isinstance(record.get(key), list)), [] if alone else [record])
    return record[:20] if isinstance(record, list) else []


def _text_keys(record: Any) -> str:
    """Its keys that hold text, if it has enough for a speaker and words, and no list of records."""
    if not isinstance(record, dict) or any(
        isinstance(v, list) and v and isinstance(v[0], dict) for v in record.values()
    ):
        return ""
    keys = [key for key, value in record.items() if isinstance(value, str)]
    return ", ".join(keys[:12])[:200] if len(keys) > 1 else ""

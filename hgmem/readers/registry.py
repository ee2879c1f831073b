"""The formats that can be read: the built-in ones, and those that other packages add."""

from __future__ import annotations

import re
import warnings
from functools import cache
from importlib import import_module

from hgmem.errors import InputError
from hgmem.readers.formats import BUILT_IN
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format

_ALIASES = {"openai": "messages", "anthropic": "messages", "jsonl": "messages", "tsv": "csv", "text": "plain"}
_ALIASES |= {"messenger": "meta", "instagram": "meta", "facebook": "meta", "claude": "claude-ai"}


@cache
def known() -> dict[str, Format]:
    from importlib.metadata import entry_points

    found: dict[str, Format] = {}
    for entry in entry_points(group="hgmem.readers"):
        try:
            added = entry.load()
            found[added.name] = added
        except Exception as error:  # Another package's fault must not stop every other format.
            warnings.warn(f"The reader {entry.value} cannot be loaded: {error}", stacklevel=2)
    for module in BUILT_IN:
        built_in = import_module(f"hgmem.readers.formats.{module}").FORMAT
        found.setdefault(built_in.name, built_in)
    return found


def formats() -> list[str]:
    """The names that `format` accepts."""
    return sorted(known())


def named(name: str) -> Format:
    key = str(name).strip().lower().replace("_", "-").replace(".", "-")
    if found := known().get(name) or known().get(key) or known().get(_ALIASES.get(key, "")):
        return found
    raise InputError(f"There is no format {name!r}. The formats are {', '.join(formats())}.")


def recognised(file: File) -> Format | None:
    return next((each for each in known().values() if each.recognise(file)), None)


def unrecognised(file: File) -> InputError:
    """Says what a file of no known format seems to be, and what to do about it."""
    head, suffix = file.head.lstrip(), file.path.suffix.lower()
    if not head:
        return InputError(f"{file.name}: the file is empty. Download or export it again.")
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        cause = "this is a spreadsheet. Save it as CSV, or load it with pandas and pass the DataFrame"
    elif suffix in (".gz", ".tgz", ".tar", ".7z", ".rar", ".bz2", ".xz"):
        cause = "the only kind of archive that is read is zip. Unpack it and pass the folder"
    elif suffix == ".zip":
        cause = "this is not a zip, whatever its name. Download it again"
    elif head[:15].lower().startswith(("<!doctype html", "<html")):
        cause = "this is a web page. Export the chat again and choose JSON"
    elif re.match(r"((```|//|#).*\n)+\s*[\[{]", head[:2000]):
        cause = "line 1 is a comment or a code fence, which JSON does not allow. Keep only the JSON"
    elif file.is_json:
        keys = sorted(key for key in file.keys if "." not in key)
        cause = (
            f"the JSON has no messages, or is of no known chat format (its keys: "
            f"{', '.join(keys[:20]) or 'none'}). If each record is a message, pass --columns text=KEY,speaker=KEY"
        )
    else:
        cause = "no speaker turns or known chat format were found. If you know the format, pass --format"
    return InputError(f"{file.name}: {cause}. The formats are {', '.join(formats())}.")

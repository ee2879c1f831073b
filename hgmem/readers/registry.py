"""The formats that can be read: the built-in ones, and those that other packages add."""

from __future__ import annotations

import warnings
from functools import cache
from importlib import import_module

from hgmem.errors import InputError
from hgmem.readers import refusals
from hgmem.readers.formats import BUILT_IN
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format

GENERAL = ("messages", "csv", "plain")
"""Formats loose enough to match a file that is no chat."""
_ALIASES = {"openai": "messages", "anthropic": "messages", "jsonl": "messages", "tsv": "csv", "text": "plain"}
_ALIASES |= {"messenger": "meta", "instagram": "meta", "facebook": "meta", "claude": "claude-ai"}
_ALIASES |= {"vtt": "webvtt", "teams": "webvtt", "openwebui": "open-webui", "md": "markdown", "slackdump": "slack"}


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
    """The first format to claim the file. The general ones cannot have a kind of file that is known not to be read."""
    found = next((each for each in known().values() if not each.opt_in and each.recognise(file)), None)
    return None if found and found.name in GENERAL and refusals.by_name(file) else found

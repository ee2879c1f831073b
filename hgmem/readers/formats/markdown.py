"""Markdown notes, as documents: searchable, but nobody's own words. Each section is a message."""

from __future__ import annotations

import re
from collections.abc import Iterator

from hgmem.readers.identity import Numbers, composed, digest
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

SECTION_CHARS = 2000
"""A longer section is cut between its blocks, so that a hit can be quoted whole."""
_FRONT_MATTER = re.compile(r"(?s)\A--- *\n(\w[\w -]*:.*?)\n(?:---|\.\.\.) *(?:\n|\Z)")
_PROPERTY = re.compile(r"""(?m)^(title|date|created): *["']?(.*?)["']? *$""")


def recognise(file: File) -> bool:
    return file.path.suffix.lower() in (".md", ".markdown") and bool(file.head.strip())


def read(reading: Reading) -> Iterator[Message]:
    path, text = reading.file.path, composed("".join(reading.file.lines()))
    properties: dict[str, str] = {}
    if front := _FRONT_MATTER.match(text):
        properties, text = dict(_PROPERTY.findall(front[1])), text[front.end() :]
        reading.skip("front matter")
    at = reading.time(properties.get("date") or properties.get("created"))
    # No more of the path than this, so that moving a folder of notes does not make them new.
    key, numbers = "document-" + digest(path.parent.name, path.name), Numbers()
    title = properties.get("title") or path.stem
    for heading, words in _sections(text):
        yield Message(words, "document", "document", at, key, numbers.unique(digest(heading)), title)


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of text, with the heading that it is under."""
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    tokens = MarkdownIt("commonmark").disable("inline").parse(text)
    starts = {
        token.map[0]: token.type == "heading_open"
        for token in tokens
        if token.map and (token.level == 0 or (token.level == 1 and token.type == "list_item_open"))
    }
    edges = sorted({0, *starts})
    heading, words, has_body = "", "", False
    for start, end in zip(edges, [*edges[1:], len(lines)], strict=True):
        block, is_heading = "\n".join(lines[start:end]) + "\n", starts.get(start, False)
        if has_body and (is_heading or len(words) + len(block) > SECTION_CHARS):
            yield heading, words
            words, has_body = "" if is_heading else heading, False
        heading = block if is_heading else heading
        words, has_body = words + block, has_body or (not is_heading and bool(block.strip()))
    yield heading, words


FORMAT = Format("markdown", recognise, read, many_files=True, opt_in=True)

"""Parsed HTML, and the text that it shows."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bs4 import Tag
    from bs4.element import PageElement

    from hgmem.readers.reading import Reading

_PARAGRAPHS = {"p", "pre", "blockquote", "ul", "ol", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"div", "li", "tr"}
_UNSHOWN = {"script", "style", "button", "template"}


def parsed(html: str) -> Tag:
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    try:  # Inside an element, short text is not mistaken for a file name, nor an empty pre's spaces for nothing.
        return BeautifulSoup(f"<html>{html}", "html.parser", preserve_whitespace_tags={"html"})
    except ParserRejectedMarkup as error:
        raise TypeError("its HTML is broken") from error


def whole_page(reading: Reading) -> str:
    with reading.file.text() as stream:
        page = stream.read()
    if "<html" in page[:200] and "</html>" not in page[-200:]:
        raise reading.failure("the page is cut off. Download it again.")
    return page


def text_of(html: str | Tag) -> str:
    """Message ids hash this text, so its breaks and bullets must stay as they are."""
    from bs4.element import NavigableString, PreformattedString, Tag

    layout = _Layout()
    ahead: list[tuple[PageElement, int]] = [(parsed(html) if isinstance(html, str) else html, 1)]
    while ahead:
        node, step = ahead.pop()
        if isinstance(node, NavigableString) and not isinstance(node, PreformattedString):  # Not a comment.
            layout.write(node)
        elif isinstance(node, Tag) and node.name not in _UNSHOWN:
            layout.edge(node.name, step)
            if step > 0:
                ahead += [(node, -1), *((child, 1) for child in reversed(node.contents))]
    return "".join(layout.pieces).strip()


class _Layout:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._breaks = 0
        self._lead = ""
        """A bullet or a cell's separator, written only once some text follows."""
        self._open = {"pre": 0, "li": 0}

    def write(self, data: str) -> None:
        if not self._open["pre"]:
            data = re.sub(r"[ \t\n\xa0]+", " ", data)
            data = data.lstrip(" ") if self._breaks or self._lead else data
        if not data:
            return
        if self._breaks and self.pieces:
            self.pieces[-1] = self.pieces[-1].rstrip()
        self.pieces.append("\n" * self._breaks + self._lead + data)
        self._breaks, self._lead = 0, ""

    def edge(self, tag: str, step: int) -> None:
        """An element opens (1) or closes (-1)."""
        if tag in self._open:
            self._open[tag] += step
        if tag in _PARAGRAPHS or tag in _LINES:
            tight = tag in _LINES or self._open["li"]
            self._breaks = max(self._breaks, 1 if tight else 2)
        if step < 0:
            return
        if tag == "br":
            self._breaks += 1
        elif tag == "li":
            self._lead = "- "
        elif tag in ("td", "th") and not self._breaks:
            self._lead = " | "

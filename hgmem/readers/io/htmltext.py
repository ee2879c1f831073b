"""The text that a piece of HTML shows."""

from __future__ import annotations

import re
from html.parser import HTMLParser

_PARAGRAPHS = {"p", "pre", "blockquote", "ul", "ol", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {"div", "li", "tr"}
_UNSHOWN = {"script", "style", "button", "template"}


def text_of(html: str) -> str:
    parser = _Text()
    parser.feed(html)
    parser.close()
    return "".join(parser.pieces).strip()


class _Text(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._breaks = 0
        self._lead = ""
        """A bullet or a cell's separator, written only once some text follows."""
        self._open = dict.fromkeys((*_UNSHOWN, "pre", "li", "td", "th"), 0)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._edge(tag, 1)
        if tag == "br":
            self._breaks += 1
        elif tag == "li":
            self._lead = "- "
        elif tag in ("td", "th") and not self._breaks:
            self._lead = " | "

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag, -1)

    def handle_data(self, data: str) -> None:
        if any(self._open[tag] for tag in _UNSHOWN):
            return
        if not self._open["pre"]:
            data = re.sub(r"[ \t\n\xa0]+", " ", data)
            data = data.lstrip(" ") if self._breaks or self._lead else data
        if not data:
            return
        if self._breaks and self.pieces:
            self.pieces[-1] = self.pieces[-1].rstrip()
        self.pieces.append("\n" * self._breaks + self._lead + data)
        self._breaks, self._lead = 0, ""

    def _edge(self, tag: str, step: int) -> None:
        if tag in self._open:
            self._open[tag] = max(0, self._open[tag] + step)
        if tag in _PARAGRAPHS or tag in _LINES:
            tight = tag in _LINES or self._open["li"]
            self._breaks = max(self._breaks, 1 if tight else 2)

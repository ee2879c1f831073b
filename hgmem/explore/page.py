"""The explorer as one HTML page, which holds its scripts and can reach nothing but the server that sent it."""

from __future__ import annotations

import base64
import functools
import hashlib
import html
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import Any

from hgmem.text.words import STOP

_HERE = Path(__file__).parent
# They are joined into one scope, in this order.
_SCRIPTS = ("basics", "text", "sources", "lists", "actions", "detail", "graph", "views", "cypher", "main")


@dataclass(frozen=True, repr=False)
class Picture:
    """A neighbourhood that a notebook draws. `html` is a whole page, which can be saved and opened."""

    html: str
    nodes: int

    def __repr__(self) -> str:
        return f"<an interactive graph of {self.nodes} nodes>"

    def _repr_html_(self) -> str:
        # The sandbox keeps the page from the notebook's origin, and so from its kernel.
        return (
            f'<iframe sandbox="allow-scripts" title="Memory graph" srcdoc="{html.escape(self.html)}" '
            'style="width:100%;height:600px;border:1px solid #8884;border-radius:8px"></iframe>'
        )


def page(held: Mapping[str, Any] | None) -> str:
    """With `held`, a page that works offline on that data. With None, one that asks its server.

    It is all ASCII. A notebook's frame is decoded as the page around it is, and where a browser guesses that encoding
    wrongly, any other character would change the script, which its hash would then no longer allow.
    """
    script = _script()
    # With no "<", nothing that a user wrote can end the element that holds it.
    data = json.dumps({"held": held, "stopWords": sorted(STOP)}, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_read("assets/page.html")).substitute(
        hash=base64.b64encode(hashlib.sha256(script.encode("ascii")).digest()).decode(),
        connect="'self'" if held is None else "'none'",
        style=_read("assets/page.css"),
        data=data,
        script=script,
    )


@functools.cache
def _script() -> str:
    own = "\n".join(_read(f"assets/{name}.js") for name in _SCRIPTS)
    licences = _read("vendor/LICENSES.txt").replace("*/", "* /")
    script = f'/*\n{licences}*/\n{_read("vendor/libraries.js")}\n(() => {{\n"use strict";\n{own}}})();\n'
    script = script.replace("<!--", "\\x3c!--")  # before "<script", it would hide the element's end from the parser
    return re.sub(r"[^\0-\x7f]", lambda found: json.dumps(found[0])[1:-1], script)


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")

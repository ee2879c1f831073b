"""One HTML page that holds its data, its scripts and the graph library, and can reach nothing else."""

from __future__ import annotations

import base64
import hashlib
import html
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from string import Template
from typing import Any, BinaryIO

from hgmem.errors import HgmemError
from hgmem.explore import selection
from hgmem.explore.cards import COLOURS, cards
from hgmem.graph import View

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("memory.js", "drawing.js", "arranging.js", "panel.js", "main.js")
_LIBRARY = "pyvis/lib/vis-9.1.2/vis-network.min.js"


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
            'style="width:100%;height:600px;border:1px solid #e2e8f0;border-radius:8px"></iframe>'
        )


def write_page(view: View, user_id: str, file: BinaryIO) -> None:
    """Write the explorer of a user's memory."""
    nodes, whole, sizes = selection.overview(view)
    data = cards(nodes)
    for card in data["nodes"]:
        if card["layer"] == "Episode" and card["id"] not in whole:
            card["partial"] = True
        elif card["id"] in sizes:
            card["episodes"] = sizes[card["id"]]
    file.write(_page(user_id, {**data, "totals": view.counts()}).encode())


def show(view: View, user_id: str, ids: Sequence[str]) -> Picture:
    """Draw some nodes among their neighbours."""
    nodes, drawn, crowded_out = selection.neighbourhood(view, ids)
    focus = {"centres": list(ids[: selection.SHOWN]), "drawn": drawn, "more": crowded_out + len(ids[selection.SHOWN :])}
    return Picture(_page(user_id, {**cards(nodes), "focus": focus}), len(drawn))


def _page(user_id: str, data: dict[str, Any]) -> str:
    library = _library()
    script = "\n".join(_asset(name) for name in _SCRIPTS)
    # In ASCII and with no "<", nothing that a user wrote can end the element that holds it.
    payload = json.dumps({**data, "user": user_id, "colours": COLOURS}, separators=(",", ":")).replace("<", "\\u003c")
    return Template(_asset("page.html")).substitute(
        hashes=" ".join(map(_hash, (library, script))),
        style=_asset("page.css"),
        data=payload,
        library=library,
        script=script,
    )


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _library() -> str:
    """vis-network, read from pyvis without importing that, which would load IPython."""
    try:
        source = Path(str(metadata.distribution("pyvis").locate_file(_LIBRARY))).read_text(encoding="utf-8")
    except (metadata.PackageNotFoundError, OSError):
        raise HgmemError("Drawing a graph needs pyvis 0.3.2. Run `pip install pyvis==0.3.2`.") from None
    return source.partition("//# sourceMappingURL")[0]


def _hash(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"

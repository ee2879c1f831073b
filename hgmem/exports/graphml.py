"""GraphML, streamed: NetworkX's writer would hold the whole document in memory."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any, BinaryIO
from xml.sax.saxutils import escape

from hgmem import schema
from hgmem.graph import Node, View

_CAPTION_LENGTH = 60
_LABELS = [label for label in schema.LABELS if label not in schema.PRIVATE]
_TYPES = {"integer": "long", "float": "double", "boolean": "boolean"}
# Gephi captions a node or an edge with its `label`, so the schema's label goes in `layer`.
_KEYS = {
    "node": {
        "label": "string",
        "layer": "string",
        **{
            name: _TYPES.get(prop["type"], "string")
            for label in _LABELS
            for name, prop in schema.LABELS[label]["properties"].items()
            if name != "owner"
        },
        "owner": "string",  # a name on User, and true or false on Entity
    },
    "edge": {
        "label": "string",
        "type": "string",
        **dict.fromkeys(("text", "item", "role", "valid_at", "invalid_at"), "string"),
    },
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write(view: View, user_id: str, file: BinaryIO) -> None:
    file.writelines(f"{line}\n".encode() for line in _lines(view, user_id))


def _lines(view: View, user_id: str) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for scope, keys in _KEYS.items():
        for name, type_ in keys.items():
            yield f'<key id="{_key(scope, name)}" for="{scope}" attr.name="{name}" attr.type="{type_}"/>'
    yield '<graph edgedefault="directed">'
    written = set()
    for node in _nodes(view):
        written.add(node.id)
        values = {"label": _caption(node, user_id), "layer": node.label, **node.props}
        yield f'<node id="{node.id}">{_data("node", values)}</node>'
    edges = (edge for node in _nodes(view) for edge in _edges(node) if edge[0] in written and edge[2] in written)
    for number, (start, type_, end, props) in enumerate(edges):
        data = _data("edge", {"label": type_, "type": type_, **props})
        yield f'<edge id="e{number}" source="{start}" target="{end}">{data}</edge>'
    yield "</graph>\n</graphml>"


def _nodes(view: View) -> Iterator[Node]:
    return itertools.chain.from_iterable(map(view.scan, _LABELS))


def _edges(node: Node) -> Iterator[tuple[str, str, str, Mapping[str, Any]]]:
    yield from ((start, type_, end, {"text": text}) for start, type_, end, text in node.edges())
    if typed := node.relationship():
        yield typed


def _key(scope: str, name: str) -> str:
    return name if scope == "node" else f"edge_{name}"


def _caption(node: Node, user_id: str) -> str:
    words = next((node.props[name] for name in ("name", "title", "text") if node.props.get(name)), node.label)
    words = user_id if node.label == "User" else words.partition("\n")[0].removeprefix("# ")
    return words if len(words) <= _CAPTION_LENGTH else words[: _CAPTION_LENGTH - 1] + "…"


def _data(scope: str, values: Mapping[str, Any]) -> str:
    texts = ((name, _text(value)) for name, value in values.items())
    return "".join(f'<data key="{_key(scope, name)}">{text}</data>' for name, text in texts if text)


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    text = "; ".join(value) if isinstance(value, list | tuple) else str(value)
    # A parser would read a bare carriage return as a newline.
    return escape(_NOT_XML.sub("\ufffd", text), {"\r": "&#13;"})

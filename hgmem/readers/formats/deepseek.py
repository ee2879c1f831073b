"""DeepSeek's data export: a `mapping` tree whose messages have `fragments`, and no author."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_KEYS = tree.Keys("id", "parent", "inserted_at")
_ROLES = {"request": "user", "response": "assistant", "template_response": "assistant", "think": turns.REASONING}
_CITATION = re.compile(r" ?\[(?:citation|reference):\d+\]")


def recognise(file: File) -> bool:
    return any(re.fullmatch(r"(conversations\.)?mapping\.[^.]+\.message\.fragments", key) for key in file.keys)


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation)


def _conversation(reading: Reading, chat: dict[str, Any], key: str, _: str) -> Iterator[Message]:
    def turn(node: dict[str, Any]) -> Iterator[Message]:
        spoken = []
        for fragment in node.get("fragments") or ():
            if turns.is_spoken(role := _ROLES.get(turns.keyword(fragment["type"]), turns.TOOL)):
                spoken.append((role, fragment.get("content")))
            else:
                reading.skip(role)
        for number, (role, run) in enumerate(groupby(spoken, key=lambda pair: pair[0])):
            text = turns.visible([content for _, content in run])
            id_ = f"{node['id']}-{number}" if number else node["id"]
            words = _CITATION.sub("", text) if role == "assistant" else text
            yield from turns.said(reading, role, words, node.get("inserted_at"), key, id_, chat.get("title"))

    nodes = [
        {**(node.get("message") or {}), "id": name, "parent": node.get("parent")} if isinstance(node, dict) else node
        for name, node in chat["mapping"].items()
    ]
    return tree.shown(reading, nodes, _KEYS, turn, chat.get("current_node"))


FORMAT = Format("deepseek", recognise, read, many_files=True)

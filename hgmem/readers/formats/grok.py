"""Grok's data export: `prod-grok-backend.json`, with a list of `responses` for each conversation."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from hgmem.readers import tree, turns
from hgmem.readers.io.files import File
from hgmem.readers.ordering import oldest_first
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_KEYS = tree.Keys("_id", "parent_response_id", "create_time")
_CARD = re.compile(r"(?s) ?<(grok:render|xai:tool_usage_card)\b.*?(?:</\1>|\Z)")


def recognise(file: File) -> bool:
    return any(file.has(f"{outer}conversation", f"{outer}responses.response") for outer in ("", "conversations."))


def read(reading: Reading) -> Iterator[Message]:
    return tree.conversations(reading, _conversation, key_of=_key)


def _key(chat: dict[str, Any]) -> object:
    return chat["conversation"].get("id") or chat["conversation"].get("conversation_id")


def _conversation(reading: Reading, chat: dict[str, Any], key: str, _: str) -> Iterator[Message]:
    def turn(response: dict[str, Any]) -> Iterator[Message]:
        role = "user" if turns.keyword(response["sender"]) == "human" else "assistant"
        text = turns.visible(response.get("message"))
        words = text if role == "user" else _CARD.sub("", text)
        yield from turns.said(reading, role, words, response["create_time"], key, response["_id"], about.get("title"))

    about, responses = chat["conversation"], [_response(entry) for entry in chat["responses"] or ()]
    messages = list(tree.shown(reading, responses, _KEYS, turn, about.get("leaf_response_id")))
    linked = any(isinstance(each, dict) and each.get(_KEYS.parent) for each in responses)
    return iter(messages if linked else oldest_first(messages))


def _response(entry: Any) -> Any:
    response = entry.get("response") if isinstance(entry, dict) else None
    if not isinstance(response, dict):
        return None
    return response | {
        "_id": _plain(response.get("_id") or response.get("response_id") or response.get("id")),
        "create_time": _plain(response.get("create_time")),
    }


def _plain(value: Any) -> Any:
    """A value without MongoDB's wrappers, such as `{"$date": {"$numberLong": "..."}}`."""
    while isinstance(value, dict) and len(value) == 1:
        (value,) = value.values()
    return value


FORMAT = Format("grok", recognise, read, many_files=True)

"""The public text that our labels point into. None of it is kept in this repository.

Chit-Chat comes with `pip install chitchat-dataset`. The others are read from the folder that HGMEM_TRAINING_TEXT
names, either as their authors publish them or as JSON Lines of `id` and `messages`. README.md says where to get them.
"""

from __future__ import annotations

import functools
import gzip
import json
import os
from pathlib import Path
from typing import Any

Chats = dict[str, list[dict[str, Any]]]
"""By conversation id: messages, each with `content`."""


@functools.cache
def chitchat() -> Chats:
    """Messages also have `sender` and `timestamp`."""
    from chitchat_dataset import Dataset

    return {
        key: [message | {"content": message["text"]} for burst in chat["messages"] for message in burst]
        for key, chat in Dataset().items()
    }


@functools.cache
def longmemeval() -> Chats:
    """The user's turns of each session."""
    chats = _lines("longmemeval*.jsonl.gz")
    for path in _folder().glob("longmemeval*.json"):
        for question in json.loads(path.read_bytes()):
            for key, turns in zip(question["haystack_session_ids"], question["haystack_sessions"], strict=True):
                chats[key] = [turn for turn in turns if turn["role"] == "user"]
    return _required(chats, "LongMemEval's longmemeval_s.json")


@functools.cache
def topical() -> Chats:
    chats = _lines("topical*.jsonl.gz")
    for path in _folder().glob("valid_*.json"):
        for key, chat in json.loads(path.read_bytes()).items():
            chats[key] = [{"name": turn["agent"], "content": turn["message"]} for turn in chat["content"]]
    return _required(chats, "Topical-Chat's valid_freq.json and valid_rare.json")


def _folder() -> Path:
    return Path(os.environ.get("HGMEM_TRAINING_TEXT", Path(__file__).with_name("text")))


def _lines(pattern: str) -> Chats:
    chats = {}
    for path in _folder().glob(pattern):
        with gzip.open(path, "rt", encoding="utf-8") as lines:
            chats |= {row["id"]: row["messages"] for row in map(json.loads, lines)}
    return chats


def _required(chats: Chats, files: str) -> Chats:
    if not chats:
        raise SystemExit(f"Put {files} in {_folder()}, or set HGMEM_TRAINING_TEXT to their folder.")
    return chats

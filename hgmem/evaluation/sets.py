"""Reading labelled sets: LoCoMo and LongMemEval as published, and a user's own questions."""

from __future__ import annotations

import gzip
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from hgmem.errors import InputError
from hgmem.memory import read

_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]
    """The source ids of the messages that answer it."""
    kind: str = ""
    now: datetime | None = None


@dataclass(frozen=True, slots=True)
class History:
    """One user's messages, as `Memory.add` takes them, and the questions about them."""

    user_id: str
    messages: tuple[Mapping[str, Any], ...]
    """Empty where the questions are about a memory that is already stored."""
    questions: tuple[Question, ...]


def load(path: Path) -> list[History]:
    """The histories in a JSON or JSON Lines file, which may be gzipped. Questions with no evidence are left out."""
    histories, asked = [], []
    for number, record in enumerate(records(path), 1):
        try:
            if "qa" in record:
                messages, questions = _locomo(record)
            elif "haystack_sessions" in record:
                messages, questions = _longmemeval(record)
            elif "questions" in record:
                messages = _log(path.parent / record["log"]) if "log" in record else record["messages"]
                questions = [_question({"now": record.get("now"), **one}) for one in record["questions"]]
            else:
                asked.append(_question(record))
                continue
            histories.append(History(f"{name_of(path)}-{number}", tuple(messages), _answerable(questions)))
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{path}: record {number} cannot be used ({cause}). Give a LoCoMo or LongMemEval file, "
                'or lines such as {"text": "Where do I live?", "evidence": ["a message\'s source id"]}.'
            ) from error
    histories = [history for history in (*histories, History("", (), _answerable(asked))) if history.questions]
    if not histories:
        raise InputError(f"{path} has no question with evidence. List the source ids of each one's messages.")
    return histories


def name_of(path: Path) -> str:
    """What a set is called."""
    return re.sub(r"(\.jsonl?)?(\.gz)?$", "", path.name)


def records(path: Path) -> list[Any]:
    """The JSON values in a file."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text = file.read()
        if text.lstrip().startswith("["):
            return list(json.loads(text))
        if ".jsonl" in path.suffixes or re.search(r"\}\s*\n\{", text):
            return [json.loads(line) for line in text.split("\n") if line.strip()]
        return [json.loads(text)]
    except (OSError, EOFError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as JSON or JSON Lines: {error}") from error


def _answerable(questions: list[Question]) -> tuple[Question, ...]:
    return tuple(question for question in questions if question.evidence)


def _question(record: Mapping[str, Any]) -> Question:
    text, evidence = record["question"] if "question" in record else record["text"], record["evidence"]
    if not isinstance(text, str):
        raise TypeError("a question must be text")
    now = datetime.fromisoformat(record["now"]) if record.get("now") else None
    ids = frozenset(map(str, evidence if isinstance(evidence, list) else [evidence]))
    return Question(text, ids, str(record.get("kind", "")), now and now.replace(tzinfo=now.tzinfo or UTC))


def _log(path: Path) -> list[dict[str, Any]]:
    """The messages of any export that hgmem reads."""
    return [
        {"content": one.text, "name": one.speaker, "role": one.role, "at": one.at, "id": one.id}
        | {"conversation": one.conversation, "title": one.title}
        for one in read(path)
    ]


def _locomo(record: Mapping[str, Any]) -> tuple[list[dict[str, Any]], list[Question]]:
    """Category 5 asks about what was never said, so it has no evidence to recall."""
    chat, messages = record["conversation"], []
    for session in sorted((key for key in chat if re.fullmatch(r"session_\d+", key)), key=lambda key: int(key[8:])):
        at = datetime.strptime(chat[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").isoformat()
        for turn in chat[session]:
            text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
            messages.append(
                {"id": turn["dia_id"], "conversation": session, "name": turn["speaker"], "content": text, "at": at}
            )
    ids = frozenset(message["id"] for message in messages)
    return messages, [
        Question(
            one["question"],
            ids & set(re.findall(r"D\d+:\d+", " ".join(one["evidence"]))),
            _LOCOMO_KINDS[one["category"]],
        )
        for one in record["qa"]
        if one["category"] in _LOCOMO_KINDS
    ]


def _longmemeval(record: Mapping[str, Any]) -> tuple[list[dict[str, Any]], list[Question]]:
    """The set's own session ids give the answer away, so sessions are numbered instead."""

    def when(text: str) -> datetime:
        return datetime.strptime(re.sub(r" \(\w+\)", "", text), "%Y/%m/%d %H:%M").replace(tzinfo=UTC)

    messages, evidence = [], set()
    for session, (turns, date) in enumerate(zip(record["haystack_sessions"], record["haystack_dates"], strict=True)):
        for number, turn in enumerate(turns):
            if turn["content"].strip():
                place = {"id": f"{session}.{number}", "conversation": f"s{session}", "at": when(date).isoformat()}
                messages.append({**place, "role": turn["role"], "content": turn["content"]})
                if turn.get("has_answer") and not str(record.get("question_id")).endswith("_abs"):
                    evidence.add(place["id"])
    return messages, [
        Question(record["question"], frozenset(evidence), record["question_type"], when(record["question_date"]))
    ]

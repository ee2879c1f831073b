"""The markup that GUIDE.md describes, parsed into offsets. `python markup.py FILE...` checks invented chats."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

LAYERS = "fact taste rule instruction event plan decision".split()
AREAS = "work study health food travel home people money tech sport arts games pets beliefs leisure self".split()
STANCES = "asserted not past moved off if other".split()
KINDS = "person pet place org work product project thing kin partner friend colleague contact animal".split()
ROLES = """subj name age birthday marital_status lives_in comes_from works_at occupation studies studies_at member_of
speaks relative_of partner_of friend_of colleague_of knows has_pet owns uses works_on visited does health takes diet
likes dislikes chose key value wrong right""".split()
MEMORY_FIELDS = "start end layer importance area stance".split()
MARK_FIELDS = "start end kind role sign refers".split()

_TOKEN = re.compile(r"\{(\w+) ([123]) (\w+)(?: (\w+))?: ?|\[([^\[\]|]+)\|([^\[\]|]+)(?:\|([-+]?)(\w+))?\]|\}")
Label = dict[str, Any]


def parse(marked: str) -> tuple[str, list[Label], list[Label]]:
    """The plain text, its memories and its marks."""
    text, at, memories, marks = "", 0, list[Label](), list[Label]()
    memory: Label | None = None
    for found in _TOKEN.finditer(marked):
        text, at = text + marked[at : found.start()], found.end()
        layer, importance, area, stance, words, kind, sign, role = found.groups()
        if layer:
            if memory or layer not in LAYERS or area not in AREAS or (stance or "asserted") not in STANCES:
                raise ValueError(f"bad or nested memory {found[0]!r}")
            memory = {"start": len(text), "layer": layer, "importance": int(importance), "area": area}
            memory["stance"] = stance or "asserted"
        elif words:
            if not (kind in (*KINDS, "-") or kind[0] == "=") or (role and (role not in ROLES or not memory)):
                raise ValueError(f"bad kind or role, or a role outside a memory: {found[0]!r}")
            marks.append({"start": len(text), "end": len(text) + len(words), "kind": kind})
            marks[-1] |= {"role": role or "", "sign": sign or ""}
            text += words
        elif memory:
            memories.append(memory | {"end": len(text)})
            memory = None
        else:
            text += "}"
    text += marked[at:]
    if memory or re.search(r"\[[^\]]*\||\{\w+ [123] ", text):
        raise ValueError("unclosed or malformed markup")
    return text, memories, marks


def resolved(marks: list[Label], text: str, previous: str) -> list[Label]:
    """The marks, with each pronoun's words turned into offsets. Negative ones count from the end of `previous`."""
    found = []
    for mark in marks:
        refers = None
        if mark["kind"][0] == "=":
            words = mark["kind"][1:].lower()
            at = f"{previous}\n{text[: mark['start']]}".lower().rfind(words)
            if words != "?" and at >= 0:
                refers = [at - len(previous) - 1, at - len(previous) - 1 + len(words)]
        found.append(mark | {"kind": "pronoun" if mark["kind"][0] == "=" else mark["kind"], "refers": refers})
    return found


def read(path: Path) -> Iterator[Label]:
    """The people's messages in a file of invented chats, which has a `# title` or a `speaker: text` on each line."""
    previous, chat = "", 0
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            previous, chat = "", number
            continue
        speaker, _, marked = line.partition(": ")
        try:
            text, memories, marks = parse(marked.replace("\\n", "\n"))
        except ValueError as error:
            print(f"{path}:{number}: {error}", file=sys.stderr)
            continue
        if speaker != "assistant":
            yield {
                "id": f"{path.stem}/{chat}",
                "text": text,
                "previous": previous,
                "memories": memories,
                "marks": resolved(marks, text, previous),
            }
        previous = text


if __name__ == "__main__":
    for name in sys.argv[1:]:
        rows = list(read(Path(name)))
        print(name, len(rows), "messages,", sum(len(row["memories"]) for row in rows), "memories")

"""The words of a message that are worth quoting: its point, what it asks, or the advice that it gives."""

from __future__ import annotations

import re

from hgmem.consolidate.phrasing import clipped
from hgmem.text.sentences import sentences

WIDTH, _REQUEST_WIDTH, STEPS = 160, 260, 4
_READ = 4000  # characters
_SUBSTANTIAL = 25
_CODE = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_MARKUP = re.compile(r"[*`]+|^[#>\s]+")
_ITEM = re.compile(r"^(?:#+ *)?(?:\*\*)?(?:(\d+)[.)]|[-*•]) +(.+)", re.MULTILINE)
_LEAD = re.compile(r"\*\*|: | [-–—] |[.!?] ")
_QUESTION = re.compile(
    r"(?:^|[,;:–—] *(?:(?:so|and|but) +)?|\b(?:so|but) +)"
    r"((?:what|how|why|(?:where|when|who|which)(?= (?:do|can|should)\b)"
    r"|(?:can|could|should|would|will|do|does|is|are) (?:you|i|we|it|there|this|that|my))\b.*)",
    re.IGNORECASE,
)


def _sentences(text: str) -> list[str]:
    head = _CODE.sub("\n", text[:_READ])
    found = [part for span in sentences(head) if (part := _MARKUP.sub("", head[slice(*span)]).strip())]
    return found or [text[:_READ].strip()]


def opening(text: str, width: int = WIDTH) -> str:
    """The start of a message, past any greeting."""
    parts = _sentences(text)
    start = next((at for at, part in enumerate(parts) if len(part) >= _SUBSTANTIAL), 0)
    words = ""
    for part in parts[start:]:
        if words and len(words) + len(part) >= width:
            break
        words += " " + part
    return clipped(words, width)


def asks(text: str) -> bool:
    return "?" in text[:_READ] or bool(_QUESTION.search(text[:_READ]))


def request(text: str) -> str:
    """What a message asks, with as much of what leads up to it as fits."""
    parts = _sentences(text)
    start = next((at for at, part in enumerate(parts) if len(part) >= _SUBSTANTIAL), 0)
    whole = " ".join(parts[start:])
    questions = [part for part in parts[start:] if asks(part)]
    if len(whole) <= _REQUEST_WIDTH or not questions:
        return clipped(whole, _REQUEST_WIDTH)
    asked = _QUESTION.search(questions[-1])
    question = asked[1] if asked and len(questions[-1]) > WIDTH else questions[-1]
    lead, question = whole[: whole.rfind(question)], clipped(question, WIDTH)
    return f"{clipped(lead, _REQUEST_WIDTH - len(question))} {question}".strip()


def steps(text: str) -> list[str]:
    """The lead of each of the first items of a reply's list, if it has one. A numbered list is preferred."""
    items = _ITEM.findall(_CODE.sub("\n", text[:_READ]))
    chosen = [words for number, words in items if number] or [words for _, words in items]
    leads = (
        _MARKUP.sub("", _LEAD.split(words.lstrip("*"), maxsplit=1)[0]).replace('"', "").strip(" :.") for words in chosen
    )
    # "Option 1" and "Option 2" say nothing.
    found = list({lead.strip("0123456789"): clipped(lead, 60) for lead in leads if lead}.values())
    return found[:STEPS] if len(found) > 1 else []

"""What `where` and expiry hide: some messages, and all that was derived from any of them."""

from __future__ import annotations

import re
from datetime import UTC, datetime
from functools import cached_property, reduce

import numpy as np

from hgmem.filters import Where
from hgmem.graph import Node
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log
from hgmem.text import words

_SOURCES = ("EVIDENCE", "QUOTES")


class Visibility:
    """For one request. Expiry goes by the clock, whatever time the request looks at."""

    def __init__(self, where: Where | None, log: Log, knowledge: Knowledge) -> None:
        self._log, self._knowledge = log, knowledge
        self.messages = log.passing(where, datetime.now(UTC))
        """Whether each message may be seen. None if all may."""

    def shows(self, node: Node) -> bool:
        """No hidden message went into an item, episode, summary or profile."""
        if self.messages is None:
            return True
        log, knowledge = self._log, self._knowledge
        rows = [log.row[link.other] for link in node.links if link.type in _SOURCES and link.other in log.row]
        if not self.messages[rows].all():
            return False
        if node.label == "Episode":
            return log.episodes.get(node.id) not in self._spoilt_episodes
        if node.label == "Summary":
            return all(map(self.shows, knowledge.holders("SUMMARIZES", node.id, limit=len(log))))
        if node.label == "Profile":
            return all(map(self.shows, knowledge.linked(node, "DRAWS_ON")))
        # A correction has no message of its own, so it is seen where the item that it corrects would be.
        return bool(rows) or all(map(self.shows, knowledge.linked(node, "SUPERSEDES")))

    def text(self, node: Node, name: str = "text") -> str:
        """A node's text, less any name that only hidden messages gave: "Ida lives in Lyon" of "my sister does"."""
        text: str = node.props.get(name) or node.props.get("title", "")
        for entity in () if self.messages is None else self._named_by(node):
            if (called := entity.props["name"]) in text and not self.knows(called):
                text = re.sub(rf"(?<!\w){re.escape(called)}(?!\w)", _stand_in(entity), text)
        return text

    def knows(self, name: str) -> bool:
        """A message that may be seen holds this name, or was said by somebody of that name."""
        if self.messages is None or name in self._speakers:
            return True
        said = [word for word, _, _ in words.split(name) if word not in words.STOP]
        holders = [self._log.postings.find(words.term(word))[0] for word in said]
        return not holders or bool(self.messages[reduce(np.intersect1d, holders)].any())

    def _named_by(self, node: Node) -> list[Node]:
        """The entities whose names may be in its text. A digest is worded from the items of what it quotes."""
        knowledge = self._knowledge
        items = [node, *(item for id_ in node.others("QUOTES") for item in knowledge.holders("EVIDENCE", id_))]
        ends = [one for item in items for type_ in ("SUBJECT", "OBJECT") for one in knowledge.linked(item, type_)]
        return [*knowledge.tagged("owner"), *ends]

    @cached_property
    def _spoilt_episodes(self) -> set[int]:
        assert self.messages is not None
        return set(np.unique(self._log["episode"][~self.messages]).tolist())

    @cached_property
    def _speakers(self) -> set[str]:
        seen = np.bincount(self._log["speaker"][self.messages], minlength=len(self._log.speakers))
        return {"The user", *(name for name, code in self._log.speakers.items() if seen[code])}


def _stand_in(entity: Node) -> str:
    if entity.props.get("owner"):
        return "The user"
    return "Somebody" if entity.props.get("kind") == "person" else "Something"

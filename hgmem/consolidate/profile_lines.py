"""Which of a person's items go on their page: what matters, and keeps coming up, and is not there already."""

from __future__ import annotations

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from hgmem.consolidate import item_nodes
from hgmem.consolidate.highlights import content_words
from hgmem.graph import Node

FLEETING = 0.25  # the importance below which an item is left out even if there is room
SHORT = 6  # words; lines this short that start alike are joined
# These are in doublings of weight, like salience.
_CORE, _EVENT, _VAGUE, _REPEAT, _WORD = 3.0, -1.0, -1.5, -8.0, -0.25
_FILLER = re.compile(r"^(?:(?:also|really|actually|personally|absolutely|definitely|honestly|just|kinda) )+(?=\w+ \w)")


@dataclass
class Line:
    node: Node
    section: str
    text: str
    """Without the person's name."""
    date: str
    core: bool
    """It is of a section that holds the main facts of a life."""

    def __post_init__(self) -> None:
        self.text = _FILLER.sub("", self.text)

    @property
    def fixed(self) -> bool:
        """A constraint, an instruction or a pinned item, which is never cut."""
        return self.node.rank > item_nodes.UNFADING / 2

    @cached_property
    def matters(self) -> frozenset[str]:
        return frozenset(self.node.others("ABOUT"))

    @cached_property
    def words(self) -> frozenset[str]:
        """What it says past its verb."""
        return content_words(self.text.partition(" ")[2]) or content_words(self.text)

    @cached_property
    def length(self) -> int:
        return len(self.text.split())

    @property
    def joinable(self) -> bool:
        return (
            1 < self.length <= SHORT
            and self.text[0].islower()
            and not self.date
            and "," not in self.text
            and not self.text.endswith(" now")
            and not self.fixed
        )

    @property
    def cost(self) -> int:
        """In words. One that can be joined mostly needs no bullet."""
        return self.length + len(self.date.split()) + (not self.joinable)


def choose(lines: Sequence[Line], mentions: Mapping[str, int], room: int) -> list[Line]:
    """Best first, within `room` words. `mentions` is how many of the person's messages mention each entity."""
    lines = sorted(lines, key=lambda line: (-line.node.rank, line.node.id))
    chosen = [line for line in lines if line.fixed]
    room -= sum(line.cost for line in chosen)
    rest = [line for line in lines if not line.fixed and line.node.props.get("importance", 1) >= FLEETING]
    weights = _weights(rest, mentions)
    page = _Covered()
    for line in chosen:
        page.add(line)
    # A line's worth only falls as the page fills, so it is worked out again only when the line comes to the top.
    heap = [(-weight, at) for at, weight in enumerate(weights)]
    heapq.heapify(heap)
    while heap and room > 2:
        _, at = heapq.heappop(heap)
        line = rest[at]
        if line.cost > room or page.repeats(line):
            continue
        worth = weights[at] + _REPEAT * page.share(line)
        if heap and worth < -heap[0][0] - 1e-9:
            heapq.heappush(heap, (-worth, at))
            continue
        chosen.append(line)
        page.add(line)
        room -= line.cost
    return chosen


def _weights(lines: Sequence[Line], mentions: Mapping[str, int]) -> list[float]:
    messages: defaultdict[str, set[str]] = defaultdict(set)
    for line in lines:
        for matter in line.matters:
            messages[matter].update(line.node.others("EVIDENCE"))
    weights = []
    for line in lines:
        returns = max((max(len(messages[id_]), mentions.get(id_, 0)) for id_ in line.matters), default=0)
        weight = line.node.rank - math.log2(1 + line.node.props.get("strength", 0))
        weight += 0.7 * math.log2(returns) if returns else _VAGUE
        weights.append(weight + _CORE * line.core + _EVENT * (line.node.label == "Event") + _WORD * line.cost)
    return weights


class _Covered:
    """What the page says so far."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._matters: set[str] = set()
        self._lines: list[Line] = []

    def add(self, line: Line) -> None:
        self._words |= line.words
        self._matters |= line.matters
        self._lines.append(line)

    def share(self, line: Line) -> float:
        """How much of a line is on the page already."""
        words = len(line.words & self._words) / max(len(line.words), 1)
        return (words + len(line.matters & self._matters) / len(line.matters)) / 2 if line.matters else words

    def repeats(self, line: Line) -> bool:
        """Whether one line of its section says nearly all that it does."""
        same = (one for one in self._lines if one.section == line.section) if line.words & self._words else ()
        return any(
            len(line.words & one.words) >= 0.75 * len(line.words)
            and (line.matters <= one.matters or line.words <= one.words)
            and (not line.core or line.text == one.text or _predicate(line) == _predicate(one))
            and _numbers(line) <= _numbers(one)
            for one in same
        )


def _predicate(line: Line) -> object:
    return line.node.props.get("predicate")


def _numbers(line: Line) -> set[str]:
    return set(re.findall(r"\d+", line.text))

"""The part of a graph that a query can reach. Whatever in it is not understood here may reach everything."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hgmem import schema
from hgmem.stores.cypher import guard

Kind = tuple[str, str, str]
"""Of a relationship: its start's label, its type, and its end's label."""

STATED: Kind = ("Entity", "", "Entity")
"""All the typed relationships between entities, which are held by items."""


@dataclass(frozen=True)
class Needs:
    labels: frozenset[str] = frozenset()
    kinds: frozenset[Kind] = frozenset()

    def __bool__(self) -> bool:
        return bool(self.labels or self.kinds)

    def __or__(self, other: Needs) -> Needs:
        return Needs(self.labels | other.labels, self.kinds | other.kinds)

    def __sub__(self, other: Needs) -> Needs:
        return Needs(self.labels - other.labels, self.kinds - other.kinds)

    @property
    def sources(self) -> frozenset[str]:
        """The labels to read for it."""
        holders = (end if type_ in schema.HELD_BY_END else start for start, type_, end in self.kinds - {STATED})
        return self.labels.union(holders, schema.ITEMS if STATED in self.kinds else ())


EVERYTHING = Needs(
    frozenset(schema.QUERYABLE),
    frozenset([STATED, *((a, name, b) for name, spec in schema.RELATIONSHIPS.items() for a, b in spec["pairs"])]),
)

# These match tokens that each end in one space.
_NAMES, _MAP = r"\w+ (?:\| \w+ )*", r"(?:\{ [^-{}\[\]]*\} )?"
_NODE = re.compile(rf"\( (?:(\w+) )?(?:: ({_NAMES}))?{_MAP}\) ")
_STEP = re.compile(rf"(< )?- (?:\[ (?:\w+ )?(?:: ({_NAMES}))?(\* (?:[\d.]+ )*)?{_MAP}\] )?- (> )?")
_PIECE = re.compile(rf"(?P<chain>{_NODE.pattern}(?:{_STEP.pattern}{_NODE.pattern})*)|\S+ ")
_STRAY_STEP = re.compile(r"- [-\[>] |< - |(?<=\) )- \( ")
# What a bracketed value can follow. KGLite has functions of its own, such as `degree`, that walk the graph.
_BEFORE_VALUE = frozenset(
    """( + - * / % ^ < > WHERE AND OR XOR NOT IN RETURN WITH UNWIND DISTINCT BY CASE WHEN THEN ELSE
    COUNT SUM AVG MIN MAX COLLECT STDEV ALL ANY NONE SINGLE EXISTS REDUCE COALESCE SIZE LENGTH HEAD LAST TAIL RANGE
    ID KEYS LABELS TYPE PROPERTIES NODES RELATIONSHIPS STARTNODE ENDNODE SHORTESTPATH ALLSHORTESTPATHS
    TOSTRING TOINTEGER TOFLOAT TOBOOLEAN TOLOWER TOUPPER LEFT RIGHT SUBSTRING SPLIT REPLACE TRIM LTRIM RTRIM REVERSE
    ABS CEIL FLOOR ROUND SIGN SQRT EXP LOG RAND DATE DATETIME DURATION BETWEEN TRUNCATE""".split()
)


def of(query: str) -> Needs:
    """For a query that the guard has passed."""
    text, needs = guard.outline(query), Needs()
    if "`" in text:
        return EVERYTHING
    bound: dict[str, frozenset[str]] = {}  # the labels that a variable is sure to be among
    before, depth, binding = "", 0, False
    for piece in _PIECE.finditer(text):
        word = piece[0].strip().upper()
        if piece["chain"]:
            if before.isidentifier() and before not in _BEFORE_VALUE and before != "MATCH":
                return EVERYTHING
            if before not in _BEFORE_VALUE or not _NODE.fullmatch(piece[0]):
                needs |= _chain(piece[0], bound if binding else dict(bound))
        elif word == "CALL" or (word == "(" and before not in _BEFORE_VALUE) or _STRAY_STEP.match(text, piece.start()):
            return EVERYTHING
        else:
            depth += (word == "{") - (word == "}")
            binding = (binding and word == ",") or (word == "MATCH" and not depth and before not in ("OPTIONAL", "."))
            if word in ("WITH", "UNION", "NEXT"):
                bound.clear()
            elif before == "AS" or text[piece.end() : piece.end() + 3].upper().startswith(("IN ", "= ")):
                bound.pop(piece[0].strip(), None)
        before = word
    return needs


def _chain(text: str, bound: dict[str, frozenset[str]]) -> Needs:
    """What one path pattern can match. Notes in `bound` what that tells of its variables."""
    nodes, steps, at = [], [], 0
    while node := _NODE.match(text, at):
        nodes.append(node)
        if not (step := _STEP.match(text, node.end())):
            break
        steps.append(step)
        at = step.end()
    named = [_names(node[2]) for node in nodes]
    if not all(own <= EVERYTHING.labels for own in named):
        return EVERYTHING
    ends = [own or bound.get(node[1], EVERYTHING.labels) for node, own in zip(nodes, named, strict=True)]
    kinds: dict[int, set[Kind]] = {}
    for at in (*range(len(steps)), *reversed(range(len(steps)))):
        kinds[at], ends[at], ends[at + 1] = _narrowed(steps[at], ends[at], ends[at + 1])
    bound |= {node[1]: labels for node, labels in zip(nodes, ends, strict=True) if node[1]}
    every = frozenset().union(*kinds.values())
    return Needs(_ends(every).union(*named, *ends), every)


def _narrowed(
    step: re.Match[str], left: frozenset[str], right: frozenset[str]
) -> tuple[set[Kind], frozenset[str], frozenset[str]]:
    """The kinds that one relationship pattern can match, and the labels that then remain on each side of it."""
    backward, given, repeated, forward = step.groups()
    types = {name if name in schema.RELATIONSHIPS else STATED[1] for name in _names(given)}
    kinds = {kind for kind in EVERYTHING.kinds if not types or kind[1] in types}
    if repeated:  # perhaps no times at all
        return kinds, left & (_ends(kinds) | right), right & (_ends(kinds) | left)
    ways = [(kind, kind[0], kind[2]) for kind in kinds if forward or not backward]
    ways += [(kind, kind[2], kind[0]) for kind in kinds if backward or not forward]
    ways = [way for way in ways if way[1] in left and way[2] in right]
    return {way[0] for way in ways}, frozenset(way[1] for way in ways), frozenset(way[2] for way in ways)


def _names(alternatives: str | None) -> frozenset[str]:
    return frozenset((alternatives or "").replace("|", " ").split())


def _ends(kinds: Iterable[Kind]) -> frozenset[str]:
    return frozenset(label for start, _, end in kinds for label in (start, end))

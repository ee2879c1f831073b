"""Turning what was found into a `Hit` that explains itself."""

from __future__ import annotations

import numpy as np

from hgmem.filters import shared_metadata
from hgmem.graph import Node
from hgmem.recall import validity
from hgmem.recall.index.log import NOBODY
from hgmem.recall.layer_merge import Found
from hgmem.recall.passages import excerpt
from hgmem.recall.scope import Scope
from hgmem.results import Hit, Why

_QUOTED, _QUOTE_LENGTH = 3, 200


def hit(found: Found, scope: Scope) -> Hit:
    """The hit, with its signals, its path through the graph and its evidence."""
    log, node, score = scope.log, found.node, round(found.score, 4)
    signals = found.ranking.reasons(found.rank) if found.ranking else {"asked": score}
    path = _to_message(found, scope, signals) if found.ranking else ("query", f"matches {found.asked}")
    if node is None:
        props = log.props[found.row]
        why = Why(signals, path, (_best_words(found, props["text"], scope),))
        source = (props.get("source_id", ""),)
        return Hit(
            log.ids[found.row],
            "message",
            props["text"],
            score,
            validity.local(props, "at"),
            props.get("speaker"),
            source,
            why,
            shared_metadata([props]),
        )

    if found.instead_of and scope.visibility.shows(found.instead_of):
        path += (f"EVIDENCE for {_name(found.instead_of, scope)}", f"superseded by {_name(node, scope)}")
    elif found.ranking:
        path += (f"{'PART_OF' if node.label in ('Episode', 'Summary') else 'EVIDENCE for'} {_name(node, scope)}",)
    else:
        path += (_name(node, scope),)
    every = scope.evidence(node).tolist()
    rows = [row for row in every if scope.allowed[row]] or every
    said = {link.other: link.text for link in node.links if link.type == "EVIDENCE"}
    quotes = [
        said.get(log.ids[row]) or excerpt(log.props[row]["text"], scope.matches.importance, _QUOTE_LENGTH)
        for row in rows[-_QUOTED:]
    ]
    speakers = {log.props[row].get("speaker") for row in rows}
    return Hit(
        id=node.id,
        layer=node.label.lower(),
        text=text_of(node, scope),
        score=score,
        at=validity.began(node),
        speaker=speakers.pop() if len(speakers) == 1 else None,
        sources=tuple(log.props[row].get("source_id", "") for row in rows),
        why=Why(signals, path, tuple(dict.fromkeys(quotes))),
        metadata=shared_metadata(log.props[row] for row in every),
    )


def text_of(node: Node, scope: Scope) -> str:
    """A node's text, marked if it is no longer true."""
    text = scope.visibility.text(node)
    if not scope.over(node):
        return text
    return (
        f"{text} (until {node.props['invalid_at']:%Y-%m-%d})" if "invalid_at" in node.props else f"{text} (no longer)"
    )


def _best_words(found: Found, text: str, scope: Scope) -> str:
    """The sentence of a message that the ranker matched best or, where it read only an outline, an excerpt."""
    if len(text) > _QUOTE_LENGTH and found.ranking and found.rank < len(found.ranking.order):
        start, stop, _ = max(found.ranking.passages(found.rank), key=lambda passage: passage[2])
        if stop - start <= _QUOTE_LENGTH:
            return "… " * (start > 0) + text[start:stop].strip() + " …" * (stop < len(text))
    return excerpt(text, scope.matches.importance, _QUOTE_LENGTH)


def _to_message(found: Found, scope: Scope, signals: dict[str, float]) -> tuple[str, ...]:
    """The most direct way from the query to a ranked message."""
    log, query, row = scope.log, scope.query, found.row
    here = f"Message {log.props[row].get('source_id', '')}"
    for entity in query.who.entities:
        if row in log.mentioning[entity.id]:
            return "query", f"names {_name(entity, scope)}", f"mentioned in {here}"
    if signals.get("current"):
        return "query", "matches a message that is out of date", f"superseded by {here}"
    if shared := _shared(row, scope):
        return "query", f"shares {shared} with {here}"
    for other in (int(log.before[row]), int(log.after[row])):
        if (
            other != NOBODY
            and scope.visible[other]
            and signals.get("neighbours", 0) > 0
            and (shared := _shared(other, scope))
        ):
            return "query", f"shares {shared} with Message {log.props[other].get('source_id', '')}", f"NEXT to {here}"
    if signals.get("graph", 0) > 0 and found.ranking and found.rank and scope.visibility.messages is None:
        leader = int(found.ranking.rows[0])
        both = {link.other for link in log.links[row] if link.type == "MENTIONS"}
        both &= {link.other for link in log.links[leader] if link.type == "MENTIONS"}
        for entity in (scope.knowledge.nodes[id_] for id_ in sorted(both) if id_ in scope.knowledge.nodes):
            first = f"matches Message {log.props[leader].get('source_id', '')}"
            return "query", first, f"MENTIONS {_name(entity, scope)}", f"mentioned in {here}"
    if signals.get("time", 0) > 0 and query.days:
        return "query", f"names the date of {here}"
    return "query", f"{'is nearest in meaning to' if found.rank == 0 else 'is compared in meaning with'} {here}"


def _shared(row: int, scope: Scope) -> str:
    held = scope.matches.sections(np.array([row]))[0] if scope.matches.cover_of(row) else ()
    return ", ".join(f'"{word}"' for word, sections in zip(scope.query.words, held, strict=False) if sections)


def _name(node: Node, scope: Scope) -> str:
    name: str = node.props.get("name") or scope.visibility.text(node, "title" if "title" in node.props else "text")
    first_line = name.partition("\n")[0].lstrip("# ")
    return f'{node.label} "{first_line[:80]}"'

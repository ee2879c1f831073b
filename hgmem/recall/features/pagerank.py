"""Personalised PageRank over the candidates and the entities, items and topics that join them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from hgmem.recall.index.arrays import Codes, Rows
from hgmem.recall.index.encoding import Values
from hgmem.recall.index.knowledge import Knowledge
from hgmem.recall.index.log import Log

DAMPING = 0.7


@dataclass(frozen=True, slots=True)
class Web:
    """Edges from candidates, by their place in the list, to hubs."""

    members: Rows
    hubs: Rows
    ids: list[str]
    degrees: Values
    """An entity's counts all its messages, and what flows to those that are no candidates is lost."""


def weave(rows: Rows, log: Log, knowledge: Knowledge) -> Web:
    """The part of the graph around some messages."""
    speakers = {entity for (entity, _), count in log.voices.items() if count}
    codes, edges, degrees, topics = Codes(), list[int](), dict[str, int](), dict[str, list[str]]()
    for member, row in enumerate(rows.tolist()):
        hubs = {item.id for item in knowledge.holders("EVIDENCE", log.ids[row])}
        for type_, other, _ in log.links[row]:
            if type_ == "MENTIONS" and other not in speakers:
                hubs.add(other)
                degrees[other] = len(log.mentioning[other])
            elif type_ == "PART_OF" and other in knowledge.nodes:
                if other not in topics:
                    summaries = knowledge.linked(knowledge.nodes[other], "SUMMARIZES")
                    topics[other] = [summary.id for summary in summaries if summary.props.get("kind") == "topic"]
                hubs.update(topics[other])
        for hub in sorted(hubs):
            edges += member, codes[hub]
    members, hubs_ = np.array(edges, np.intp).reshape(-1, 2).T
    return Web(
        members,
        hubs_,
        list(codes),
        np.maximum([degrees.get(hub, 0) for hub in codes], np.bincount(hubs_)).astype(float),
    )


def pagerank(web: Web, seeds: Values, steps: int = 2) -> Values:
    """Each candidate's PageRank when walks restart at `seeds`, after `steps` trips to a hub and back."""
    degrees = np.maximum(np.bincount(web.members, minlength=len(seeds)), 1)
    rank = (1 - DAMPING) * seeds
    for _ in range(steps):
        at_hubs = DAMPING * np.bincount(web.hubs, (rank / degrees)[web.members], len(web.ids))
        rank = (1 - DAMPING) * seeds + DAMPING * np.bincount(web.members, (at_hubs / web.degrees)[web.hubs], len(seeds))
    return rank

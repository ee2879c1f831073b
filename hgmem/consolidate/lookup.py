"""Reading the knowledge layer back: finding an entity, the timeline, and an item's history."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from hgmem import schema
from hgmem.consolidate import entities, profile_page
from hgmem.consolidate.draft import Draft
from hgmem.consolidate.items import related
from hgmem.consolidate.resolved_claims import statements_in
from hgmem.consolidate.reviser import ledger_of
from hgmem.consolidate.turns import local, timestamp
from hgmem.errors import InputError
from hgmem.graph import Node, View, label_of

_NAMES_LISTED = 10


def find_entities(view: View, name: str) -> list[Node]:
    """The entities with this id, name or alias, most mentioned first."""
    if label_of(name) == "Entity" and (found := view.get([name])):
        return list(found.values())
    return sorted(entities.called(view, name), key=_prominence)


def _prominence(entity: Node) -> tuple[int, str]:
    return -entity.props["mentions"] - entity.props.get("messages", 0), entity.id


def find_entity(view: View, name: str, *, person: bool = False) -> Node:
    """Where a person is asked for, a speaker comes before other people, and they before a firm or a town."""
    nodes = find_entities(view, name)
    if person:
        people = [node for node in nodes if node.props["kind"] == "person"]
        nodes = [node for node in people if node.props.get("messages")] or people or nodes
    if not nodes:
        raise InputError(f"Nobody and nothing in this memory is called {name!r}. {profiled(view)}".strip())
    if len(nodes) > 1:
        choices = "; ".join(f"{node.id} ({', '.join([node.props['kind'], *node.props['aliases']])})" for node in nodes)
        raise InputError(f"{name!r} can mean several entities. Give an alias or an id: {choices}.")
    return nodes[0]


def profiled(view: View) -> str:
    described = view.get([node.others("DESCRIBES")[0] for node in view.scan("Profile")]).values()
    names = [node.props["name"] for node in sorted(described, key=_prominence)]
    return f"There are profiles of {', '.join(names[:_NAMES_LISTED])}." if names else ""


def sources_of(view: View, items: Iterable[Node]) -> dict[str, str]:
    messages = view.get({id_ for node in items for id_ in node.others("EVIDENCE")})
    return {id_: node.props["source_id"] for id_, node in messages.items()}


def evidence_of(node: Node, sources: Mapping[str, str]) -> tuple[str, ...]:
    ids = dict.fromkeys(said.message for said in statements_in(node.data))
    return tuple(sources[id_] for id_ in ids if id_ in sources)


def timeline(view: View, person: str | None) -> list[dict[str, Any]]:
    """The trusted events, oldest first. An undated one stands where it was said."""
    nodes = view.holders("Event", [find_entity(view, person, person=True).id]) if person else list(view.scan("Event"))
    nodes = [node for node in nodes if node.shelf]
    nodes.sort(key=lambda node: (timestamp(node.props.get("start_at") or node.props.get("recorded_at")), node.id))
    sources = sources_of(view, nodes)
    return [
        {
            **{name: node.props.get(name) for name in ("start_at", "end_at", "text", "status", "recorded_at")},
            "when": profile_page.when(node),
            "subject": statements_in(node.data)[0].subject.name,
            "sources": list(evidence_of(node, sources)),
            "id": node.id,
        }
        for node in nodes
    ]


def history(view: View, user_id: str, id_: str) -> list[dict[str, Any]]:
    """All that was said and done about an item's matter, or an entity's merges, oldest first."""
    node = view.get([id_]).get(id_)
    if node is None or node.label not in (*schema.ITEMS, "Entity"):
        raise InputError(f"{id_!r} is not a fact, preference, event or entity of this user.")
    draft = Draft(user_id, view)
    if node.label == "Entity":
        ledger = ledger_of(draft)
        times = sorted(ledger.merges[source].at for source, into in ledger.merged.items() if into == id_)
        return [_entry(at, "merged", node.props["name"], id_) for at in times]

    rivals = _rivals(draft, node)
    sources = sources_of(view, rivals)
    entries = []
    for item in sorted(rivals, key=lambda item: statements_in(item.data)[0].order):
        text, statements = item.props["text"], statements_in(item.data)
        for said in statements:
            if not said.entered:
                action = "stated" if said is statements[0] else "repeated"
                entries.append(_entry(said.at, action, text, item.id, sources.get(said.message), said.quote))
        marks = dict.fromkeys((mark.at, mark.action) for said in statements for mark in said.marks)
        entries += [_entry(at, action, text, item.id) for at, action in marks]
        if "invalid_at" in item.props and not statements[0].withdrawn:
            entries.append(_entry(item.props["invalid_at"], "superseded", text, item.id))
        elif statements[0].mistaken:
            entries.append(_entry(statements[-1].at, "corrected", text, item.id))
    return sorted(entries, key=lambda entry: timestamp(entry["at"]))


def _rivals(draft: Draft, item: Node) -> list[Node]:
    """An item, what corrections made of it, and all that these have replaced or been replaced by."""
    # A correction may have moved the item to another matter, but the two still share their claim.
    claims = {(said.message, said.fingerprint) for said in statements_in(item.data)}
    kin = [
        node
        for node in draft.holders(item.label, item.others("EVIDENCE"))
        if any(said.marks and (said.message, said.fingerprint) in claims for said in statements_in(node.data))
    ]
    near, homes = related(draft, [item, *kin]), {_home(node) for node in (item, *kin) if node.label != "Event"}
    found = {node.id for node in (item, *kin, *(node for node in near if _home(node) in homes))}
    chains = [{node.id, *node.others("SUPERSEDES")} for node in near]
    while more := {id_ for chain in chains if chain & found for id_ in chain} - found:
        found |= more
    return [node for node in near if node.id in found]


def _home(item: Node) -> str:
    return statements_in(item.data)[0].home


def _entry(
    at: datetime | None, action: str, text: str, id_: str, source: str | None = None, quote: str | None = None
) -> dict[str, Any]:
    return {"at": local(at, 0), "action": action, "text": text, "id": id_, "source": source, "quote": quote}

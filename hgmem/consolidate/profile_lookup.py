"""Reading a person's profile, now or at an earlier date."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from hgmem import schema
from hgmem.consolidate import item_nodes, lookup, profile_page, profiles, written
from hgmem.consolidate.reviser import Reviser
from hgmem.consolidate.speakers import NAMELESS
from hgmem.consolidate.turns import local
from hgmem.errors import InputError
from hgmem.graph import Node, View
from hgmem.records import CONFIDENT
from hgmem.results import Fact, Preference

_FIELDS = {"Fact": ("predicate", "value"), "Preference": ("target", "polarity", "kind", "strength")}
_ALL = 2**31 - 1


class ProfileReader:
    def __init__(self, view: View, reviser: Reviser, person: str | None) -> None:
        self._view, self._draft, self._ontology = view, reviser.draft, reviser.ontology
        self._now = datetime.now(UTC) if reviser.ledger.expiring else None
        self.entity = lookup.find_entity(view, person, person=True) if person is not None else self._owner()

    def _owner(self) -> Node | None:
        if id_ := profiles.owner_id(self._draft):
            return self._draft.one(id_)
        if self._view.page("Message", "", 1):
            raise InputError(
                "Nobody is named as this memory's owner. Name a person, or ingest again with `me` (--me) set to "
                f"your name in the chat. {lookup.profiled(self._view)}".strip()
            )
        return None

    def text(self) -> str:
        if self.entity is None:
            return profile_page.write(NAMELESS, [], self._ontology).text
        stored = self._draft.one(self._draft.id("Profile", self.entity.id))
        if stored and self._now is None:
            return str(stored.props["text"])
        text = profiles.page(self._draft, self._ontology, self.entity, self._now).text
        portrait = written.overlay_of(stored)  # it rests on no message that expires
        return written.with_portrait(text, portrait.text) if portrait else text

    def current(self, label: str) -> list[Any]:
        """The facts or preferences that hold, most salient first."""
        key = self.entity and item_nodes.shelf_key(self._draft, self.entity.id, label)
        nodes = self._draft.shelf([label], key, _ALL) if key else []
        return self._results(profiles.unexpired(self._draft, nodes, self._now))

    def past(self, as_of: datetime) -> tuple[str, list[Any], list[Any]]:
        """The text, facts and preferences at a date."""
        if self.entity is None:
            return self.text(), [], []
        nodes = [node for label in schema.ITEMS for node in self._view.holders(label, [self.entity.id])]
        held = [node for node in nodes if node.others("SUBJECT") == [self.entity.id] and _held(node, as_of)]
        held = sorted(profiles.unexpired(self._draft, held, self._now), key=lambda node: (-node.rank, node.id))
        of = {label: [node for node in held if node.label == label] for label in schema.ITEMS}
        read = [node for label, limit in profiles.ITEMS_READ.items() for node in of[label][:limit]]
        text = profile_page.write(self.entity.props["name"], read, self._ontology).text
        return text, self._results(of["Fact"]), self._results(of["Preference"])

    def _results(self, nodes: Iterable[Node]) -> list[Any]:
        nodes = list(nodes)
        sources, results = lookup.sources_of(self._view, nodes), []
        for node in nodes:
            props = node.props
            own: dict[str, Any] = {name: props.get(name) for name in ("text", *_FIELDS[node.label], "confidence")}
            own |= {name: local(props.get(name), props.get("utc_offset")) for name in ("valid_at", "invalid_at")}
            record = Fact if node.label == "Fact" else Preference
            results.append(record(id=node.id, **own, sources=lookup.evidence_of(node, sources)))
        return results


def _held(node: Node, as_of: datetime) -> bool:
    props = node.props
    began, ended = props.get("valid_at") or props.get("recorded_at"), props.get("invalid_at")
    trusted = props["confidence"] >= CONFIDENT and props.get("correction") not in ("retracted", "corrected")
    return trusted and (not began or began <= as_of) and (not ended or as_of < ended)

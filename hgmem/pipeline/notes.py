"""Notes: facts that a caller states outright, stored as messages whose analysis is fixed."""

from __future__ import annotations

import json
import secrets
from dataclasses import replace

from hgmem import recall
from hgmem.consolidate import corrections, log
from hgmem.consolidate.turns import Arrival, Prepared, Turn, message_id
from hgmem.graph import Change, View, digest
from hgmem.pipeline import arguments
from hgmem.pipeline.engine import Engine
from hgmem.pipeline.models import choose_embedder
from hgmem.records import Analysis, Claim, Message

CONVERSATION = "notes"
MAX_LENGTH = 10_000


def remember(engine: Engine, user_id: str, note: Message, key: str | None, *, pinned: bool) -> str:
    """Store a note, unless the same one holds already. Returns the id of its fact."""
    # An id of its own each time, so that a note can come back after another has replaced it, or it was forgotten.
    note = replace(note, conversation=CONVERSATION, id=f"note-{secrets.token_hex(8)}", source="api", user_id=user_id)
    analysis, embedder = _analysis(note, key), engine.models(user_id).embedder
    prepared = Prepared(analysis, *recall.encode(note, analysis, embedder))
    id_, items = message_id(user_id, note), []

    def work(view: View) -> Change | None:
        choose_embedder(embedder, view.head.model)
        reviser = engine.reviser(user_id, view)
        last = log.last_messages(reviser.draft, {CONVERSATION}).get(CONVERSATION)
        reviser.add([Arrival(id_, note, last.id if last else "", False, prepared)])
        [item] = reviser.draft.holders("Fact", [id_])
        if _holds_already(view, item.id, note):
            reviser = engine.reviser(user_id, view)
        items.append(item.id)
        if pinned and item.props.get("correction") != "pinned":
            items.append(corrections.mark(reviser, item.id, "pinned", arguments.now()))
        return reviser.draft.change(embedder.name)

    engine.write(user_id, work)
    return items[-1]


def _analysis(note: Message, key: str | None) -> Analysis:
    # A note with no key has a slot to itself. The same words under other metadata are another note, since a filter
    # shows a fact only if it shows all of its evidence.
    slot = key or digest(note.text, note.agent, json.dumps(note.metadata, sort_keys=True))
    claim = Claim(
        "fact",
        note.text,
        predicate="note",
        value=note.text,
        slot=f"note:{slot}",
        span=(0, len(note.text)),
        standalone=True,
        importance=1.0,
    )
    return Analysis(claims=(claim,), extractor="note")


def _holds_already(view: View, item_id: str, note: Message) -> bool:
    item = view.get([item_id]).get(item_id)
    if item is None or "invalid_at" in item.props:
        return False
    return any(
        (old.text, old.agent, old.metadata, old.expires_at) == (note.text, note.agent, note.metadata, note.expires_at)
        for old in (Turn.of(node).message for node in view.get(item.others("EVIDENCE")).values())
    )

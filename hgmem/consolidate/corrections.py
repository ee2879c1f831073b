"""What a user tells the memory about itself: corrections, merges, kinds, the owner's name and feedback."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from hgmem import schema
from hgmem.consolidate import names, references
from hgmem.consolidate.draft import properties
from hgmem.consolidate.marks import Marked, claims_of, fingerprint, swapped
from hgmem.consolidate.resolved_claims import statements_in
from hgmem.consolidate.reviser import Merge, Reviser
from hgmem.consolidate.turns import Mark, Turn
from hgmem.errors import InputError
from hgmem.graph import Link, Node
from hgmem.records import Claim


def mark(
    reviser: Reviser,
    item_id: str,
    action: str,
    at: datetime,
    value: str = "",
    polarity: str = "",
    dates: tuple[datetime, datetime] | None = None,
) -> str:
    """Note a correction on every statement of an item. Returns the id of the item that results."""
    draft, mark = reviser.draft, Mark("", action, at, value, polarity, dates=dates)
    item = _markable(draft.one(item_id), item_id, mark)
    places = {(said.message, said.number) for said in statements_in(item.data)}
    turns, anchors = [], []
    for turn in map(Turn.of, draft.get(sorted({message for message, _ in places})).values()):
        claims = claims_of(turn, reviser.ontology)
        own = [one for number, one in enumerate(claims) if (turn.id, number) in places]
        marks = {one.extracted: mark for one in own} | _on_events(mark, own, claims)
        placed = [replace(one, claim=fingerprint(anchor), anchor=anchor) for anchor, one in marks.items()]
        turns.append(turn.noting(marks=(*turn.notes.marks, *placed)))
        anchors.append(own[0].extracted)
    reviser.revise(changed=turns)
    last = max(n for n, one in enumerate(claims_of(turns[0], reviser.ontology)) if one.extracted == anchors[0])
    return next(
        node.id
        for node in draft.holders(item.label, [turns[0].id])
        if any((said.message, said.number) == (turns[0].id, last) for said in statements_in(node.data))
    )


def _markable(item: Node | None, item_id: str, mark: Mark) -> Node:
    if item is None or item.label not in schema.ITEMS:
        raise InputError(
            f"{item_id!r} is not a fact, preference or event of this user. Take the id from a profile or a search."
        )
    if any(said.marks and said.marks[-1].action == "corrected" for said in statements_in(item.data)):
        raise InputError(f"{item_id} has been corrected already. Use the id of the item that replaced it.")
    if mark.polarity and (item.label != "Preference" or mark.polarity not in ("like", "dislike")):
        raise InputError("Only a preference has a polarity, and it is 'like' or 'dislike'.")
    if mark.dates and item.label != "Event":
        raise InputError("Only an event has a date to correct.")
    return item


def _on_events(mark: Mark, own: list[Marked], claims: list[Marked]) -> dict[Claim, Mark]:
    """If somebody never lived in Porto, then neither did they move there, as the same sentence says."""
    marks = {}
    for fact in (
        one.claim for one in own if one.claim.layer == "fact" and one.claim.object and mark.action != "pinned"
    ):
        for event in claims:
            told = event.claim
            if (
                told.layer != "event"
                or (told.span, told.subject) != (fact.span, fact.subject)
                or told.importance != fact.importance
            ):
                continue
            text = swapped(told.text, fact.value, mark.value)
            if text is not None and not (event.marks and event.marks[-1].action == "corrected"):
                marks[event.extracted] = replace(mark, action="retracted" if mark.value else mark.action, value="")
    return marks


def merge(reviser: Reviser, entity_id: str, into_id: str, at: datetime) -> None:
    if entity_id == into_id:
        raise InputError("Those are one entity already.")
    reviser.ledger.merges = reviser.ledger.merges | {entity_id: Merge(into_id, at)}
    reviser.revise()


def unmerge(reviser: Reviser, entity_id: str, name: str) -> None:
    """Undo the merge that gave an entity this name or, if it is the entity's own, all merges into it."""
    merges = reviser.ledger.merges
    sources = {id_ for id_, into in reviser.ledger.merged.items() if into == entity_id}
    if not sources:
        raise InputError(f"Nothing has been merged into {name!r}. `merge` is what this undoes.")
    named = sources & {name, *reviser.resolver.unmerged(name)}
    undone = named or {id_ for id_ in sources if merges[id_].into == entity_id}
    reviser.ledger.merges = {id_: one for id_, one in merges.items() if id_ not in undone}
    reviser.revise()


def set_kind(reviser: Reviser, entity_id: str, kind: str | None) -> None:
    """With None, its mentions decide again."""
    if kind is not None and kind not in reviser.ontology.kinds:
        raise InputError(f"{kind!r} is no kind of entity. The kinds are {', '.join(reviser.ontology.kinds)}.")
    others = {id_: old for id_, old in reviser.ledger.kinds.items() if id_ != entity_id}
    reviser.ledger.kinds = others | {entity_id: kind} if kind else others
    reviser.revise()


def set_owners(reviser: Reviser, given: Sequence[str]) -> None:
    """Say which speakers are the owner. There may be several, since each export has its own spelling."""
    owners = tuple({name.casefold(): name for name in given}.values())
    if [name.casefold() for name in owners] != [name.casefold() for name in reviser.ledger.owners]:
        reviser.ledger.owners = owners
        reviser.revise()


def choose_owners(reviser: Reviser, given: Sequence[str]) -> None:
    """As `set_owners`, but only for names that speak, or as the name of an assistant's nameless user."""
    for name in given:
        refs = reviser.resolver.postings[references.name_key(names.key(name))]
        if any(ref.kind == "speaker" and ref.role in references.HUMANS for ref in refs):
            continue
        speakers = [node for node in reviser.draft.scan("Entity") if "messages" in node.props]
        speakers = [node for node in speakers if node.props["kind"] != "assistant"]
        users = {ref.key for ref in reviser.resolver.postings[references.USERS]}
        if not name.strip() or users != {"user"} or len(speakers) > 1:
            listed = ", ".join(sorted(node.props["name"] for node in speakers))
            raise InputError(f"Nobody called {name!r} speaks here. The speakers are {listed}.")
    set_owners(reviser, given)


def add_feedback(reviser: Reviser, data: bytes, message_ids: Sequence[str], at: datetime) -> None:
    draft = reviser.draft
    useful = draft.get(message_ids)  # some may have been erased since the search
    if useful:
        links = tuple(Link("FOUND_USEFUL", id_) for id_ in sorted(useful))
        id_ = draft.id("Feedback", at.isoformat(), data.decode())
        draft.put(Node(id_, "Feedback", properties(at=at), links, data=data))
        _count_uses(reviser, Counter(list(useful)))


def reset_feedback(reviser: Reviser) -> None:
    drop_feedback(reviser, reviser.draft.scan("Feedback"))


def drop_feedback(reviser: Reviser, nodes: Sequence[Node]) -> None:
    uses: Counter[str] = Counter()
    for node in nodes:
        uses.subtract(node.others("FOUND_USEFUL"))
        reviser.draft.delete(node.id)
    if uses:
        _count_uses(reviser, uses)


def _count_uses(reviser: Reviser, uses: Counter[str]) -> None:
    turns = map(Turn.of, reviser.draft.get(uses).values())
    reviser.revise(changed=[turn.noting(uses=turn.notes.uses + uses[turn.id]) for turn in turns])

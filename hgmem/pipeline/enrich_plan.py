"""What an LLM has not read or written yet, packed into calls."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from hgmem import filters
from hgmem.consolidate import written
from hgmem.consolidate.episodes import contents_of
from hgmem.consolidate.turns import Order, Turn
from hgmem.extract.llm_prompt import Passage, Shown
from hgmem.graph import Node, View, pages
from hgmem.pipeline.ingest import replies
from hgmem.pipeline.models import LLM, NOTE
from hgmem.recall.tokens import count_tokens

T = TypeVar("T")

MESSAGES, SUMMARIES = 60, 20  # in a call, so that its reply stays short too
MIN_STATEMENTS = 4  # fewer are their own summary
_LINE_TOKENS = 15


class Piece(NamedTuple):
    """Some of an episode's messages, to go in one call."""

    episode: str
    messages: tuple[str, ...]
    whole: bool
    """They are all its messages, so the call can summarise it."""
    tokens: int
    audience: str
    """Pieces share a call only if the same filters show them."""
    order: Order


def _unread(turn: Turn, now: datetime) -> bool:
    maker = turn.notes.analysis.extractor
    return maker != NOTE and not maker.startswith(LLM) and not filters.expired(turn.node.props, now)


def _readable(turn: Turn, budget: int) -> bool:
    """Only a person's own words say anything of them. One that would overfill a call keeps its local analysis."""
    message = turn.message
    own = message.role in ("user", "person") and not message.forwarded
    return own and len(message.text) < 10 * budget and count_tokens(message.text) <= budget


def readings(view: View, budget: int) -> list[list[Piece]]:
    """The calls that would read the rest, newest first."""
    pieces: list[Piece] = []
    now = datetime.now(UTC)
    for episodes in pages(view, "Episode", 100):
        found = view.get(id_ for node in episodes for id_ in contents_of(node.data).members)
        for node in episodes:
            members = [Turn.of(found[id_]) for id_ in contents_of(node.data).members if id_ in found]
            unread = [turn for turn in members if _unread(turn, now)]
            if any(_readable(turn, budget) for turn in unread):
                pieces += _pieces(node.id, members, unread, budget)
            elif not _by_llm(node) and len(unread) == len(members):
                pieces += [piece for piece in _pieces(node.id, members, unread, budget) if piece.whole]
    pieces.sort(key=lambda piece: (piece.audience, piece.order))
    calls = _packed(pieces, lambda piece: (piece.tokens, len(piece.messages), piece.audience), budget, MESSAGES)
    return sorted(calls, key=lambda call: call[-1].order, reverse=True)


def _pieces(episode: str, members: list[Turn], unread: list[Turn], budget: int) -> Iterator[Piece]:
    sizes = {turn.id: count_tokens(Shown(turn.message, _readable(turn, budget)).text) for turn in unread}
    for part in _packed(unread, lambda turn: (sizes[turn.id] + _LINE_TOKENS, 1, ""), budget, MESSAGES):
        audiences = {
            repr((sorted(one.metadata.items()), one.agent, one.expires_at)) for one in (t.message for t in part)
        }
        size = sum(sizes[turn.id] + _LINE_TOKENS for turn in part)
        ids = tuple(turn.id for turn in part)
        yield Piece(episode, ids, len(part) == len(members), size, repr(sorted(audiences)), part[0].notes.order)


def _packed(things: Iterable[T], measure: Callable[[T], tuple[int, int, str]], budget: int, most: int) -> list[list[T]]:
    """`measure` gives a thing's tokens, its count and what its companions must share."""
    packs: list[list[T]] = []
    used, counted, shared = 0, 0, None
    for thing in things:
        size, count, key = measure(thing)
        if key != shared or used + size > budget or counted + count > most:
            packs.append([])
            used, counted, shared = 0, 0, key
        packs[-1].append(thing)
        used, counted = used + size, counted + count
    return packs


class Reading(NamedTuple):
    """A call's messages as they are stored now."""

    passages: list[Passage]
    ids: list[str]
    """Of the messages shown, in order."""
    fresh: set[str]
    """Those that the call is for."""


def load(pieces: Sequence[Piece], budget: int, view: View) -> Reading:
    now, reading = datetime.now(UTC), Reading([], [], set())
    turns = {id_: Turn.of(node) for id_, node in view.get(id_ for piece in pieces for id_ in piece.messages).items()}
    turns = {id_: turn for id_, turn in turns.items() if _unread(turn, now)}
    before = {id_: Turn.of(node) for id_, node in view.get({turn.notes.after for turn in turns.values()}).items()}
    for piece in pieces:
        shown = []
        for turn in (turns[id_] for id_ in piece.messages if id_ in turns):
            lender, read = before.get(turn.notes.after), _readable(turn, budget)
            previous = lender.message if lender and replies(turn.message, lender.message) else None
            if lender and previous and read and reading.ids[-1:] != [lender.id]:
                shown.append(Shown(previous, False))
                reading.ids.append(lender.id)
            shown.append(Shown(turn.message, read, previous, turn.notes.analysis))
            reading.ids.append(turn.id)
            reading.fresh.add(turn.id)
        reading.passages.append(Passage(shown, piece.whole and turns.keys() >= set(piece.messages)))
    return reading


def _by_llm(node: Node) -> bool:
    overlay = written.overlay_of(node)
    return bool(overlay and overlay.author.startswith(LLM))


def unwritten(node: Node) -> written.Brief | None:
    """The brief of a node that lacks an LLM's text. A portrait is written again once the main facts have changed."""
    brief, overlay = written.brief(node), written.overlay_of(node)
    if overlay and _by_llm(node) and (node.label != "Profile" or overlay.basis == brief.basis):
        return None
    return brief if len(brief.statements) >= (1 if node.label == "Episode" else MIN_STATEMENTS) else None


def writings(view: View, budget: int, skipped: set[str]) -> list[list[str]]:
    """The calls that would write the rest, as the ids of their nodes. Profiles come first."""
    sized = [
        (node.id, sum(count_tokens(one.text) + _LINE_TOKENS for one in brief.statements))
        for label in reversed(written.LABELS)
        for page in pages(view, label)
        for node in page
        if node.id not in skipped and (brief := unwritten(node))
    ]
    return [[id_ for id_, _ in call] for call in _packed(sized, lambda pair: (pair[1], 1, ""), budget, SUMMARIES)]

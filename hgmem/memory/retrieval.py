"""Searching, and teaching the search."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

from hgmem.consolidate import corrections
from hgmem.errors import InputError
from hgmem.filters import Where
from hgmem.memory.base import Base
from hgmem.pipeline import arguments
from hgmem.pipeline.arguments import When
from hgmem.recall import Request
from hgmem.results import Hit, Hits


class Retrieval(Base):
    def search(
        self,
        query: str,
        user_id: str,
        *,
        top_k: int = 10,
        layers: Sequence[str] | None = None,
        as_of: When | None = None,
        now: When | None = None,
        since: When | None = None,
        until: When | None = None,
        speaker: str | None = None,
        conversation: str | None = None,
        min_score: float | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> list[Hit]:
        """The memories that best answer a query.

        `layers` picks from message, event, fact, preference, episode, summary and profile. `as_of` shows memory as
        it held then, and dates in the query are resolved against `now`. `where` hides the messages whose metadata,
        agent or conversation does not match, and all that was derived from them.
        """
        if not isinstance(min_score, Real | None):
            raise InputError(f"min_score must be a number from 0 to 1, not {repr(min_score)[:60]}.")
        request = Request(
            arguments.text(query, "query"),
            arguments.now(now),
            top_k=arguments.count(top_k, "top_k"),
            layers=None if layers is None else arguments.texts(layers, "layers"),
            as_of=arguments.through(as_of),
            since=arguments.time(since),
            until=arguments.through(until),
            speaker=arguments.name(speaker, "speaker"),
            conversation=arguments.name(conversation, "conversation"),
            min_score=min_score,
            where=Where.parse(where),
        )
        with self._index(user_id) as index:
            return Hits(index.search(request))

    def context(
        self,
        query: str,
        user_id: str,
        *,
        max_tokens: int = 1000,
        as_of: When | None = None,
        now: When | None = None,
        where: Mapping[str, Any] | None = None,
        count_tokens: Callable[[str], int] | None = None,
    ) -> str:
        """Working memory for an agent's prompt: constraints, the relevant part of the profile, and dated evidence.

        `count_tokens` gives the number of tokens in a text for your model. Without it, hgmem estimates.
        """
        if count_tokens is not None and not callable(count_tokens):
            raise InputError("count_tokens must be a function from a text to its number of tokens.")
        text, filter_ = arguments.text(query, "query"), Where.parse(where)
        request = Request(text, arguments.now(now), as_of=arguments.through(as_of), where=filter_)
        with self._index(user_id) as index:
            return index.context(request, arguments.count(max_tokens, "max_tokens"), count_tokens)

    def feedback(self, query: str, user_id: str, *, useful: Sequence[str], now: When | None = None) -> None:
        """Say which hits, by id, answered a query. It tunes this user's ranking and strengthens those memories."""
        ids = list(arguments.texts(useful, "useful"))
        if not ids:
            raise InputError("`useful` is empty. Give the id of at least one hit that helped.")
        with self._index(user_id) as index:
            lesson = index.lesson(Request(arguments.text(query, "query"), arguments.now(now)), ids)
        self._revise(user_id, corrections.add_feedback, lesson.data, lesson.messages, arguments.now())

    def reset_feedback(self, user_id: str) -> None:
        """Undo all of a user's feedback."""
        self._revise(user_id, corrections.reset_feedback)

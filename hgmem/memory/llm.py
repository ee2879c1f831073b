"""The two things that need an LLM. Nothing else ever calls it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from hgmem.errors import InputError
from hgmem.memory.base import Progress
from hgmem.memory.retrieval import Retrieval
from hgmem.models import llm
from hgmem.pipeline import answering, arguments, enrich
from hgmem.pipeline.arguments import When
from hgmem.results import Answer, Enrichment


class Consulting(Retrieval):
    def enrich(
        self,
        user_id: str,
        *,
        dry_run: bool = False,
        max_calls: int | None = None,
        max_tokens: int | None = None,
        call_tokens: int = 4000,
        concurrency: int = 4,
        progress: Progress | None = None,
    ) -> Enrichment:
        """Have the LLM read the messages that it has not read, and write titles, summaries and portraits.

        `dry_run` only counts the calls and their prompts' tokens, and `max_calls` and `max_tokens` cap those.
        `call_tokens` is the most chat text in one call. `progress` is told of each call. A run that is cut off resumes.
        """
        model = None if arguments.flag(dry_run, "dry_run") else self._llm()
        self._engine.require(arguments.user(user_id))
        limits = enrich.Limits(
            None if max_calls is None else arguments.count(max_calls, "max_calls"),
            None if max_tokens is None else arguments.count(max_tokens, "max_tokens"),
            arguments.count(call_tokens, "call_tokens"),
            arguments.count(concurrency, "concurrency"),
        )
        return enrich.Enricher(self._engine, user_id, model, limits, progress or (lambda _: None)).run()

    def ask(
        self,
        question: str,
        user_id: str,
        *,
        top_k: int = 20,
        as_of: When | None = None,
        now: When | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> Answer:
        """Have the LLM answer from what `search` recalls, citing its sources."""
        model = self._llm()
        hits = self.search(question, user_id, top_k=top_k, as_of=as_of, now=now, where=where)
        return answering.answer(model, question, hits, arguments.now(now or as_of))

    def _llm(self) -> llm.Model:
        if self._engine.llm is None:
            raise InputError("This needs an LLM. Open the memory with llm=hgmem.LLM('model'), or pass --llm MODEL.")
        return self._engine.llm

"""Running the user's own summariser, outside any transaction. Until it has answered, the extractive text stands."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING

from hgmem.consolidate import written
from hgmem.consolidate.draft import Draft
from hgmem.graph import Change, Node, View

if TYPE_CHECKING:
    from hgmem.pipeline.engine import Engine

_PAGE = 200


def rewrite(engine: Engine, user_id: str, nodes: Iterable[Node]) -> None:
    """Have it write those of the episodes and summaries that have only extractive text."""
    if engine.summariser is None:
        return
    texts: list[tuple[written.Brief, str]] = []
    failures: list[Exception] = []
    for brief in written.briefs(nodes):
        try:
            text = engine.summariser.summarise(brief.statements, kind=brief.kind)
            if not isinstance(text, str):
                raise TypeError(f"summarise() returned {type(text).__name__}, not str")
            texts.append((brief, text))
        except Exception as error:
            failures.append(error)

    def work(view: View) -> Change | None:
        draft = Draft(user_id, view)
        draft.get(brief.id for brief, _ in texts)
        for brief, text in texts:
            written.apply(draft, brief, text)
        return draft.change(view.head.model)

    if texts:
        engine.store.write(user_id, work)
    if failures:
        warnings.warn(
            f"The summariser failed on {len(failures)} of {len(failures) + len(texts)} texts ({failures[0]!r}). "
            "They keep their extractive text, and `rebuild` will try again.",
            RuntimeWarning,
            stacklevel=2,
        )


def everything(engine: Engine, user_id: str) -> None:
    """Have it write all the episodes and summaries afresh, but for those that an LLM wrote."""
    for label in ("Episode", "Summary") if engine.summariser else ():
        after = ""
        while page := engine.store.read(user_id, functools.partial(_page, label, after)):
            authors = [overlay.author if (overlay := written.overlay_of(node)) else "" for node in page]
            own = (node for node, author in zip(page, authors, strict=True) if author in ("", written.SUMMARISER))
            rewrite(engine, user_id, map(written.plain, own))
            after = page[-1].id


def _page(label: str, after: str, view: View) -> list[Node]:
    return view.page(label, after, _PAGE)

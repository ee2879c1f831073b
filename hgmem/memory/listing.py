"""Reading memories with no query."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from hgmem.errors import InputError
from hgmem.filters import Where
from hgmem.memory.base import Base
from hgmem.pipeline import arguments, listing
from hgmem.recall import LAYERS
from hgmem.results import Hit, Page


class Listing(Base):
    def get(self, id: str, user_id: str) -> Hit | None:
        """The memory of any layer that has this id, or None if this user has none or it has expired."""
        id_, sieve = arguments.text(id, "id"), listing.Sieve(arguments.now())
        return self._read(user_id, lambda view: listing.get(view, id_, sieve))

    def get_all(
        self,
        user_id: str,
        layers: Sequence[str] | None = None,
        where: Mapping[str, Any] | None = None,
        limit: int = 100,
        after: str | None = None,
    ) -> Page:
        """A page of memories, oldest first, less the items that no longer hold.

        `layers` and `where` are as in `search`. Pass a page's `next` as `after` to go on; it is None on the last.
        """
        chosen = LAYERS if layers is None else arguments.texts(layers, "layers")
        if not chosen or any(layer not in LAYERS for layer in chosen):
            raise InputError(f"`layers` cannot be {layers!r}. Leave it out, or choose from {', '.join(LAYERS)}.")
        if (limit := arguments.count(limit, "limit")) > listing.MAX_LIMIT:
            raise InputError(f"A page holds {listing.MAX_LIMIT:,} memories at most. Go on with `after`.")
        sieve, after = listing.Sieve(arguments.now(), Where.parse(where)), arguments.name(after, "after")
        return self._read(user_id, lambda view: self._engine.listings.page(view, user_id, chosen, sieve, limit, after))

"""The facade: all that a program or a front end can do with a memory. docs/api.md is its manual."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from typing import TYPE_CHECKING, Any, Self

from hgmem import readers
from hgmem.errors import InputError
from hgmem.memory.base import Path
from hgmem.memory.curation import Curation
from hgmem.memory.ingestion import Ingestion
from hgmem.memory.inspection import Inspection
from hgmem.memory.listing import Listing
from hgmem.memory.llm import Consulting
from hgmem.memory.maintenance import Maintenance
from hgmem.models.llm import Model, checked
from hgmem.ontology import load as load_ontology
from hgmem.pipeline import arguments, sources
from hgmem.pipeline.engine import Engine
from hgmem.records import Embedder, Extractor, Message, Summariser, Tally
from hgmem.results import Preview
from hgmem.stores import open_store

if TYPE_CHECKING:
    import pandas as pd

    from hgmem.stores.cypher import Recipe

__all__ = ["Memory", "cookbook", "preview", "read"]


def read(
    path: Path | pd.DataFrame,
    *,
    format: str | None = None,
    date_order: str | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    timezone: str | tzinfo = "UTC",
) -> Iterator[Message]:
    """Yield the messages of a file, zip, folder or DataFrame, storing nothing. Bad records become warnings.

    `timezone` only settles an abbreviation such as IST. A zoneless time stays zoneless.
    """
    zone = arguments.zone(timezone)
    return readers.read(path, format=format, date_order=date_order, columns=columns, encoding=encoding, zone=zone)


def preview(path: Path, *, timezone: str | tzinfo = "UTC", **settings: Any) -> Preview:
    """What an ingest would read. It takes the settings of `read`."""
    tally = Tally()
    return sources.preview(readers.read(path, zone=arguments.zone(timezone), tally=tally, **settings), tally)


def cookbook() -> dict[str, Recipe]:
    """The ready-made Cypher queries by name, each with its `description`, `query` and parameters' `defaults`."""
    from hgmem.stores import cypher

    return cypher.cookbook()


class Memory(Ingestion, Consulting, Listing, Inspection, Curation, Maintenance):
    """The memories of any number of users, in a file or in Neo4j. Safe to share between threads.

    Args:
        db: A file, created if missing, or a `neo4j://` or `bolt://` URI. By default `NEO4J_URI`.
        auth: Neo4j's (name, password). By default `NEO4J_USERNAME` and `NEO4J_PASSWORD`.
        database: Neo4j's database. By default `NEO4J_DATABASE`.
        embedder: A model's name, or an `Embedder`. By default the one that the store was built with.
        extractor: A spaCy pipeline's name, or an `Extractor`.
        summariser: A `Summariser` to write episodes and summaries.
        reranker: The name of a cross-encoder to refine searches.
        workers: Processes for a large ingest. By default one for each core, with the default models.
        ontology: A TOML file of more kinds and relationship types, or other cardinalities.
        llm: An `LLM` or a function from a prompt to its reply, for `enrich` and `ask`.
    """

    def __init__(
        self,
        db: Path | None = None,
        *,
        auth: tuple[str, str] | None = None,
        database: str | None = None,
        embedder: str | Embedder | None = None,
        extractor: str | Extractor | None = None,
        summariser: Summariser | None = None,
        reranker: str | None = None,
        workers: int | None = None,
        ontology: Path | None = None,
        llm: Model | None = None,
    ) -> None:
        db = os.environ.get("NEO4J_URI") if db is None else db
        if not isinstance(db, str | os.PathLike):
            raise InputError("Name a store: a file such as 'chats.hgmem', or a neo4j:// URI (or set NEO4J_URI).")
        workers = None if workers is None else arguments.count(workers, "workers")
        arguments.stage(None if isinstance(embedder, str) else embedder, "embedder", "embed")
        arguments.stage(None if isinstance(extractor, str) else extractor, "extractor", "extract")
        arguments.stage(summariser, "summariser", "summarise")
        terms = None if ontology is None else load_ontology(ontology)
        llm = checked(llm)
        self._address = db, auth, database
        store = open_store(*self._address)
        try:
            self._engine = Engine(store, embedder, extractor, summariser, reranker, workers, terms, llm)
        except BaseException:
            store.close()
            raise

    def warm(self, user_id: str | None = None) -> None:
        """Fetch and load the models now, and a user's search index, so that the first request is not slow."""
        self._engine.warm(None if user_id is None else arguments.user(user_id))

    def close(self) -> None:
        """Release the store and stop any workers."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

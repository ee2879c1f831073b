"""The server store: a native graph in Neo4j 5.26 or later."""

from hgmem.stores.neo4j.store import Neo4jStore

__all__ = ["Neo4jStore"]

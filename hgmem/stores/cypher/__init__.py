"""Read-only Cypher for users, with the same rules and result types on every store."""

from hgmem.stores.cypher.recipes import Recipe, cookbook
from hgmem.stores.cypher.runner import Cypher

__all__ = ["Cypher", "Recipe", "cookbook"]

"""Long-term memory from chat logs: a knowledge graph with personalised recall and no LLM."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hgmem.errors import HgmemError, InputError, ModelError, QueryError, StoreError
from hgmem.records import Analysis, Claim, Embedder, Extractor, Mention, Message, Statement, Summariser
from hgmem.results import Hit, Profile, Report

if TYPE_CHECKING:
    from hgmem.memory import Memory, cookbook, read

__all__ = [
    "Analysis",
    "Claim",
    "Embedder",
    "Extractor",
    "HgmemError",
    "Hit",
    "InputError",
    "Memory",
    "Mention",
    "Message",
    "ModelError",
    "Profile",
    "QueryError",
    "Report",
    "Statement",
    "StoreError",
    "Summariser",
    "cookbook",
    "read",
]


def __getattr__(name: str) -> Any:
    # On first use, so that `hgmem --help` and the workers do not load every stage.
    if name in ("Memory", "cookbook", "read"):
        return getattr(importlib.import_module("hgmem.memory"), name)
    raise AttributeError(f"module 'hgmem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

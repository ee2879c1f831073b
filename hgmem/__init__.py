"""Long-term memory from chat logs: a knowledge graph with personalised recall and no LLM."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from hgmem.errors import HgmemError, InputError, ModelError, QueryError, StoreError
from hgmem.records import Analysis, Claim, Embedder, Extractor, Mention, Message, Statement, Summariser
from hgmem.results import Hit, Profile, Report

if TYPE_CHECKING:
    from hgmem.aio import AsyncMemory
    from hgmem.memory import Memory, cookbook, read
    from hgmem.models.llm import LLM

__all__ = [
    "LLM",
    "Analysis",
    "AsyncMemory",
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

_HOMES = {"AsyncMemory": "aio", "Memory": "memory", "cookbook": "memory", "read": "memory", "LLM": "models.llm"}


def __getattr__(name: str) -> Any:
    # On first use, so that `hgmem --help` and the workers do not load every stage.
    if name in _HOMES:
        return getattr(importlib.import_module(f"hgmem.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'hgmem' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

"""Recall: what is precomputed for each message, and the per-user index that answers queries."""

from hgmem.recall.encoding import encode
from hgmem.recall.feedback import Lesson
from hgmem.recall.index import Index
from hgmem.recall.request import LAYERS, Request
from hgmem.recall.signals import GROUPS

__all__ = ["GROUPS", "LAYERS", "Index", "Lesson", "Request", "encode"]

"""Recall: what is precomputed for each message, and the per-user index that answers queries."""

from hgmem.recall.features.signals import GROUPS
from hgmem.recall.feedback import Lesson
from hgmem.recall.index.encoding import encode
from hgmem.recall.index.upgrading import upgrade
from hgmem.recall.index.user_index import Index
from hgmem.recall.request import LAYERS, Request

__all__ = ["GROUPS", "LAYERS", "Index", "Lesson", "Request", "encode", "upgrade"]

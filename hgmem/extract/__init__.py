"""Find entities, facts, preferences and events in English messages."""

from hgmem.extract.extractor import SpacyExtractor
from hgmem.extract.parser import skip_torch

__all__ = ["SpacyExtractor", "skip_torch"]

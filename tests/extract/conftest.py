from datetime import UTC, datetime

import pytest

from hgmem.extract import SpacyExtractor
from hgmem.records import Message

WEDNESDAY = datetime(2024, 3, 13, 12, tzinfo=UTC)


@pytest.fixture
def analyse():
    """Extract from one message, said on Wednesday 13 March 2024, perhaps in reply to an assistant."""

    def analyse(text, after=None, **fields):
        previous = Message(after, "assistant", "assistant") if isinstance(after, str) else after
        [analysis] = SpacyExtractor().extract([(Message(text, **{"at": WEDNESDAY, **fields}), previous)])
        return analysis

    return analyse

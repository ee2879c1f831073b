"""What every reader's messages go through."""

from __future__ import annotations

from collections.abc import Iterator

from hgmem.readers import limits, turns
from hgmem.readers.identity import Numbers, composed, digest, fingerprint, opening
from hgmem.readers.reading import Reading
from hgmem.records import Message
from hgmem.text.unicode import encodable


def finished(messages: Iterator[Message], reading: Reading, source: str) -> Iterator[Message]:
    """The messages with clean strings, their ids and their source."""
    numbers, unnamed = Numbers(), ""
    for message in messages:
        if len(message.text) > limits.MESSAGE_CHARS:
            reading.problem(f"a message is past the limit of {limits.MESSAGE_CHARS:,} characters")
            continue
        if not (text := composed(message.text).strip()):
            reading.skip(turns.EMPTY)
            continue
        if "\ufffd" in text:
            reading.note("some characters are damaged, and are kept as \ufffd. If many are, pass --encoding.")
        conversation = composed(message.conversation) or (unnamed := unnamed or opening([message]))
        yield Message(
            text=text,
            speaker=turns.signed(composed(message.speaker).strip() or "Unknown", message.role),
            role=message.role,
            at=message.at,
            conversation=conversation,
            id=encodable(message.id) or numbers.unique(digest(conversation, message.user_id, fingerprint(message))),
            title=composed(message.title).strip(),
            source=source,
            forwarded=message.forwarded,
            agent=encodable(message.agent),
            user_id=encodable(message.user_id),
            metadata=message.metadata,
            expires_at=message.expires_at,
        )

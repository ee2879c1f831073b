"""One user's memory for other programs: as a graph, and as training data."""

from collections.abc import Callable
from typing import BinaryIO

from hgmem.exports import graphml, training
from hgmem.graph import View

WRITERS: dict[str, Callable[[View, str, BinaryIO], None]] = {
    "graphml": graphml.write,
    "chat": training.write_chat,
    "pairs": training.write_pairs,
}

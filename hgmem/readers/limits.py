"""How much one input may hold. Each limit is far above real exports, and docs/formats.md states them."""

MESSAGE_CHARS = 1_000_000
RECORD_CHARS = 128_000_000
"""One line, or one JSON value that has to be held whole, such as a ChatGPT conversation."""
ZIP_DEPTH = 3
ZIP_RATIO = 250
ZIP_FREE_BYTES = 100_000_000
"""A zip may always expand to this much, whatever its ratio."""

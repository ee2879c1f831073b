"""A pandas DataFrame with a row for each message."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from hgmem.errors import InputError
from hgmem.readers import table
from hgmem.readers.io.files import File
from hgmem.readers.reading import Reading
from hgmem.records import Message


def as_file(source: object) -> File:
    """A stand-in, to give problems a name. Fails for anything but a DataFrame."""
    pandas = sys.modules.get("pandas")  # Whoever holds a DataFrame has imported it.
    if pandas is None or not isinstance(source, pandas.DataFrame):
        raise InputError(
            f"Cannot read this {type(source).__name__}. Pass a path or a pandas DataFrame; for a list, use add."
        )
    return File("DataFrame", PurePosixPath(), io.BytesIO, lambda _: None)


def read(frame: Any, reading: Reading) -> Iterator[Message]:
    import pandas as pd

    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame = frame.rename_axis("timestamp")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)

    def cell(value: object) -> object:
        if isinstance(value, str):
            return value.strip() or None
        if not pd.api.types.is_scalar(value):
            return value.tolist() if hasattr(value, "tolist") else value
        return None if pd.isna(value) else value

    def rows() -> Iterator[tuple[str, Sequence[Any]]]:
        for number, row in enumerate(frame.itertuples(index=False, name=None)):
            yield f"row {number}", [cell(value) for value in row]

    return table.read_rows(reading, [str(header).strip() for header in frame.columns], rows)

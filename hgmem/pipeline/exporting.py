"""Choosing the format of an export, and writing its file whole or not at all."""

from __future__ import annotations

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from hgmem import store_files
from hgmem.errors import InputError
from hgmem.graph import Store, View
from hgmem.pipeline import transfer

FORMATS = ("jsonl", "graphml", "html", "chat", "pairs")
_SQLITE = b"SQLite format 3\0"


def export(
    store: Store, path: str | os.PathLike[str], user_id: str | None, users: list[str], format_: str | None
) -> None:
    suffix = Path(path).suffix.lower().lstrip(".")
    format_ = format_ or (suffix if suffix in ("graphml", "html") else "jsonl")
    if format_ not in FORMATS:
        raise InputError(f"{format_!r} is not an export format. Choose from {', '.join(FORMATS)}.")
    if format_ == "jsonl":
        with _replacing(path) as file:
            transfer.export(store, user_id, file)
        return
    if len(users) != 1:
        raise InputError(f"A {format_} export is of one user. Name the user.")
    from hgmem import exports
    from hgmem.pipeline.browsing import offline

    writer = offline.write_page if format_ == "html" else exports.WRITERS[format_]

    def write(view: View) -> None:
        with _replacing(path) as file:
            writer(view, users[0], file)

    store.read(users[0], write)


@contextlib.contextmanager
def _replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that only its owner can read, and that takes the path's place once it is complete."""
    target = Path(path).expanduser().resolve()
    store_files.refuse(target)
    partial = target.with_name(f"{target.name[:50]}.{secrets.token_hex(4)}.partial")
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{target} is not a regular file. Give the name of a file to write.")
        if target.exists():
            with target.open("rb") as old:
                if old.read(len(_SQLITE)) == _SQLITE:
                    raise InputError(f"{target} is a database, and would be lost. Give another name to write to.")
        with _unfinished(partial) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


@contextlib.contextmanager
def _unfinished(path: Path) -> Iterator[BinaryIO]:
    """On Linux the file gets its name only once it is complete, so a kill leaves nothing. Elsewhere it is in sight."""
    with contextlib.ExitStack() as stack:
        try:
            descriptors = os.open("/proc/self/fd", os.O_RDONLY)
            stack.callback(os.close, descriptors)
            nameless = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)  # type: ignore[attr-defined, unused-ignore]
        except (AttributeError, OSError):
            path.touch(mode=0o600, exist_ok=False)
            yield stack.enter_context(path.open("wb"))
        else:
            yield stack.enter_context(open(nameless, "wb"))
            os.link(str(nameless), path, src_dir_fd=descriptors)

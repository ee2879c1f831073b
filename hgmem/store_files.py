"""The files of the stores that this process has open, which nothing but SQLite may open.

On POSIX, closing any descriptor of a file drops every lock that the process holds on it. Another process may then
delete the log that this one is writing to. So whatever opens a path that a caller gave asks here first.
"""

from __future__ import annotations

import contextlib
import os
import weakref
from pathlib import Path

from hgmem.errors import InputError

_open: weakref.WeakKeyDictionary[object, tuple[Path, ...]] = weakref.WeakKeyDictionary()


def register(owner: object, paths: tuple[Path, ...]) -> None:
    """Count these resolved paths as a store's, until `release` or the owner's end."""
    _open[owner] = paths


def release(owner: object) -> None:
    _open.pop(owner, None)


def in_use(path: str | os.PathLike[str]) -> bool:
    """Whether the path leads to an open store's file or log, by any name or link. It opens nothing."""
    own = [file for paths in _open.copy().values() for file in paths]
    if not own:
        return False
    try:
        status = os.stat(path)
    except ValueError:
        return False
    except OSError:  # a log comes and goes
        return Path(os.path.realpath(path)) in own
    for file in own:
        with contextlib.suppress(OSError):
            if os.path.samestat(status, file.stat()):
                return True
    return False


def refuse(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` if the path is `in_use`. Call it before opening or replacing the file."""
    if in_use(path):
        raise InputError(
            f"{path} is an open hgmem store, or part of one. Name another file. "
            "To move memories from one store to another, use `hgmem copy`."
        )

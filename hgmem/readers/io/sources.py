"""The files in a folder or zip. Nothing is unpacked."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from hgmem import store_files
from hgmem.errors import InputError
from hgmem.readers import limits
from hgmem.readers.io.files import File
from hgmem.text.unicode import encodable

_TOOLING = {"__MACOSX", ".git", ".venv", "node_modules", "__pycache__", ".ipynb_checkpoints", ".obsidian", ".trash"}


@dataclass
class Budget:
    """How many more bytes a zip, and the zips inside it, may expand to."""

    left: int


def on_disk(path: Path) -> File:
    store_files.refuse(path)

    def beside(relative: str) -> File | None:
        other = Path(os.path.normpath(path.absolute().parent / relative))
        return on_disk(other) if _is_input(other) else None

    return File(
        encodable(str(path)), PurePosixPath(Path(os.path.abspath(path)).as_posix()), lambda: path.open("rb"), beside
    )


def _is_input(path: Path) -> bool:
    return path.is_file() and not store_files.in_use(path)


def in_folder(folder: Path, unreadable: Callable[[OSError], None]) -> list[File]:
    files = []
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = [name for name in folders if name not in _TOOLING]
        files += [on_disk(path) for name in names if _is_input(path := Path(parent, name))]
    return _ordered(files)


def is_zip(file: File) -> bool:
    with file.open() as stream:
        return stream.read(4) in (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def in_zip(file: File, budget: Budget | None) -> Iterator[tuple[list[File], Budget]]:
    """A zip's files. `budget` is that of the zip around it, if any."""
    with ExitStack() as stack:
        stream = stack.enter_context(file.open())
        if budget is None:
            budget = Budget(max(limits.ZIP_FREE_BYTES, limits.ZIP_RATIO * stream.seek(0, os.SEEK_END)))
        else:  # Each step back in a compressed stream starts it again, so a zip inside a zip is copied out.
            inner, stream = stream, stack.enter_context(tempfile.SpooledTemporaryFile(1 << 25))
            shutil.copyfileobj(inner, stream)
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
        except (zipfile.BadZipFile, ValueError):
            raise InputError(f"{file.name}: the zip is cut off or damaged. Download it again.") from None
        entries = {_name(entry): entry for entry in archive.infolist() if not entry.is_dir()}
        budget.left -= sum(entry.file_size for entry in entries.values())
        if budget.left < 0:
            raise InputError(
                f"{file.name}: the zip expands past the limit of {limits.ZIP_RATIO} times its size. "
                "If you trust it, unpack it and pass the folder."
            )
        if any(entry.flag_bits & 1 for entry in entries.values()):
            raise InputError(f"{file.name}: the zip has a password. Unpack it and pass the folder.")

        def member(name: str) -> File:
            def beside(relative: str) -> File | None:
                other = posixpath.normpath(posixpath.join(posixpath.dirname(name), relative))
                return member(other) if other in entries else None

            return File(
                f"{file.name}/{name}", file.path / name.lstrip("/"), lambda: archive.open(entries[name]), beside
            )

        yield _ordered([member(name) for name in entries if _TOOLING.isdisjoint(name.split("/"))]), budget


def _name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if entry.flag_bits & 0x800:
        return name
    try:  # Slack and macOS write UTF-8 names without saying so.
        return name.encode("cp437").decode()
    except UnicodeError:
        return name


def _ordered(files: list[File]) -> list[File]:
    """By path, with `part 2` before `part 10`, and `chat.json` before `chat [part 2].json`."""
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda n: n[0].zfill(20), file.name.rsplit(".", 1)[0]))

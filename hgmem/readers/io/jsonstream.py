"""JSON and JSON Lines, one record at a time.

The standard decoder does the parsing, on a sliding window. Unlike the streaming parsers it gives exact line
numbers, and it takes the half surrogate pairs and NaNs that real exports contain.
"""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import IO, Any

from hgmem.errors import InputError
from hgmem.readers import limits
from hgmem.readers.io.files import File
from hgmem.readers.reading import Reading

Record = tuple[str, Any]
"""A position and the value there."""
Rest = Callable[[dict[str, Any]], None]

_WINDOW = 1 << 20
_SPACE = re.compile(r"[ \t\n\ufeff]*")
_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = "the JSON is nested too deeply (the limit is about 1,000 levels)"


class _Cursor:
    """A position in a JSON document, from which to take a whole value or step into a container."""

    def __init__(self, name: str, stream: IO[str]) -> None:
        self._name, self._stream = name, stream
        self._window, self._at = "", 0
        self._line, self._counted = 1, 0

    def line(self) -> int:
        self._line += self._window.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._at = _SPACE.match(self._window, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._window) or not self._extend():
                return self._window[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._window) - 12
                if not (ran_out and self._extend()):
                    self._at = error.pos
                    raise self._broken(error.msg.removesuffix(" at").removesuffix(" starting").lower()) from None
            except RecursionError:
                raise InputError(f"{self._name}: line {self.line()}: {_TOO_DEEP}. Remove that record.") from None
            except ValueError:
                raise self._broken("a number is too long") from None
            else:
                if end < len(self._window) - 2 or not self._extend():  # A number may go on past the window.
                    self._at = end
                    return value

    def items(self) -> Iterator[Record]:
        """The items of the array that starts here."""
        for number, _ in enumerate(self.steps("]"), 1):
            yield f"line {self.line()}, record {number}", self.value()

    def members(self) -> Iterator[str]:
        """The keys of the object that starts here. The caller takes each key's value."""
        for _ in self.steps("}"):
            if self.peek() != '"':
                raise self._broken("expecting a key")
            key = self.value()
            self._take(":")
            yield key

    def steps(self, close: str) -> Iterator[None]:
        """Stops before each entry of the container that starts here."""
        self._take("[{")
        while self.peek() != close:
            yield None
            if self.peek() != close:
                self._take(",")
        self._take(close)

    def _take(self, expected: str) -> None:
        if not (found := self.peek()) or found not in expected:
            raise self._broken(f"expecting '{expected}'")
        self._at += 1

    def _extend(self) -> bool:
        held = len(self._window) - self._at
        if held >= limits.RECORD_CHARS:
            raise InputError(
                f"{self._name}: line {self.line()}: one record is past the limit of "
                f"{limits.RECORD_CHARS:,} characters. Remove or split it."
            )
        if not (more := self._stream.read(min(max(_WINDOW, 2 * held), limits.RECORD_CHARS - held))):
            return False
        self.line()
        self._window, self._at, self._counted = self._window[self._at :] + more, 0, 0
        return True

    def _broken(self, reason: str) -> InputError:
        return InputError(
            f"{self._name}: the JSON is cut off or invalid at line {self.line()} ({reason}). "
            "Download or export the file again."
        )


def records(reading: Reading, *wrappers: str, checked: bool = False, rest: Rest | None = None) -> Iterator[Record]:
    """The lines of JSON Lines, the items of an array, or a lone object.

    An object that holds its records in an array under one of `wrappers` is unwrapped, and `rest` is shown its
    other members. A broken document raises before its first record, unless it has been `checked` by an earlier
    pass. A broken line is only reported.
    """
    by_line = _is_json_lines(reading.file)
    if not checked:
        deque(reading.file.lines() if by_line else _document(reading.file, wrappers), maxlen=0)
    yield from _lines(reading) if by_line else _document(reading.file, wrappers, rest)


def chats(file: File, inside: Collection[str] = ()) -> Iterator[tuple[dict[str, Any], Iterator[Record]]]:
    """Each object that has a `messages` array, as its other members and a stream of the messages.

    Such objects are sought at the top and under the keys in `inside`. A first pass checks the document and
    collects the other members, since they may come after the messages.
    """
    headers = []
    for header, messages in _chats(file, inside):
        headers.append(header)
        deque(messages, maxlen=0)
    for header, (_, messages) in zip(headers, _chats(file, inside), strict=True):
        yield header, messages
        deque(messages, maxlen=0)


def _is_json_lines(file: File) -> bool:
    lines = [line.strip() for line in file.head.lstrip().split("\n", 50)[:50] if line.strip()]
    if len(lines) < 2 or lines[0] == "{" or (lines[0].startswith("[") and not lines[0].endswith("]")):
        return False
    return _is_value(lines[0]) or (file.path.suffix != ".json" and any(map(_is_value, lines[1:])))


def _is_value(line: str) -> bool:
    try:
        return isinstance(_DECODER.decode(line.rstrip(",")), dict | list)
    except (ValueError, RecursionError):
        return False


def _lines(reading: Reading) -> Iterator[Record]:
    for number, line in enumerate(reading.file.lines(), 1):
        position = f"line {number}"
        if not (text := line.strip().lstrip("\ufeff").rstrip(",")):  # Joined files keep each one's byte-order mark.
            continue
        try:
            value = _DECODER.decode(text)
        except RecursionError:
            reading.problem(_TOO_DEEP, position)
        except ValueError:
            reading.problem("the line is cut off or is not valid JSON", position)
        else:
            yield position, value


def _document(file: File, wrappers: Collection[str], rest: Rest | None = None) -> Iterator[Record]:
    with file.text() as stream:
        cursor = _Cursor(file.name, stream)
        while start := cursor.peek():
            position = f"line {cursor.line()}"
            if start == "[":
                yield from cursor.items()
            elif start == "{" and any(map(file.has, wrappers)):
                for key in cursor.members():
                    if key in wrappers and cursor.peek() == "[":
                        yield from cursor.items()
                    elif (value := cursor.value()) and rest:
                        rest({key: value})
            else:
                yield position, cursor.value()


def _chats(file: File, inside: Collection[str]) -> Iterator[tuple[dict[str, Any], Iterator[Record]]]:
    def search(depth: int) -> Iterator[tuple[dict[str, Any], Iterator[Record]]]:
        if cursor.peek() == "[" and depth < 6:
            for _ in cursor.steps("]"):
                yield from search(depth + 1)
        elif cursor.peek() == "{" and depth < 6:
            header: dict[str, Any] = {}
            for key in cursor.members():
                if key == "messages" and cursor.peek() == "[":
                    yield header, cursor.items()
                elif key in inside:
                    yield from search(depth + 1)
                else:
                    header[key] = cursor.value()
        else:
            cursor.value()

    with file.text() as stream:
        cursor = _Cursor(file.name, stream)
        while cursor.peek():
            yield from search(0)

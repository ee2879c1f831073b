"""Decides whether a query only reads.

Both engines refuse writes themselves, but in read mode they still load files, call procedures and plugin functions,
or end transactions. They also disagree on comments and escapes. So a query is split into tokens and the engine gets
only what was checked: no comment, no backslash, no unusual space, and no string with a prefix.
"""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from hgmem.errors import QueryError

MAX_LENGTH = 100_000
MAX_NESTING = 50  # Neo4j's parser slows down steeply with depth, and cannot be interrupted

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
      | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
      | (?P<quoted>`(?:[^`\\]|``)*+`)
      | (?P<number>(?:0x[0-9a-f_]++|0o[0-7_]++|[0-9][0-9_]*+(?:\.[0-9_]++)?+(?:e[-+]?[0-9]++)?+)(?!\w))
      | (?P<parameter>\$\w+)
      | (?P<word>[^\W\d]\w*)
      | (?P<mark>(?!/\*)[-+*/%^=<>!~|&.,:;(){}\[\]$])""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}

_NESTING = dict.fromkeys("([{", 1) | dict.fromkeys(")]}", -1)
_PREAMBLE = {"EXPLAIN", "PROFILE", "CYPHER", "5", "25"}
_OPENERS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL", "LET", "FILTER", "FOR", "WHEN", "{"}
_WRITES = {"CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "DETACH", "FOREACH", "DROP", "ALTER"}
_COMMANDS = {"USE", "SHOW", "TERMINATE"}
_NAMESPACES = {
    *("date", "datetime", "localdatetime", "time", "localtime", "duration"),
    *("point", "vector.similarity", "coll", "string", "uuid"),
}
PROCEDURES = (
    "db.index.fulltext.queryNodes",
    "db.index.vector.queryNodes",
    "db.labels",
    "db.propertyKeys",
    "db.relationshipTypes",
)


class _Token(NamedTuple):
    kind: str
    text: str

    @property
    def keyword(self) -> str:
        return self.text.upper() if self.kind == "word" else ""

    @property
    def is_name(self) -> bool:
        return self.kind in ("word", "quoted")


_END = _Token("end", "")


def checked(query: str) -> tuple[str, dict[str, str]]:
    """The query to run in place of this one, and the strings that were moved out of it into parameters."""
    if len(query) > MAX_LENGTH:
        raise QueryError(f"The query is over {MAX_LENGTH:,} characters long. Pass long values as parameters.")
    tokens = list(_tokens(query))
    while tokens and (tokens[-1].kind == "space" or tokens[-1].text == ";"):
        tokens.pop()
    significant = [token for token in tokens if token.kind != "space"]
    _check_clauses(significant)
    _check_shape(significant)

    pieces: list[str] = []
    strings: dict[str, str] = {}
    for before, (kind, text) in pairwise([_END, *tokens]):
        if kind == "string" and before.kind in ("word", "parameter", "number"):
            if before.keyword == "S":
                raise QueryError("s'…' is refused, since it could hide code from the read-only check. Join with +.")
            pieces.append(" ")  # or a later Cypher might read the word as a prefix
        if kind == "space":
            text = re.sub(r"[^\n]", " ", text)  # same length, so an engine's line and column still hold
        elif kind == "string" and ("\\" in text or not text.isprintable()):
            name = f"_string{len(strings)}"
            strings[name] = _ESCAPE.sub(_unescape, text[1:-1])
            text = f"${name} "
        pieces.append(text)
    return "".join(pieces), strings


def outline(query: str) -> str:
    """A checked query's tokens, each followed by one space, with its strings emptied."""
    return "".join("'' " if kind == "string" else f"{text} " for kind, text in _tokens(query) if kind != "space")


def _tokens(query: str) -> Iterator[_Token]:
    at = 0
    while at < len(query):
        match = _TOKEN.match(query, at)
        if not match or (match.lastgroup == "quoted" and not match[0].isprintable()):
            line = query.count("\n", 0, at) + 1
            raise QueryError(
                f"The query cannot be read from {query[at : at + 20]!r} on line {line}. Close every quote and "
                "comment, and keep backslashes and unusual characters inside strings."
            )
        yield _Token(match.lastgroup or "", match[0])
        at = match.end()


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) == 5 else _ESCAPED.get(code, match[0])


def _check_clauses(tokens: list[_Token]) -> None:
    padded = [_END, _END, *tokens, _END]
    for at in range(2, len(padded) - 1):
        before, token, after = padded[at - 1 : at + 2]
        is_property = before.text == "." and padded[at - 2].kind != "number"
        if token.text == ";":
            raise QueryError("Run one Cypher statement at a time.")
        if token.keyword == "LOAD" and after.keyword == "CSV":
            raise QueryError("LOAD CSV is refused: queries are read-only and cannot read files. Pass parameters.")
        if token.keyword == "CALL" and after.is_name and not is_property:
            name, _ = _dotted(padded, at + 1)
            if name not in PROCEDURES:
                raise QueryError(
                    f"The procedure {name} is refused: queries are read-only. Allowed are {', '.join(PROCEDURES)}."
                )
        if token.is_name and not (before.text == "." and padded[at - 2].is_name):
            name, following = _dotted(padded, at)
            namespace = name.rpartition(".")[0].lower()
            if following.text == "(" and namespace and namespace not in _NAMESPACES and name not in PROCEDURES:
                raise QueryError(f"The function {name} is refused: read-only queries use built-in functions only.")
        is_clause = not is_property and (after.is_name or after.text == "(")
        if is_clause and (token.keyword in _COMMANDS or (token.keyword in _WRITES and before.text != ":")):
            raise QueryError(
                f"{token.keyword} is refused: queries are read-only. If it is a name, put it in backticks."
            )


def _check_shape(tokens: list[_Token]) -> None:
    first = next((token for token in tokens if token.text.upper() not in _PREAMBLE), _END)
    if first.text.upper() not in _OPENERS:
        raise QueryError(f"A read-only query starts with a clause such as MATCH, WITH or RETURN, not {first.text!r}.")
    if first.keyword != "CALL" and not any(token.keyword == "RETURN" for token in tokens):
        raise QueryError("The query has no RETURN. Add one that names the values you want.")
    if max(accumulate(_NESTING.get(token.text, 0) for token in tokens)) > MAX_NESTING:
        raise QueryError(f"The query nests brackets over {MAX_NESTING} deep. Split it up with WITH.")


def _dotted(tokens: list[_Token], at: int) -> tuple[str, _Token]:
    """The name `a.b.c` that starts here, and the token after it."""
    parts = [tokens[at].text.strip("`")]
    while tokens[at + 1].text == "." and tokens[at + 2].is_name:
        at += 2
        parts.append(tokens[at].text.strip("`"))
    return ".".join(parts), tokens[at + 1]

"""The cookbook: named queries, read from `graph_schema/queries/`.

A file opens with comment lines: its description, then `// $name = <JSON>` for each parameter's default.
"""

import json
import re
from typing import Any, NamedTuple

from hgmem import schema

_DEFAULT = re.compile(r"^// \$(\w+) = (.+)$", re.MULTILINE)
_DESCRIPTION = re.compile(r"^// (?!\$)(.+)$", re.MULTILINE)


class Recipe(NamedTuple):
    description: str
    query: str
    defaults: dict[str, Any]
    """A value for every parameter but `$user_id`."""


def cookbook() -> dict[str, Recipe]:
    """Every recipe by its name, in order."""
    files = sorted((schema.FOLDER / "queries").glob("*.cypher"))
    return {file.stem: _recipe(file.read_text(encoding="utf-8")) for file in files}


def _recipe(text: str) -> Recipe:
    header, _, query = text.partition("\n\n")
    defaults = {name: json.loads(value) for name, value in _DEFAULT.findall(header)}
    return Recipe(" ".join(_DESCRIPTION.findall(header)), query.strip(), defaults)

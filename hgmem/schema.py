"""The graph's definition, loaded from `graph_schema/`."""

import tomllib
from pathlib import Path
from typing import Any

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it beside the package.
FOLDER = _PACKAGE / "graph_schema" if (_PACKAGE / "graph_schema").is_dir() else _PACKAGE.parent / "graph_schema"

_DEFINITION = tomllib.loads((FOLDER / "schema.toml").read_text(encoding="utf-8"))

FORMAT_VERSION: int = _DEFINITION["format_version"]
LABELS: dict[str, dict[str, Any]] = _DEFINITION["labels"]
RELATIONSHIPS: dict[str, dict[str, Any]] = _DEFINITION["relationships"]

HELD_BY_END = frozenset(name for name, spec in RELATIONSHIPS.items() if spec.get("held_by") == "end")
TIMES = {
    label: tuple(name for name, prop in spec["properties"].items() if prop["type"] == "datetime")
    for label, spec in LABELS.items()
}
PRIVATE = frozenset(label for label, spec in LABELS.items() if spec.get("private"))
"""The labels of bookkeeping nodes, which have no properties or relationships, and are left out of what is shown."""
QUERYABLE = tuple(label for label in LABELS if label != "Posting")
"""The labels that Cypher and `stats` see. Postings are an index, which only happens to be kept as nodes."""
ITEMS = ("Event", "Fact", "Preference")


def describe() -> str:
    """The schema in a few lines, for a person or an agent about to write Cypher."""
    public = {label: spec for label, spec in LABELS.items() if label not in PRIVATE}
    lines = [f"(:{label} {{{', '.join(['id', 'user_id', *spec['properties']])}}})" for label, spec in public.items()]
    predicates = tomllib.loads((FOLDER / "ontology.toml").read_text(encoding="utf-8"))["predicates"].values()
    types = "|".join(dict.fromkeys(one["relationship"] for one in predicates if "relationship" in one))
    lines.append(f"(Entity)-[:{types} {{item, valid_at, invalid_at, role}}]->(Entity)")
    for name, spec in RELATIONSHIPS.items():
        arrow = f"-[:{name}{' {text}' if 'text' in spec else ''}]->"
        lines.append(", ".join(f"({start}){arrow}({end})" for start, end in spec["pairs"]))
    return "\n".join(lines)

"""The pages that describe the schema and the cookbook keep up with them.

To write docs/schema.md again: python tests/stores/test_docs.py
"""

from pathlib import Path

from hgmem import schema
from hgmem.ontology import DEFAULT
from hgmem.stores.cypher import cookbook

DOCS = Path(__file__).parents[2] / "docs"

INTRODUCTION = """\
# Graph schema

<!-- Written from graph_schema/schema.toml by `python tests/stores/test_docs.py`. Edit that file, not this one. -->

This is format {version}, the same on both stores. [Cypher](cypher.md) shows how to query it.

Every node has one label, a `user_id`, and an `id` that is unique across users. No relationship joins two users. Times
are in UTC. A property with no value is absent, and so null in Cypher. An *item* is an Event, a Fact or a Preference.

## Between entities

Each of these stands for one item, whose id is its `item` property. It has that item's `valid_at`, `invalid_at` and
`role`. [An ontology](graph.md#your-own-ontology) adds more.

| Type | A fact's `predicate` | From | To | Holds |
|---|---|---|---|---|"""


def _typed_rows():
    for name, one in DEFAULT.predicates.items():
        if one.relationship:
            stored = "" if name in ("likes", "dislikes") else f"`{one.stored_as or name}`"
            ends = " | ".join(", ".join(kinds) or "any" for kinds in (one.subjects, one.objects))
            yield f"| `{one.relationship}` | {stored} | {ends} | {one.cardinality} |"


def _pairs(spec):
    pairs = [["item" if label in schema.ITEMS else label for label in pair] for pair in spec["pairs"]]
    return ", ".join(dict.fromkeys(f"{start}→{end}" for start, end in pairs))


def _properties(properties):
    plain = [f"`{name}`" for name, one in properties.items() if "doc" not in one]
    lines = [f"- `{name}`: {one['doc']}" for name, one in properties.items() if "doc" in one]
    return ["", *(["- " + ", ".join(plain)] if plain else []), *lines] if properties else []


def schema_page():
    lines = [INTRODUCTION.format(version=schema.FORMAT_VERSION), *_typed_rows()]
    lines += ["", "## Between layers", "", "| Type | Joins | Its `text` |", "|---|---|---|"]
    lines += [f"| `{name}` | {_pairs(spec)} | {spec.get('text', '')} |" for name, spec in schema.RELATIONSHIPS.items()]
    items = [schema.LABELS[label]["properties"] for label in schema.ITEMS]
    shared = {name: one for name, one in items[0].items() if all(name in other for other in items)}
    lines += ["", "## Labels", "", "Every item has these properties.", *_properties(shared)]
    for label, spec in schema.LABELS.items():
        own = {name: one for name, one in spec["properties"].items() if label not in schema.ITEMS or name not in shared}
        private = " Private." * (label in schema.PRIVATE)
        lines += ["", f"**{label}** (`{spec['prefix']}_`). {spec['doc']}{private}", *_properties(own)]
    return "\n".join(lines) + "\n"


def test_the_schema_page_is_current():
    assert (DOCS / "schema.md").read_text(encoding="utf-8") == schema_page(), "run python tests/stores/test_docs.py"


def test_the_cypher_page_lists_every_recipe_with_its_parameters():
    page = (DOCS / "cypher.md").read_text(encoding="utf-8")
    for name, recipe in cookbook().items():
        assert f"`{name}`" + f" ({', '.join(recipe.defaults)})" * bool(recipe.defaults) in page


if __name__ == "__main__":
    (DOCS / "schema.md").write_text(schema_page(), encoding="utf-8")

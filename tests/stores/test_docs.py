"""The pages that describe the schema and the cookbook keep up with them.

To write docs/schema.md again: python tests/stores/test_docs.py
"""

from pathlib import Path

from hgmem import schema
from hgmem.stores.cypher import cookbook

DOCS = Path(__file__).parents[2] / "docs"

INTRODUCTION = """\
# Graph schema

<!-- Written from graph_schema/schema.toml by `python tests/stores/test_docs.py`. Edit that file, not this one. -->

This is format {version}, the same on both stores. [Cypher](cypher.md) shows how to query it.

Every node has one label, an `id` that is unique across users, and a `user_id`. No relationship joins two users. Times
are in UTC. A property with no value is absent, and so null in Cypher.
"""


def schema_page():
    lines = [INTRODUCTION.format(version=schema.FORMAT_VERSION)]
    lines += ["## Relationships", "", "| Type | From → to | Its `text` property |", "|---|---|---|"]
    for name, spec in schema.RELATIONSHIPS.items():
        pairs = ", ".join(f"{start} → {end}" for start, end in spec["pairs"])
        lines.append(f"| `{name}` | {pairs} | {spec.get('text', '')} |")
    lines += ["", "## Labels"]
    for label, spec in schema.LABELS.items():
        lines += ["", f"### {label}", "", f"{spec['doc']} Ids start with `{spec['prefix']}_`."]
        if spec["properties"]:
            lines += ["", "| Property | Type | Meaning |", "|---|---|---|"]
            lines += [
                f"| `{name}` | {one['type']} | {one.get('doc', '')} |" for name, one in spec["properties"].items()
            ]
    return "\n".join(lines) + "\n"


def test_the_schema_page_is_current():
    assert (DOCS / "schema.md").read_text(encoding="utf-8") == schema_page(), "run python tests/stores/test_docs.py"


def test_the_cypher_page_lists_every_recipe_with_its_parameters():
    page = (DOCS / "cypher.md").read_text(encoding="utf-8")
    for name, recipe in cookbook().items():
        assert f"| `{name}` | {', '.join(f'`{key}`' for key in recipe.defaults)} | {recipe.description} |" in page


if __name__ == "__main__":
    (DOCS / "schema.md").write_text(schema_page(), encoding="utf-8")

"""A tour of hgmem on the shipped sample."""

from __future__ import annotations

import contextlib
import shlex
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hgmem import sample
from hgmem.cli import options, output

if TYPE_CHECKING:
    from hgmem.memory import Memory

USER = "tessa"
_LINES_OF_A_SECTION = 4
_QUESTIONS = (
    ("Where do I live?", None),
    ("Where do I live?", "2025-02-01"),
    ("Do I like coffee?", None),
    ("What am I allergic to?", None),
    ("When is my half marathon?", None),
)
_RELATIONSHIPS = """\
MATCH (me {owner: true})-[r]->(o:Entity)
WHERE r.invalid_at IS NULL AND o.kind <> 'concept'
RETURN type(r) AS relationship, o.name AS name, o.kind AS kind
ORDER BY relationship, name"""
_TWO_HOPS = """\
MATCH (me {owner: true})-[tie:FRIEND_OF|RELATIVE_OF|PARTNER_OF]-(p)-[r:WORKS_AT|WORKS_AS|LIVES_IN]->(o)
RETURN tie.role AS her, p.name AS name, type(r) AS relationship, o.name AS object
ORDER BY name, relationship"""
_CHANGES = """\
MATCH (newer)-[:SUPERSEDES]->(older)
RETURN date(older.invalid_at) AS changed, older.text AS was, newer.text AS became
ORDER BY changed"""
_QUERIES = {
    "4. Her typed relationships, in Cypher": _RELATIONSHIPS,
    "5. Two hops through the graph": _TWO_HOPS,
    "6. What changed": _CHANGES,
}


@click.command()
@click.option("--db", metavar="FILE|URI", help=f"Keep the memory in this store, as user {USER}. Default: discard it.")
def demo(db: str | None) -> None:
    """Build a memory from sample chats, and ask it things."""
    with contextlib.ExitStack() as stack:
        store = db or str(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="hgmem-")), "demo.hgmem"))
        memory = stack.enter_context(options.open_memory(store, create=True))
        _ingest(memory)
        _profile(memory)
        _recall(memory)
        for heading, query in _QUERIES.items():
            _heading(heading)
            output.say(query + "\n", fg="cyan")
            output.say_frame(memory.cypher(query, user_id=USER), as_json=False, as_csv=False)
    _next_steps(db)


def _heading(text: str) -> None:
    output.say(f"\n{text}\n", bold=True, fg="blue")


def _ingest(memory: Memory) -> None:
    _heading("1. Chats in")
    output.say("The sample is invented: six months of chats between Tessa and an assistant.")
    with output.progress("Reading") as advance:
        report = memory.ingest(sample.PATH, USER, progress=advance)
    counts = memory.stats(USER)
    output.say(f"Messages: {report}")
    output.say(
        f"Built with no LLM: {counts['Fact']} facts, {counts['Preference']} preferences, {counts['Event']} events, "
        f"{counts['Episode']} episodes and {counts['Summary']} summaries."
    )


def _profile(memory: Memory) -> None:
    _heading("2. Her profile, in brief")
    for section in memory.profile(USER).text.split("\n## ")[1:]:
        title, *lines = (line.removeprefix("- ") for line in section.strip().split("\n"))
        more = len(lines) - _LINES_OF_A_SECTION
        text = "; ".join(lines[:_LINES_OF_A_SECTION]) + (f"; and {more} more" if more > 0 else "")
        output.say(f"{title:24}", bold=True, nl=False)
        output.say(output.wrapped(text, " " * 24).lstrip())


def _recall(memory: Memory) -> None:
    _heading("3. Recall, with the evidence")
    for number, (question, as_of) in enumerate(_QUESTIONS):
        output.say("\n" * bool(number) + question + (f"  (as of {as_of})" if as_of else ""), bold=True)
        for hit in memory.search(question, USER, top_k=1, as_of=as_of):
            about = f"{hit.layer}, {hit.at.date()}" if hit.at else hit.layer
            output.say(output.wrapped(f"{hit.text}  [{about}]", "  "))
            quoted = f": “{hit.why.evidence[0]}”" if hit.layer != "message" and hit.why.evidence else ""
            output.say(output.wrapped(f"from message {', '.join(hit.sources)}{quoted}", "  "), fg="cyan")


def _next_steps(db: str | None) -> None:
    _heading("Next")
    name = "demo.hgmem" if db is None else "URI" if "://" in db else shlex.quote(db)
    steps = {
        **({} if db else {f"hgmem demo --db {name}": "keep this memory"}),
        f"hgmem explore --db {name} --user {USER}": "browse it",
        "hgmem ingest your-export.zip": "build your own",
    }
    for command, purpose in steps.items():
        output.say(f"  {command:{max(map(len, steps))}}  # {purpose}")

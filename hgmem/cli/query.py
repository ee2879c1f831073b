"""Commands that read a memory."""

from __future__ import annotations

import sys
from typing import Any

import click

from hgmem import schema
from hgmem.cli import options, output
from hgmem.errors import InputError


@click.command()
@click.argument("query")
@options.db
@options.user
@click.option("--top-k", "-k", type=click.IntRange(min=1), default=10, metavar="N", help="How many hits. Default: 10.")
@options.layers
@options.as_of
@options.now
@click.option("--since", metavar="DATE", help="Only from this date.")
@click.option("--until", metavar="DATE", help="Only up to and including this date.")
@click.option("--speaker", metavar="NAME", help="Only what this speaker said.")
@click.option("--conversation", metavar="ID", help="Only this conversation.")
@options.where
@click.option("--min-score", type=float, metavar="X", help="Leave out hits that score less.")
@click.option("--reranker", metavar="NAME", help="Refine the order with this cross-encoder.")
@click.option("--explain", is_flag=True, help="Show each hit's signals, graph path and evidence.")
@options.as_json
def search(
    query: str,
    db: str,
    user: str | None,
    reranker: str | None,
    explain: bool,
    as_json: bool,
    **filters: Any,
) -> None:
    """Recall the memories that answer a query."""
    with options.open_user(db, user, reranker=reranker) as (memory, user):
        hits = memory.search(query, user, **filters)
    if as_json:
        output.say_json(hits)
    elif hits:
        output.say_hits(hits, explain=explain)
    else:
        output.say("Nothing recalled.")


@click.command()
@click.argument("query")
@options.db
@options.user
@click.option("--max-tokens", type=click.IntRange(min=1), default=1000, metavar="N", help="The budget. Default: 1000.")
@options.as_of
@options.now
@options.where
@options.as_json
def context(query: str, db: str, user: str | None, as_json: bool, **settings: Any) -> None:
    """Print working memory for an agent's prompt."""
    with options.open_user(db, user) as (memory, user):
        text = memory.context(query, user, **settings)
    output.say_json({"context": text}) if as_json else output.say(text)


@click.command()
@options.db
@options.user
@click.option("--person", metavar="NAME", help="Somebody other than the owner.")
@options.as_of
@click.option("--ids", is_flag=True, help="List every fact and preference with its id and sources.")
@options.as_json
def profile(db: str, user: str | None, person: str | None, as_of: str | None, ids: bool, as_json: bool) -> None:
    """Print what is known of the owner, or of another person."""
    with options.open_user(db, user) as (memory, user):
        found = memory.profile(user, person=person, as_of=as_of)
    if as_json:
        output.say_json(found)
    elif ids:
        rows = [(item.id, item.text, item.sources[:3]) for item in found.facts]
        rows += [(item.id, item.text, item.sources[:3]) for item in found.preferences]
        output.say_table(("id", "text", "sources"), rows)
    else:
        output.say(found.text)


@click.command()
@options.db
@options.user
@click.option("--person", metavar="NAME", help="Only the events that concern this person.")
@options.as_json
@options.as_csv
def timeline(db: str, user: str | None, person: str | None, as_json: bool, as_csv: bool) -> None:
    """List the events, oldest first."""
    with options.open_user(db, user) as (memory, user):
        output.say_frame(memory.timeline(user, person=person), as_json, as_csv, ("when", "status", "text"))


@click.command()
@click.argument("item")
@options.db
@options.user
@options.as_json
@options.as_csv
def history(item: str, db: str, user: str | None, as_json: bool, as_csv: bool) -> None:
    """Show how an item, given by id, was stated, replaced and corrected."""
    with options.open_user(db, user) as (memory, user):
        output.say_frame(memory.history(item, user), as_json, as_csv, ("at", "action", "text", "quote"))


def _parameters(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write each as NAME=VALUE")
    return {name: options.json_or_text(text) for name, _, text in (pair.partition("=") for pair in pairs)}


@click.command()
@click.argument("query", required=False)
@options.db
@click.option("--user", envvar="HGMEM_USER", metavar="ID", help="See only this user, and bind $user_id.")
@click.option("--name", metavar="NAME", help="Run a query from the cookbook.")
@click.option("--list", "listing", is_flag=True, help="List the cookbook's queries.")
@click.option("--schema", "describing", is_flag=True, help="Print the labels, properties and relationships.")
@click.option("--param", multiple=True, callback=_parameters, metavar="NAME=VALUE", help="Bind JSON, or else text.")
@click.option("--timeout", type=float, default=30.0, metavar="SECONDS", help="The time limit. Default: 30.")
@click.option("--max-rows", type=click.IntRange(min=1), default=100_000, metavar="N", help="Default: 100000.")
@options.as_json
@options.as_csv
def cypher(
    query: str | None,
    db: str,
    user: str | None,
    name: str | None,
    listing: bool,
    describing: bool,
    param: dict[str, Any],
    as_json: bool,
    as_csv: bool,
    **limits: Any,
) -> None:
    """Run a read-only Cypher query. With - for QUERY, read it from standard input."""
    from hgmem.memory import cookbook

    if (query is not None) + bool(name) + listing + describing != 1:
        raise click.UsageError("Give one of a QUERY, --name, --list or --schema.")
    if describing:
        return output.say(schema.describe())
    recipes = cookbook() if name or listing else {}
    if listing:
        rows = [(key, one.description, " ".join(one.defaults)) for key, one in recipes.items()]
        return output.say_json(recipes) if as_json else output.say_table(("name", "what it finds", "--param"), rows)
    if name:
        if name not in recipes:
            raise InputError(f"The cookbook has no query {name!r}. `hgmem cypher --list` shows them.")
        if unknown := param.keys() - recipes[name].defaults.keys():
            takes = ", ".join(recipes[name].defaults) or "none"
            raise InputError(f"{name} has no parameter {min(unknown)!r}. It takes: {takes}.")
        query, param = recipes[name].query, {**recipes[name].defaults, **param}
    text = sys.stdin.read() if query == "-" else query or ""
    with options.open_memory(db) as memory:
        if user is not None or ("$user_id" in text and "user_id" not in param):
            user = options.chosen_user(memory, user)
        return output.say_frame(memory.cypher(text, param, user, **limits), as_json, as_csv)


_LAYERS = {
    "Conversation": "conversations", "Message": "messages", "Entity": "entities", "Event": "events", "Fact": "facts",
    "Preference": "preferences", "Episode": "episodes", "Summary": "summaries", "Profile": "profiles",
}  # fmt: skip


@click.command()
@options.db
@options.any_user
@options.as_json
def stats(db: str, user: str | None, as_json: bool) -> None:
    """Show the users, and what each layer holds."""
    from hgmem.pipeline.models import is_older

    with options.open_memory(db) as memory:
        users = memory.users() if user is None else [options.chosen_user(memory, user)]
        counts = {name: memory.stats(name) for name in users}
        older = {name: sum(n for by, n in memory._extractors(name).items() if is_older(by)) for name in users}
    if as_json:
        return output.say_json(counts)
    for name, own in counts.items():
        output.say(name, bold=True)
        unbroken = ", ".join(f"{word}\xa0{own[label]:,}" for label, word in _LAYERS.items())
        output.say(output.wrapped(unbroken, "  ").replace("\xa0", " "))
        if older[name]:
            output.say(f"  An older extractor read {older[name]:,} of the messages. `hgmem rebuild` reads them again.")
    return None if counts else output.say("This store is empty. Add to it with `hgmem ingest`.")

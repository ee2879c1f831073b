"""Commands that read memories with no query."""

from __future__ import annotations

import json
from typing import Any

import click

from hgmem.cli import options, output
from hgmem.errors import InputError


@click.command()
@click.argument("id")
@options.db
@options.user
@options.as_json
def get(id: str, db: str, user: str | None, as_json: bool) -> None:
    """Show one memory in full, by its id."""
    with options.open_user(db, user) as (memory, user):
        hit = memory.get(id, user)
    if hit is None:
        raise InputError(f"{user} has no memory with the id {id!r}. Take one from `hgmem search` or `hgmem get-all`.")
    if as_json:
        output.say_json(hit)
        return
    output.say(
        "  ".join(filter(None, (hit.layer, f"{hit.at:%Y-%m-%d %H:%M}" if hit.at else "", hit.speaker))), bold=True
    )
    output.say(hit.text)
    metadata = json.dumps(hit.metadata, ensure_ascii=False) if hit.metadata else ""
    for name, value in (("sources", ", ".join(hit.sources)), ("metadata", metadata)):
        if value:
            output.say(f"{name}: {value}", fg="cyan")


@click.command("get-all")
@options.db
@options.user
@options.layers
@options.where
@click.option("--limit", default=100, type=click.IntRange(min=1), metavar="N", help="The page's size. Default: 100.")
@click.option("--after", metavar="CURSOR", help="Go on from the page that printed this.")
@options.as_json
def get_all(db: str, user: str | None, as_json: bool, **settings: Any) -> None:
    """List memories page by page, oldest first."""
    with options.open_user(db, user) as (memory, user):
        page = memory.get_all(user, **settings)
    if as_json:
        output.say_json({"hits": page, "next": page.next})
        return
    output.say_hits(page, scores=False) if page else output.say("No memories.")
    if page.next:
        output.say(f"For more, add --after={page.next}", err=True)

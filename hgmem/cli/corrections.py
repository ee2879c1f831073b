"""Commands that correct a memory or teach it."""

from __future__ import annotations

import click

from hgmem.cli import options, output


def _done(as_json: bool, text: str, **result: object) -> None:
    output.say_json(result) if as_json else output.say(text)


@click.command()
@click.argument("query", required=False)
@options.db
@options.user
@click.option("--useful", multiple=True, metavar="ID", help="A hit that answered the query. Repeat for more.")
@options.now
@click.option("--reset", is_flag=True, help="Undo all of this user's feedback.")
@options.as_json
def feedback(
    query: str | None, db: str, user: str | None, useful: tuple[str, ...], now: str | None, reset: bool, as_json: bool
) -> None:
    """Say which hits answered a query, to improve later searches."""
    if (bool(query), bool(useful)) != (not reset, not reset):
        raise click.UsageError("Give a QUERY with --useful, or else --reset.")
    with options.open_user(db, user) as (memory, user):
        memory.feedback(query, user, useful=useful, now=now) if query else memory.reset_feedback(user)
    _done(as_json, "All feedback is undone." if reset else "Noted.", useful=useful, reset=reset)


@click.command()
@click.argument("item")
@options.db
@options.user
@options.as_json
def retract(item: str, db: str, user: str | None, as_json: bool) -> None:
    """Say that a fact, preference or event, given by id, was never true."""
    with options.open_user(db, user) as (memory, user):
        memory.retract(item, user)
    _done(as_json, f"Retracted. To undo it: hgmem pin --undo {item}", id=item)


@click.command()
@click.argument("item")
@options.db
@options.user
@click.option("--value", metavar="TEXT", help="A fact's right value, a preference's target or an event's text.")
@click.option("--polarity", type=click.Choice(["like", "dislike"]), help="The preference's right polarity.")
@click.option("--on", metavar="DATE", help="The event's right date.")
@options.as_json
def correct(
    item: str, db: str, user: str | None, value: str | None, polarity: str | None, on: str | None, as_json: bool
) -> None:
    """Put right a fact, preference or event, given by id."""
    with options.open_user(db, user) as (memory, user):
        new = memory.correct(item, user, value=value, polarity=polarity, on=on)
    _done(as_json, f"Corrected. It is now {new}.", id=new)


@click.command()
@click.argument("item")
@options.db
@options.user
@click.option("--undo", is_flag=True, help="Undo a pin or a retraction.")
@options.as_json
def pin(item: str, db: str, user: str | None, undo: bool, as_json: bool) -> None:
    """Keep a fact or preference, given by id, from fading."""
    with options.open_user(db, user) as (memory, user):
        memory.pin(item, user, pinned=not undo)
    _done(as_json, "Undone." if undo else "Pinned.", id=item, pinned=not undo)


@click.command()
@click.argument("entity")
@click.argument("into")
@options.db
@options.user
@options.as_json
def merge(entity: str, into: str, db: str, user: str | None, as_json: bool) -> None:
    """Say that two entities, given by name or id, are one."""
    with options.open_user(db, user) as (memory, user):
        memory.merge(entity, into, user)
    _done(as_json, f"{entity} is now part of {into}.", entity=entity, into=into)


@click.command()
@click.argument("entity")
@options.db
@options.user
@options.as_json
def unmerge(entity: str, db: str, user: str | None, as_json: bool) -> None:
    """Undo a merge, given the name that was merged."""
    with options.open_user(db, user) as (memory, user):
        memory.unmerge(entity, user)
    _done(as_json, f"{entity} stands alone again.", entity=entity)


@click.command("set-kind")
@click.argument("entity")
@click.argument("kind", required=False)
@options.db
@options.user
@options.as_json
def set_kind(entity: str, kind: str | None, db: str, user: str | None, as_json: bool) -> None:
    """Say what kind an entity is, such as product or person. With no KIND, its mentions decide again."""
    with options.open_user(db, user) as (memory, user):
        memory.set_kind(entity, kind, user)
    _done(as_json, f"The kind of {entity} is now {kind or 'left to its mentions'}.", entity=entity, kind=kind)

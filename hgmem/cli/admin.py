"""Commands that erase, rebuild, verify or move a memory."""

from __future__ import annotations

import math
import sys
from typing import Any

import click

from hgmem.cli import options, output

_MESSAGES_SHOWN = 50
_replace = click.option("--replace", is_flag=True, help="Overwrite a user whom the target holds already.")


@click.command()
@options.db
@options.user
@click.option(
    "--message", metavar="ID", help="A message's source id or hit id, or a fact's id for the messages behind it."
)
@click.option("--conversation", metavar="ID", help="A conversation's id.")
@click.option("--entity", metavar="NAME", help="Whatever mentions, or was said by, this name.")
@click.option("--before", metavar="DATE", help="Whatever was said before this date.")
@options.where
@click.option("--everything", is_flag=True, help="The whole user, who must be named with --user.")
@click.option("--dry-run", is_flag=True, help="List what would go, and erase nothing.")
@click.option("--no-scrub", is_flag=True, help="Erase at once, and leave wiping the file to `hgmem scrub`.")
@options.as_json
def forget(db: str, user: str | None, dry_run: bool, no_scrub: bool, as_json: bool, **conditions: Any) -> None:
    """Erase messages, and all that was derived from them."""
    if conditions["everything"] and user is None:
        raise click.UsageError("--everything erases a whole user. Name them with --user.")
    with options.open_memory(db) as memory:
        # Erasing a user who is gone already is no mistake: it finishes a wipe that was cut off.
        user = options.chosen_user(memory, user, create=conditions["everything"])
        erasure = memory.forget(user, dry_run=dry_run, scrub=not no_scrub, **conditions)
    if as_json:
        return output.say_json(erasure)
    if not erasure.removed and not erasure.edited:
        return output.say("No message matches.")
    oldest_first = sorted(erasure.messages, key=lambda message: message.at.timestamp() if message.at else -math.inf)
    for message in oldest_first[:_MESSAGES_SHOWN] if dry_run else ():
        day = f"{message.at:%Y-%m-%d}" if message.at else "undated   "
        output.say(f"{day}  {output.line(f'{message.speaker}: {message.text}', 100)}")
    if dry_run and len(erasure.messages) > _MESSAGES_SHOWN:
        output.say(f"... and {len(erasure.messages) - _MESSAGES_SHOWN:,} more, which --json lists.")
    if erasure.edited:
        verb = "Would take" if dry_run else "Took"
        output.say(f"{verb} the name out of titles, ids, corrections or the owner: {erasure.edited:,} in all.")
    counts = ", ".join(f"{count:,} {label}" for label, count in erasure.removed.items())
    return output.say(f"{'Would erase' if dry_run else 'Erased'} these nodes: {counts}.") if counts else None


@click.command()
@options.db
@options.as_json
def scrub(db: str, as_json: bool) -> None:
    """Erase expired messages, and wipe erased words from the files."""
    with options.open_memory(db) as memory:
        expired = memory.scrub()
    if as_json:
        return output.say_json({"expired": expired})
    for user, count in expired.items():
        output.say(f"Erased {count:,} expired message{'s' * (count != 1)} of {user}.")
    return output.say("Scrubbed the store.")


@click.command()
@options.db
@options.any_user
@click.option(
    "--stage", type=click.Choice(["extract", "embed", "derive"]), help="Run only this model, or with `derive` none."
)
@click.option("--overwrite", is_flag=True, help="Also replace what an LLM or a custom extractor found.")
@options.model
@options.ontology
@options.workers
@options.as_json
def rebuild(
    db: str, user: str | None, stage: str | None, overwrite: bool, model: str | None, as_json: bool, **settings: Any
) -> None:
    """Derive everything again from the stored messages. If it is cut off, run it again to go on."""
    with options.open_memory(db, embedder=model, **settings) as memory:
        users = memory.users() if user is None else [options.chosen_user(memory, user)]
        counts = {name: memory.stats(name)["Message"] for name in users}
        with output.progress("Rebuilding", sum(counts.values())) as advance:
            memory.rebuild(user, stage=stage, overwrite=overwrite, progress=advance)
    _say_counts("Rebuilt", counts, as_json)


@click.command()
@options.db
@options.any_user
@options.as_json
def check(db: str, user: str | None, as_json: bool) -> None:
    """Verify that the graph is whole, and is what its messages imply."""
    with options.open_memory(db) as memory:
        faults = memory.check(user)
    if as_json:
        output.say_json({"faults": faults})
    elif faults:
        output.say("\n".join(faults[:_MESSAGES_SHOWN]))
        output.say(f"Faults: {len(faults):,}. `hgmem rebuild` derives everything again from the messages.")
    else:
        output.say("No faults.")
    sys.exit(bool(faults))


@click.command()
@click.argument("source")
@click.argument("target")
@options.any_user
@_replace
@options.as_json
def copy(source: str, target: str, user: str | None, replace: bool, as_json: bool) -> None:
    """Copy memories from one store to another, running no model."""
    with options.open_memory(source) as origin:
        user = user and options.chosen_user(origin, user)
        with options.open_memory(target, create=True) as destination:
            _say_counts("Copied", origin.copy(destination, user, replace=replace), as_json)


@click.command()
@click.argument("path")
@options.db
@options.any_user
@click.option(
    "--format",
    type=click.Choice(["jsonl", "graphml", "html", "chat", "pairs"]),
    help="A backup (the default), a graph for Gephi, the explorer, or training data.",
)
@options.as_json
def export(path: str, db: str, user: str | None, format: str | None, as_json: bool) -> None:
    """Write a backup, a GraphML graph or training data to a file."""
    with options.open_memory(db) as memory:
        memory.export(path, user, format=format)
    output.say_json({"path": path}) if as_json else output.say(f"Wrote {path}.")


@click.command("import")
@click.argument("path")
@options.db
@_replace
@options.as_json
def import_(path: str, db: str, replace: bool, as_json: bool) -> None:
    """Load a backup that `hgmem export` wrote."""
    with options.open_memory(db, create=True) as memory:
        _say_counts("Imported", memory.import_(path, replace=replace), as_json)


def _say_counts(verb: str, counts: dict[str, int], as_json: bool) -> None:
    if as_json:
        return output.say_json(counts)
    lines = [f"{verb} {user}: {count:,} message{'s' * (count != 1)}." for user, count in counts.items()]
    return output.say("\n".join(lines) or "There are no users.")

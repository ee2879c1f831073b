"""Commands that put messages in."""

from __future__ import annotations

import re
import sys
import warnings
from typing import Any

import click

from hgmem.cli import options, output
from hgmem.errors import InputError
from hgmem.results import Preview, Report

_agent = click.option("--agent", metavar="NAME", help="The agent that stores it.")


def _columns(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str] | None:
    pairs = [pair for value in values for pair in re.split(r",\s*(?=\w+=)", value)]
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write each as FIELD=HEADER, such as text=Body,speaker=From")
    return {field.strip(): header for field, _, header in (pair.partition("=") for pair in pairs)} or None


@click.command()
@click.argument("path")
@options.db
@options.user
@click.option("--me", metavar="NAME", help="The speaker who is you, in a human chat.")
@click.option("--timezone", default="UTC", metavar="ZONE", help="Where you were, such as Europe/Oslo. Default: UTC.")
@click.option("--format", metavar="NAME", help="The format, if it is not recognised, or markdown for notes.")
@click.option("--date-order", metavar="dmy|mdy|ymd", help="How to read a date such as 03/04/25.")
@click.option("--columns", multiple=True, callback=_columns, metavar="FIELD=HEADER,...", help="A table's columns.")
@click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1252, if it is detected wrongly.")
@options.metadata
@options.expires_at
@click.option("--dry-run", is_flag=True, help="Show the format, speakers, dates and counts, and store nothing.")
@click.option("--restore", is_flag=True, help="Bring back messages that were forgotten.")
@click.option("--per-user", is_flag=True, help="PATH has a folder for each user, or a user column.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster. Implies --per-user.")
@options.model
@options.ontology
@options.workers
@options.as_json
def ingest(
    path: str,
    db: str,
    user: str | None,
    me: str | None,
    timezone: str,
    metadata: dict[str, Any] | None,
    expires_at: str | None,
    dry_run: bool,
    restore: bool,
    per_user: bool,
    scheduler: str | None,
    model: str | None,
    ontology: str | None,
    workers: int | None,
    as_json: bool,
    **reading: Any,
) -> None:
    """Store the chats in a file, zip or folder."""
    from hgmem import memory as library

    many = per_user or bool(scheduler)
    named = click.get_current_context().get_parameter_source("user") == click.core.ParameterSource.COMMANDLINE
    if many and (named or me):
        raise click.UsageError("--per-user and --scheduler take the users from PATH. Leave out --user and --me.")
    if dry_run:
        found = library.preview(path, timezone=timezone, **reading)
        (output.say_json if as_json else _say_preview)(found)
        sys.exit(any(problem.fatal for problem in found.problems))

    if options.is_missing(db) and not many:  # so that a bad file leaves no empty store behind
        with warnings.catch_warnings(action="ignore"):
            next(library.read(path, **reading), None)
    with output.progress("Ingesting") as advance:
        settings = {"timezone": timezone, "restore": restore, "progress": advance, **reading}
        settings |= {"metadata": metadata, "expires_at": expires_at}
        with options.open_memory(db, create=True, embedder=model, ontology=ontology, workers=workers) as memory:
            if many:
                reports = memory.ingest_many(path, scheduler=scheduler, **settings)
            else:
                user = options.chosen_user(memory, user, create=True)
                reports = {user: memory.ingest(path, user, me=me, **settings)}
    if as_json:
        output.say_json(reports if many else reports[user or ""])
    else:
        _say_reports(reports)
    sys.exit(any(problem.fatal for report in reports.values() for problem in report.problems))


def _say_reports(reports: dict[str, Report]) -> None:
    for user, report in reports.items():
        output.say(f"{user or 'No user'}: {report}")


def _say_preview(found: Preview) -> None:
    def counted(counts: Any) -> str:
        shown = [f"{output.line(name, 60)} ({count:,})" for name, count in list(counts.items())[:20]]
        return ", ".join(shown) + (f" and {len(counts) - 20:,} more" if len(counts) > 20 else "")

    dates = f"{found.first:%Y-%m-%d} to {found.last:%Y-%m-%d}" if found.first and found.last else "none"
    rows = {
        "Format": counted(found.formats),
        "Messages": f"{found.messages:,}",
        "Conversations": f"{found.conversations:,}",
        "Speakers": counted(found.speakers),
        "Dates": dates + (f" ({found.undated:,} undated)" if found.undated and found.first else ""),
        "Skipped": counted(found.skipped) or "none",
    }
    for name, value in rows.items():
        output.say(f"{name + ':':15}{value}")
    for remark in str(Report(problems=found.problems, notes=found.notes)).split("\n")[1:]:
        output.say(remark)
    output.say("Nothing was stored.")


@click.command()
@click.argument("text")
@options.db
@options.user
@click.option("--at", metavar="TIME", help="When it was said. Default: now.")
@click.option("--name", metavar="NAME", help="Who said it. Default: the owner.")
@click.option("--role", metavar="ROLE", help="user, assistant, tool or document.")
@click.option("--conversation", metavar="ID", help="The conversation that it belongs to.")
@click.option("--id", metavar="ID", help="Your own id for it, or with --replace the id of a hit.")
@_agent
@options.metadata
@options.expires_at
@click.option("--replace", is_flag=True, help="Edit the stored message that has this --id.")
@click.option("--restore", is_flag=True, help="Store it even if it was forgotten.")
@options.model
@options.ontology
@options.as_json
def add(
    text: str, db: str, user: str | None, model: str | None, ontology: str | None, as_json: bool, **keys: Any
) -> None:
    """Store one message. With - for TEXT, read it from standard input."""
    settings = {name: keys.pop(name) for name in ("at", "metadata", "expires_at", "replace", "restore")}
    message = {"content": _words(text), **{key: value for key, value in keys.items() if value is not None}}
    with options.open_user(db, user, create=True, embedder=model, ontology=ontology) as (memory, user):
        report = memory.add(message, user, keep_tools=True, **settings)
    output.say_json(report) if as_json else _say_reports({user: report})


@click.command()
@click.argument("text")
@options.db
@options.user
@click.option("--key", metavar="KEY", help="What it is about. It supersedes the last note with this key.")
@click.option("--pinned", is_flag=True, help="Put it in every context.")
@_agent
@click.option("--at", metavar="TIME", help="When it began to hold. Default: now.")
@options.metadata
@options.expires_at
@options.model
@options.ontology
@options.as_json
def remember(
    text: str, db: str, user: str | None, model: str | None, ontology: str | None, as_json: bool, **settings: Any
) -> None:
    """Store a note as a fact, word for word. TEXT may be - as for add."""
    words = _words(text)
    with options.open_user(db, user, create=True, embedder=model, ontology=ontology) as (memory, user):
        id_ = memory.remember(words, user, **settings)
    output.say_json({"id": id_}) if as_json else output.say(f"{user}: remembered as {id_}.")


def _words(text: str) -> str:
    try:
        words = sys.stdin.read().strip() if text == "-" else text
    except UnicodeDecodeError:
        raise InputError("Standard input is not UTF-8. Convert it, or save it and use `hgmem ingest`.") from None
    if not words.strip():
        raise InputError("The message is empty. Give some text to remember.")
    return words


@click.command()
@click.argument("speakers", metavar="NAME...", nargs=-1, required=True)
@options.db
@options.user
@options.as_json
def owner(speakers: tuple[str, ...], db: str, user: str | None, as_json: bool) -> None:
    """Say which speaker is you. Give several names if your chats differ."""
    with options.open_user(db, user) as (memory, user):
        memory.set_owner(speakers, user)
    output.say_json({"owner": speakers}) if as_json else output.say(f"{user}: the owner is {', '.join(speakers)}.")

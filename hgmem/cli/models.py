"""Commands that get the models ready."""

from __future__ import annotations

import time
from pathlib import Path

import click

from hgmem.cli import options, output
from hgmem.models import fetching


@click.command("fetch-models")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def fetch_models(folder: Path) -> None:
    """Put the models in a folder, to copy to an offline machine.

    There, set HGMEM_CACHE to the folder. These are the default models: for another, give --model its own folder.
    """
    fetching.fetch_all(folder.expanduser())
    output.say(f"The models are in {folder}. Copy that folder anywhere, and set HGMEM_CACHE to it.")


@click.command()
@options.db
@click.option("--user", metavar="ID", help="Also prepare this user's search index.")
@options.model
@options.as_json
def warm(db: str, user: str | None, model: str | None, as_json: bool) -> None:
    """Fetch and try the models now, so that later commands need not."""
    began = time.monotonic()
    with options.open_memory(db, create=user is None, embedder=model) as memory:
        memory.warm(user and options.chosen_user(memory, user))
    seconds = round(time.monotonic() - began, 1)
    output.say_json({"seconds": seconds}) if as_json else output.say(f"Ready after {seconds} s.")

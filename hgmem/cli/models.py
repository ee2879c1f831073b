"""The command that prepares for offline use."""

from __future__ import annotations

from pathlib import Path

import click

from hgmem.cli import output
from hgmem.models import fetching


@click.command("fetch-models")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def fetch_models(folder: Path) -> None:
    """Put the models in a folder, to copy to an offline machine.

    There, set HGMEM_CACHE to the folder. These are the default models: for another, give --model its own folder.
    """
    fetching.fetch_all(folder.expanduser())
    output.say(f"The models are in {folder}. Copy that folder anywhere, and set HGMEM_CACHE to it.")

"""Commands that hand a memory to a browser or an agent."""

from __future__ import annotations

import importlib.util
import tempfile
import webbrowser
from pathlib import Path

import click

from hgmem.cli import options, output
from hgmem.errors import HgmemError


@click.command()
@options.db
@options.user
@click.option("--output", "-o", "path", metavar="FILE", help="Write the page here instead of opening it.")
def explore(db: str, user: str | None, path: str | None) -> None:
    """Browse a memory in one page that works offline."""
    with options.open_user(db, user) as (memory, user):
        # The browser reads the page after this process has gone, so a temporary one has to stay.
        page = Path(path or Path(tempfile.mkdtemp(prefix="hgmem-"), "memory.html"))
        memory.export(page, user, format="html")
    output.say(f"Wrote {page}. It holds the text of the chats, and `hgmem forget` does not reach it.")
    if path is None and not webbrowser.open(page.as_uri()):
        output.say("No browser could be started. Open that file in one.")


@click.command()
@options.db
@options.user
@click.option("--agent", metavar="NAME", help="Recorded with what this agent stores. Default: the client's own name.")
@click.option("--allow-forget", is_flag=True, help="Also offer the tool that erases messages.")
def mcp(db: str, user: str | None, agent: str | None, allow_forget: bool) -> None:
    """Serve one user's memory to an agent, by MCP over stdio."""
    if importlib.util.find_spec("mcp") is None:
        raise HgmemError("The MCP server needs the MCP SDK. Run `pip install 'hgmem[mcp]'`.")
    from hgmem.server.mcp import server

    with options.open_user(db, user, create=True) as (memory, user):
        memory.stats(user)  # a user id that cannot be used fails now, and not in every call
        server(memory, user, agent=agent, allow_forget=allow_forget).run("stdio")

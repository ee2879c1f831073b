"""Commands that hand a memory to a browser or an agent."""

from __future__ import annotations

import importlib.util
import os
import secrets
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import platformdirs

from hgmem.cli import options, output
from hgmem.errors import HgmemError

if TYPE_CHECKING:
    from hgmem.memory import Memory
    from hgmem.server.access import Grant

_SERVER = ("fastapi", "uvicorn", "limits", "mcp")
_SHORT_TOKEN = 16
_allow_forget = click.option("--allow-forget", is_flag=True, help="Also offer the MCP tool that erases messages.")


@click.command()
@options.db
@options.user
@click.option("--output", "-o", "path", metavar="FILE", help="Write the page here instead of opening it.")
@click.option("--live", is_flag=True, help="Serve all of the memory, with real recall and corrections, until Ctrl-C.")
def explore(db: str, user: str | None, path: str | None, live: bool) -> None:
    """Read, search and correct a memory in a browser."""
    if live and path:
        raise click.UsageError("--live writes no page. Leave out --output.")
    with options.open_user(db, user) as (memory, user):
        if live:
            return _explore_live(memory, user)
        page = Path(path or _browsable_folder() / "hgmem-explorer.html")
        memory.export(page, user, format="html")
    output.say(f"Wrote {page}. It holds the text of the chats, and `hgmem forget` does not reach it.")
    if path is None and not webbrowser.open(page.as_uri()):
        output.say("No browser could be started. Open that file in one.")
    return None


def _explore_live(memory: Memory, user: str) -> None:
    _require("server", *_SERVER)
    from hgmem.server import access, app, running

    token = secrets.token_urlsafe(32)
    with (
        running.listen("127.0.0.1", 0) as listener,
        tempfile.TemporaryDirectory(prefix="hgmem-", dir=_browsable_folder()) as folder,
    ):
        address = f"{running.url(listener)}/#token={token}"
        # Through a private file, since other users of this machine can read a browser's arguments.
        door = Path(folder, "open.html")
        door.write_text(f'<meta http-equiv="refresh" content="0;url={address}">', encoding="ascii")
        memory.warm(user)
        output.say(f"Until Ctrl-C, the explorer is at {address}")
        threading.Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()  # some browsers block
        running.run(app.create(memory, [access.grant(token=token, user=user)]), listener)


def _browsable_folder() -> Path:
    """A browser from Snap or Flatpak can see neither the temporary folder nor hidden ones."""
    downloads = platformdirs.user_downloads_path()
    return downloads if downloads.is_dir() else Path.home()


@click.command()
@options.db
@options.user
@click.option("--agent", metavar="NAME", help="Recorded with what this agent stores. Default: the client's own name.")
@_allow_forget
def mcp(db: str, user: str | None, agent: str | None, allow_forget: bool) -> None:
    """Serve one user's memory to an agent, by MCP over stdio."""
    _require("mcp", "mcp")
    from hgmem.server.mcp import server

    with options.open_user(db, user, create=True) as (memory, user):
        memory.stats(user)  # a user id that cannot be used fails now, and not in every call
        server(memory, user, agent=agent, allow_forget=allow_forget).run("stdio")


@click.command()
@options.db
@click.option("--host", default="127.0.0.1", metavar="ADDRESS", help="Where to listen. Default: 127.0.0.1.")
@click.option("--port", default=8765, type=click.IntRange(0, 65535), metavar="N", help="Default: 8765. 0 picks one.")
@click.option("--user", metavar="ID", help="Limit $HGMEM_TOKEN, or the token that is made, to this user.")
@click.option("--read-only", is_flag=True, help="Limit that token to reading.")
@click.option("--tokens", type=click.Path(path_type=Path), metavar="FILE", help="A TOML file of more tokens.")
@click.option("--allow-host", "hosts", multiple=True, metavar="NAME", help="Answer to this name too. Repeatable.")
@click.option("--allow-origin", "origins", multiple=True, metavar="URL", help="Let this site's pages call. Repeatable.")
@click.option(
    "--rate",
    default=30_000,
    type=click.IntRange(min=1),
    metavar="N",
    help="A token's requests a minute. Default: 30000.",
)
@_allow_forget
@options.model
@options.ontology
@options.llm
@options.base_url
def serve(
    db: str,
    host: str,
    port: int,
    user: str | None,
    read_only: bool,
    tokens: Path | None,
    hosts: tuple[str, ...],
    model: str | None,
    ontology: str | None,
    llm: str | None,
    base_url: str | None,
    **settings: Any,
) -> None:
    """Serve memories over HTTP and MCP, to whoever has a token.

    The token is $HGMEM_TOKEN. If there is none, and no --tokens, one is made and printed.
    """
    _require("server", *_SERVER)
    from hgmem.server import app, running

    grants, made = _grants(tokens, user, read_only)
    with (
        running.listen(host, port) as listener,
        options.open_memory(
            db, create=True, embedder=model, ontology=ontology, llm=options.chosen_llm(llm, base_url)
        ) as memory,
    ):
        served = app.create(
            memory, grants, hosts=[*hosts, host, running.url(listener).removeprefix("http://")], **settings
        )
        memory.warm(user)
        if made:
            output.say(f"Token: {made}")
        output.say(f"Serving at {running.url(listener)}")
        running.run(served, listener)


def _grants(tokens: Path | None, user: str | None, read_only: bool) -> tuple[list[Grant], str | None]:
    """What every token allows, and the token that had to be made, if one did."""
    from hgmem.server import access

    given = os.environ.get("HGMEM_TOKEN")
    made = None if given or tokens else secrets.token_urlsafe(32)
    grants = access.read_grants(tokens) if tokens else []
    if given or made:
        grants.append(access.grant(token=given or made, user=user, read_only=read_only))
    elif user is not None or read_only:
        raise click.UsageError("--user and --read-only limit $HGMEM_TOKEN. Limit those in --tokens in that file.")
    if any(len(one.token) < _SHORT_TOKEN for one in grants):
        output.say(f"A token has under {_SHORT_TOKEN} characters, so it could be guessed.", err=True)
    return grants, made


def _require(extra: str, *packages: str) -> None:
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        raise HgmemError(f"This needs {', '.join(missing)}. Run `pip install 'hgmem[{extra}]'`.")

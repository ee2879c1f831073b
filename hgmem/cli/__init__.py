"""The `hgmem` command."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import logging
import os
import sys
from typing import Any

import click

from hgmem.cli import output
from hgmem.errors import HgmemError

# By heading in the help: each command's name, and the module that defines it.
_COMMANDS = {
    "Start": {"demo": "demo", **dict.fromkeys(("ingest", "add", "remember", "owner"), "ingest")},
    "Recall": {
        **dict.fromkeys(("search", "context", "profile", "timeline", "history", "cypher", "stats"), "query"),
        **dict.fromkeys(("get", "get-all"), "listing"),
    },
    "With an LLM": dict.fromkeys(("enrich", "ask"), "llm"),
    "Explore and serve": dict.fromkeys(("explore", "serve", "mcp"), "serve"),
    "Improve": {
        **dict.fromkeys(("feedback", "retract", "correct", "pin", "merge", "unmerge", "set-kind"), "corrections"),
        "eval": "evaluate",
    },
    "Look after": {
        **dict.fromkeys(("forget", "scrub", "rebuild", "check", "copy", "export", "import"), "admin"),
        **dict.fromkeys(("fetch-models", "warm"), "models"),
    },
}
_MODULES = {name: module for commands in _COMMANDS.values() for name, module in commands.items()}


class _Commands(click.Group):
    """Loads only the command that is run, and reports failures in a line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(importlib.import_module(f"hgmem.cli.{_MODULES[cmd_name]}")).values()
        return next(one for one in defined if isinstance(one, click.Command) and one.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in _COMMANDS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            with formatter.section(heading):
                formatter.write_dl(
                    [(f"{name:12}", one.get_short_help_str(68)) for name, one in commands.items() if one]
                )

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except HgmemError as error:
            raise click.ClickException(output.safe(str(error))) from error
        except KeyboardInterrupt:
            output.say("Interrupted. What was finished is stored; run the command again to go on.", err=True)
            sys.exit(130)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("HGMEM_DEBUG"):
                raise
            text = f"{type(error).__name__}: {error}. Set HGMEM_DEBUG=1 to see where this happened."
            raise click.ClickException(output.safe(text)) from error


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        output.say(record.getMessage(), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="hgmem")
def cli() -> None:
    """Long-term memory from chat logs: a knowledge graph with personalised recall and no LLM."""


def main() -> None:
    # Windows would give a pipe or a file its legacy code page. What PowerShell sends may start with a byte order mark.
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            errors = "strict" if stream is sys.stdin else "replace"
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else encoding, errors=errors)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our products are small, and its idle threads spin
    gc.set_threshold(100_000)  # imports and indexes make many objects and few cycles
    atexit.register(gc.freeze)  # nor need they be searched for cycles on the way out
    logging.getLogger("hgmem").addHandler(_Notices())
    from hgmem.extract import skip_torch

    skip_torch()
    cli(prog_name="hgmem", windows_expand_args=False)

"""Commands that use an LLM."""

from __future__ import annotations

import sys
from typing import Any

import click

from hgmem.cli import options, output

_count = click.IntRange(min=1)


@click.command()
@options.db
@options.user
@options.llm
@options.base_url
@options.ontology
@click.option("--dry-run", is_flag=True, help="Count the calls and tokens, and send nothing.")
@click.option("--max-calls", type=_count, metavar="N", help="Stop after this many calls.")
@click.option("--max-tokens", type=_count, metavar="N", help="Stop before the prompts pass this many tokens.")
@click.option("--call-tokens", type=_count, default=4000, metavar="N", help="Chat text in one call. Default: 4000.")
@click.option("--concurrency", type=_count, default=4, metavar="N", help="Calls at once. Default: 4.")
@options.as_json
def enrich(
    db: str,
    user: str | None,
    llm: str | None,
    base_url: str | None,
    ontology: str | None,
    dry_run: bool,
    as_json: bool,
    **limits: Any,
) -> None:
    """Have an LLM read what it has not read, and write summaries."""
    model = options.chosen_llm(llm, base_url)
    with options.open_user(db, user, llm=model, ontology=ontology) as (memory, user):
        report = memory.enrich(user, dry_run=True, **limits)
        if not dry_run:
            with output.progress("Enriching", report.calls, "calls") as advance:
                report = memory.enrich(user, progress=advance, **limits)
    if as_json:
        output.say_json(report)
    elif dry_run:
        calls = f"{report.calls:,} call{'s' * (report.calls != 1)}"
        output.say(f"Would make about {calls}, with {report.tokens:,} prompt tokens. Messages: {report.messages:,}.")
    else:
        output.say(str(report))
    sys.exit(bool(report.failures))


@click.command()
@click.argument("question")
@options.db
@options.user
@options.llm
@options.base_url
@click.option("--top-k", "-k", type=_count, default=20, metavar="N", help="How many hits it reads. Default: 20.")
@options.as_of
@options.now
@options.where
@options.as_json
def ask(
    question: str, db: str, user: str | None, llm: str | None, base_url: str | None, as_json: bool, **filters: Any
) -> None:
    """Have an LLM answer a question from memory, with sources."""
    with options.open_user(db, user, llm=options.chosen_llm(llm, base_url)) as (memory, user):
        answer = memory.ask(question, user, **filters)
    if as_json:
        return output.say_json(answer)
    lines = [answer.text, ""] if answer.sources else [answer.text]
    for number, hit in enumerate(answer.sources, 1):
        said = f"{hit.speaker}: {hit.text}" if hit.layer == "message" else hit.text
        lines.append(f"[{number}] " + (f"{hit.at:%Y-%m-%d}  " if hit.at else "") + output.line(said, 100))
    return output.say("\n".join(lines))

"""`hgmem eval`: measuring recall, and fitting the ranker."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hgmem.cli import options, output

if TYPE_CHECKING:
    from hgmem.evaluation.learning import Lifelong
    from hgmem.evaluation.sets import History
    from hgmem.evaluation.trial import Score
    from hgmem.memory import Memory

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("eval")
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--top-k", "-k", default=10, type=click.IntRange(min=1), metavar="N", help="Hits to score. Default: 10.")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Only the first N histories of each file.")
@click.option("--without", multiple=True, metavar="GROUP", help="Switch off a group of signals, such as graph or time.")
@click.option("--lifelong", is_flag=True, help="Measure forgetting and transfer as the memory grows in stages.")
@click.option("--feedback", is_flag=True, help="Measure what feedback on half of the questions does for the rest.")
@click.option("--fit", type=_FILE, metavar="FILE", help="Fit the ranker, write its weights, and cross-validate.")
@click.option("--plot", type=_FILE, metavar="FILE", help="Save a plot as .png, .svg or .pdf.")
@click.option("--keep", type=_FILE, metavar="FILE", help="Keep the histories in this store, to spare the next run.")
@click.option("--reranker", metavar="NAME", help="A cross-encoder to refine searches.")
@options.model
@options.workers
@options.db
@options.user
@options.as_json
def evaluate(
    files: tuple[Path, ...],
    top_k: int,
    limit: int | None,
    without: tuple[str, ...],
    lifelong: bool,
    feedback: bool,
    fit: Path | None,
    plot: Path | None,
    keep: Path | None,
    reranker: str | None,
    model: str | None,
    workers: int | None,
    db: str,
    user: str | None,
    as_json: bool,
) -> None:
    """Measure recall on labelled questions, beside BM25 and embeddings.

    A file is LoCoMo or LongMemEval as published, and goes into a scratch store. Or it holds your own questions about
    the memory in --db, one to a line:

    \b
        {"text": "Where do I live?", "evidence": ["a message's source id"]}

    It scores messages alone (hgmem), the default mix of layers, and a context of 500 tokens. If a file's messages are
    labelled with `memories`, it scores extraction instead.
    """
    from hgmem.evaluation import fitting, learning, plots, sets, trial
    from hgmem.recall.request import check_groups

    check_groups(without)
    _check_outputs(fit, plot, lifelong=lifelong, feedback=feedback)
    if len({sets.name_of(path) for path in files}) < len(files):
        raise click.UsageError("Two files have the same name. Rename one.")
    if _scored_extraction(files, limit, as_json, alone=not (lifelong or feedback or fit or plot)):
        return
    loaded = {sets.name_of(path): sets.load(path)[:limit] for path in files}
    stored = {not history.messages for histories in loaded.values() for history in histories}
    if True in stored and (False in stored or lifelong or feedback or fit):
        raise click.UsageError("Questions about --db go alone. --lifelong, --feedback and --fit need whole histories.")

    with contextlib.ExitStack() as stack:
        settings: dict[str, Any] = {"embedder": model, "reranker": reranker, "workers": workers}
        if True in stored:
            memory, user_id = stack.enter_context(options.open_user(db, user, **settings))
            loaded = {name: [dataclasses.replace(found[0], user_id=user_id)] for name, found in loaded.items()}
        else:
            memory = stack.enter_context(_scratch(keep, loaded if fit or not lifelong else {}, settings))
        asking = trial.Trial(memory, top_k, frozenset(without))
        if fit:
            rankers, held_out = fitting.cross_fit(asking, list(loaded.values()))
            fit.write_text(fitting.dump(rankers, loaded), encoding="utf-8")
            asking = dataclasses.replace(asking, held_out=held_out)
            output.say(f"Wrote {fit}. Each history is scored by weights fitted without it.", err=True)
        measure = learning.lifelong if lifelong else learning.with_feedback if feedback else trial.compare
        results: dict[str, Any] = {name: measure(asking, histories) for name, histories in loaded.items()}

    if plot:
        (plots.plot_lifelong if lifelong else plots.plot_scores)(results, top_k, plot)
    if as_json:
        output.say_json(results)
    for name, result in () if as_json else results.items():
        output.say(f"\n{name}", bold=True)
        (_say_lifelong if lifelong else _say_feedback if feedback else _say_scores)(result, top_k)


def _check_outputs(fit: Path | None, plot: Path | None, *, lifelong: bool, feedback: bool) -> None:
    from hgmem.evaluation import plots

    if feedback and (lifelong or plot):
        raise click.UsageError("--feedback goes with neither --lifelong nor --plot.")
    if fit and not fit.parent.is_dir():
        raise click.UsageError(f"There is no folder {fit.parent} for --fit.")
    if plot:
        plots.check(plot)


def _scored_extraction(files: Sequence[Path], limit: int | None, as_json: bool, *, alone: bool) -> bool:
    """Score the extractor, if the files are labelled with memories."""
    from hgmem.evaluation import extraction, sets
    from hgmem.extract import SpacyExtractor

    labelled = {sets.name_of(path): found for path in files if extraction.is_labelled(found := sets.records(path))}
    if not labelled:
        return False
    if len(labelled) < len(files) or not alone:
        raise click.UsageError(
            "Files labelled with memories go alone, without --lifelong, --feedback, --fit or --plot."
        )
    scores = {name: extraction.score(SpacyExtractor(), found[:limit]) for name, found in labelled.items()}
    if as_json:
        output.say_json(scores)
    else:
        output.say_table(
            ["file", "memories", "coverage", "precision", "right layer"],
            [
                (name, one.memories, *(f"{value:.3f}" for value in (one.coverage, one.precision, one.right_layer)))
                for name, one in scores.items()
            ],
        )
    return True


@contextlib.contextmanager
def _scratch(
    keep: Path | None, loaded: Mapping[str, Sequence[History]], settings: Mapping[str, Any]
) -> Iterator[Memory]:
    histories = [history for histories in loaded.values() for history in histories]
    with (
        tempfile.TemporaryDirectory() as folder,
        options.open_memory(str(keep or Path(folder, "eval.hgmem")), create=True, **settings) as memory,
    ):
        with output.progress("Storing", sum(len(history.messages) for history in histories)) as advance:
            for history in histories:
                memory.add(history.messages, history.user_id)
                advance(len(history.messages))
        yield memory


def _say_scores(scores: Sequence[Score], k: int) -> None:
    output.say_table(
        ["kind", "questions", "system", f"recall@{k}", f"all@{k}", f"nDCG@{k}", "first hit", "median ms"],
        [
            (
                *((score.kind, score.questions) if score.system == "hgmem" else ("", "")),
                score.system,
                *("" if one is None else f"{one:.3f}" for one in (score.recall, score.all, score.ndcg, score.first)),
                f"{score.median_ms:.1f}",
            )
            for score in scores
        ],
    )


def _say_feedback(recalls: Mapping[str, float], k: int) -> None:
    output.say_table(["feedback", f"recall@{k}"], [(name, f"{value:.3f}") for name, value in recalls.items()])


def _say_lifelong(systems: Mapping[str, Lifelong], k: int) -> None:
    def column(result: Lifelong) -> dict[str, float]:
        return {f"AP after stage {stage}": value for stage, value in enumerate(result.performance, 1)} | {
            "AIP": result.average,
            "forgetting": result.forgetting[-1],
            "backward transfer": result.backward,
            "forward transfer": result.forward,
        }

    columns = [column(result) for result in systems.values()]
    output.say_table(
        [f"recall@{k}", *systems], [(name, *(f"{one[name]:.3f}" for one in columns)) for name in columns[0]]
    )

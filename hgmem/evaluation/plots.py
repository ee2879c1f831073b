"""Pictures of the measures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hgmem.errors import InputError
from hgmem.evaluation.learning import Lifelong
from hgmem.evaluation.trial import Score

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLOURS = {"hgmem": "#0b6e99", "BM25": "#d98a29", "embeddings": "#b8bec4", "fusion": "#6f7880"}


def check(path: Path) -> None:
    """Refuse a plot that could not be saved, before the long work that it would show."""
    if path.suffix[1:].lower() not in _figure(1).canvas.get_supported_filetypes() or not path.parent.is_dir():
        raise InputError(f"Cannot save a plot as {path}. Name a .png, .svg or .pdf file in a folder that exists.")


def plot_scores(sets: Mapping[str, Sequence[Score]], k: int, path: Path) -> None:
    """Bars of each system's recall: by set, or by kind of question if there is one set."""
    groups: dict[str, list[Score]] = {}
    for name, scores in sets.items():
        for score in scores:
            if len(sets) == 1 or score.kind == "all":
                label = score.kind.replace("single-session-", "single-session\n") if len(sets) == 1 else name
                groups.setdefault(f"{label}\n{score.questions} questions", []).append(score)
    figure = _figure(max(6, 1.9 * len(groups)))
    axes = figure.subplots()
    for i, (system, colour) in enumerate(_COLOURS.items()):
        heights = [score.recall for scores in groups.values() for score in scores if score.system == system]
        bars = axes.bar(
            [place + 0.21 * (i - 1.5) for place in range(len(groups))], heights, 0.2, color=colour, label=system
        )
        axes.bar_label(bars, fmt="%.2f", fontsize=8, padding=2)
    axes.set_xticks(range(len(groups)), list(groups), parse_math=False)
    axes.set(ylabel=f"recall@{k}", ylim=(0, 1.05))
    _save(figure, path, len(_COLOURS))


def plot_lifelong(sets: Mapping[str, Mapping[str, Lifelong]], k: int, path: Path) -> None:
    """Average performance and forgetting after each stage, a row for each set."""
    figure = _figure(8, len(sets))
    for (name, systems), (left, right) in zip(sets.items(), figure.subplots(len(sets), 2, squeeze=False), strict=True):
        for system, result in systems.items():
            stages = range(1, len(result.performance) + 1)
            left.plot(stages, result.performance, "o-", color=_COLOURS[system], label=system)
            right.plot(stages, result.forgetting, "o-", color=_COLOURS[system])
        left.set(xlabel="stage", xticks=stages, ylabel=f"average performance (recall@{k})", ylim=(0, 1))
        right.set(xlabel="stage", xticks=stages, ylabel="forgetting (lower is better)")
        left.set_title(name, loc="left", parse_math=False)
    _save(figure, path, 2)


def _figure(width: float, rows: int = 1) -> Figure:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise InputError("Plots need an extra: pip install 'hgmem[notebook]'") from error
    return Figure((width, 3.6 * rows), dpi=120, layout="constrained")


def _save(figure: Figure, path: Path, systems: int) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=systems, frameon=False)
    figure.savefig(path)

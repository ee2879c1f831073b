"""Plots of a memory over time."""

from __future__ import annotations

import heapq
import io
import re
import statistics
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hgmem.errors import InputError
from hgmem.explore.lifetimes import ENDED, span, standing
from hgmem.graph import Node, View
from hgmem.records import CONFIDENT

ROWS = 30

_LABEL_LENGTH = 58
_INK, _QUIET, _RULE, _EVENT = "#0f172a", "#64748b", "#e2e8f0", "#c2690a"
_OPPOSITE = {"like": "dislike", "dislike": "like"}
_POLARITIES = {"like": ("likes", "#0e8a94"), "dislike": ("dislikes", "#db2777")}


class Chart(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def draw(view: View, what: str, subject_id: str | None) -> Figure:
    if what not in ("timeline", "preferences"):
        raise InputError(f"There is no plot called {what!r}. Choose 'timeline' or 'preferences'.")
    subjects = view.get([subject_id]).values() if subject_id else [n for n in view.scan("Entity") if n.props["owner"]]
    subject = next(iter(subjects), None)
    label = "Event" if what == "timeline" else "Preference"
    nodes = view.holders(label, [subject.id]) if subject else list(view.scan(label))
    nodes = [node for node in nodes if span(node)[0]]
    name = subject.props["name"] if subject else ""
    if what == "timeline":
        return _timeline([node for node in nodes if not standing(node)], name)
    if subject:
        nodes = [node for node in nodes if node.others("SUBJECT") == [subject.id]]
    names = {} if subject else view.get({id_ for node in nodes for id_ in node.others("SUBJECT")})
    return _preferences(nodes, name, {id_: node.props["name"] for id_, node in names.items()})


def _timeline(events: Sequence[Node], name: str) -> Figure:
    shown = sorted(heapq.nlargest(ROWS, events, key=lambda node: (node.rank, node.id)), key=lambda n: (span(n), n.id))
    texts = [node.props["text"].removeprefix(f"{name} ") for node in shown]
    figure, axes = _chart(f"{name}: events" if name else "Events", texts, len(events), "most salient")
    colour = _EVENT
    middles = [sum(map(_x, _days(node))) / 2 for node in shown]
    first, last = _window(middles)
    for row, (node, middle) in enumerate(zip(shown, middles, strict=True)):
        start, end = _days(node)
        at = min(max(middle, first), last)
        if at == middle and (end - start).days > 1:
            axes.plot([_x(start), _x(end)], [row, row], color=colour, alpha=0.2, linewidth=11, solid_capstyle="butt")
        status = node.props["status"]
        style: dict[str, Any] = {"color": colour, "markerfacecolor": "white" if status == "planned" else colour}
        marker = "o" if at == middle else "<" if at > middle else ">"
        axes.plot(at, row, marker, markersize=7, label=status if marker == "o" else None, **style)
        words = (f"{start}" if start == end else f"{start} to {end}") if "start_at" in node.props else f"said {start}"
        side = 1 if at < (first + last) / 2 else -1
        place: dict[str, Any] = {"textcoords": "offset points", "ha": "left" if side > 0 else "right", "va": "center"}
        axes.annotate(words, (at, row), (8 * side, 0), color=_QUIET, fontsize=8, **place)
    margin = max((last - first) / 30, 2)
    axes.set_xlim(max(first - margin, _x(date.min)), min(last + margin, _x(date.max)))
    _legend(axes)
    return figure


def _window(days: Sequence[float]) -> tuple[float, float]:
    """The stretch in which most events lie. One from childhood would squeeze the rest into a sliver."""
    if len(days) >= 5:
        low, _, high = statistics.quantiles(days, method="inclusive")
        reach = max(2 * (high - low), 30)
        days = [day for day in days if low - reach <= day <= high + reach]
    return min(days, default=0), max(days, default=0)


def _preferences(nodes: Sequence[Node], name: str, subjects: dict[str, str]) -> Figure:
    """A row for each matter, so that a taste and the one that replaced it share a line."""
    matters: defaultdict[tuple[str, str], list[Node]] = defaultdict(list)
    places: dict[tuple[str, str], tuple[str, str]] = {}
    for node in sorted(nodes, key=lambda node: (span(node)[0], node.id)):
        past = standing(node) == ENDED and node.props["confidence"] >= CONFIDENT
        if node.props["kind"] != "instruction" and (past or not standing(node)):
            target = " ".join(re.findall(r"\w+", node.props["target"].casefold()))
            # "I hate cats" takes the row of "I love my cat", but a new favourite gets a row of its own.
            reversed_ = (places.get((id_, _OPPOSITE[node.props["polarity"]])) for id_ in node.others("SUPERSEDES"))
            matter = next(filter(None, reversed_), (node.others("SUBJECT")[0], target))
            places[node.id, node.props["polarity"]] = matter
            matters[matter].append(node)

    def interest(run: list[Node]) -> tuple[bool, float]:
        return any(map(standing, run)), max(node.rank for node in run)

    runs = sorted(heapq.nlargest(ROWS, matters.values(), key=interest), key=lambda run: span(run[0])[0] or date.min)
    labels = [
        ": ".join(filter(None, [subjects.get(run[0].others("SUBJECT")[0]), run[-1].props["target"]])) for run in runs
    ]
    title = f"{name}: preferences over time" if name else "Preferences over time"
    figure, axes = _chart(title, labels, len(matters), "changed or most salient")
    days = [day for run in runs for node in run for day in span(node) if day]
    edge = max(days) + max((max(days) - min(days)) / 12, timedelta(days=2)) if days else date.min
    for row, run in enumerate(runs):
        for node in run:
            rule = node.props["kind"] == "constraint"
            label, colour = ("constraint", "#334155") if rule else _POLARITIES[node.props["polarity"]]
            start, end = _days(node)
            end = end if standing(node) else edge
            width = 2 + 6 * node.props["strength"]
            line = [_x(start), _x(end)], [row, row]
            axes.plot(*line, color=colour, alpha=0.45, linewidth=width, solid_capstyle="butt")
            axes.plot(_x(start), row, "o", color=colour, markersize=8, markeredgecolor="white", label=label, zorder=3)
        if any(map(standing, run)):
            axes.get_yticklabels()[row].set_fontweight("bold")
    if days:
        axes.set_xlim(right=_x(edge))
    _legend(axes)
    return figure


def _days(node: Node) -> tuple[date, date]:
    start, end = span(node)
    assert start is not None
    return start, end or start


def _x(day: date) -> float:
    return float(dates.date2num(day))  # type: ignore[no-untyped-call]


def _chart(title: str, labels: Sequence[str], total: int, chosen: str) -> tuple[Figure, Axes]:
    figure = Chart(figsize=(10, 1.3 + 0.24 * max(len(labels), 3)), layout="constrained", facecolor="white")
    axes = figure.subplots()
    title += f" (the {len(labels)} {chosen} of {total:,})" if total > len(labels) else ""
    figure.suptitle(_line(title, 90), x=0.01, ha="left", color=_INK, fontsize=13, fontweight="bold", parse_math=False)
    axes.set_yticks(range(len(labels)), [_line(label, _LABEL_LENGTH) for label in labels], parse_math=False)
    axes.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9.5, labelcolor=_INK)
    axes.grid(color=_RULE, linewidth=0.6)
    axes.set_axisbelow(True)
    if labels:
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)  # type: ignore[no-untyped-call]
        formatter = dates.ConciseDateFormatter(locator)  # type: ignore[no-untyped-call]
        axes.xaxis.set(major_locator=locator, major_formatter=formatter)
    else:
        axes.set_xticks([])
        axes.text(0.5, 0.5, "Nothing with a date is known yet.", ha="center", color=_QUIET, transform=axes.transAxes)
    return figure, axes


def _legend(axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if entries := dict(sorted(zip(labels, handles, strict=True), key=lambda entry: entry[0])):
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 4, "borderaxespad": 0}
        axes.legend(entries.values(), entries, frameon=False, fontsize=9, handletextpad=0, columnspacing=1, **place)


def _line(text: str, length: int) -> str:
    printable = "".join(letter if letter.isprintable() else " " for letter in text[: 2 * length])
    return textwrap.shorten(printable, length, placeholder="…").removeprefix("…") or printable[:length]

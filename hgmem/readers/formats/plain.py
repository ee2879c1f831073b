"""Transcripts in plain text: `Name: words`, with or without a time in front."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hgmem.readers import doubts, turns
from hgmem.readers.identity import composed, one_conversation
from hgmem.readers.io import times
from hgmem.readers.io.files import File
from hgmem.readers.markers import markers
from hgmem.readers.reading import Format, Reading
from hgmem.records import Message

_TIME = r"[^][()\n]{0,30}\d[:./-]\d[^][()\n]{0,30}"
_BARE_TIME = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[ T])?\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[-+]\d\d:?\d\d|\s[AaPp][Mm])?"
_LABEL = re.compile(
    rf"""(?x) \s{{0,3}}
    (?: [\[(] (?P<before>{_TIME}) [])] [\s:-]{{0,3}} | (?P<bare>{_BARE_TIME}) \s+ (?:-\s)? )?
    (?P<open> \[ | \*\* | )
    (?P<name> [^][():：*\s] [^][():：*]{{0,39}}? ) \]? (?:\*\*)?
    (?: \s? [\[(] (?: (?P<after>{_TIME}) | [^][()]{{1,30}} ) [])] )?
    \s? (?: :(?:\*\*)?(?:\s|$|(?=[^\W\d])) | ： )"""
)
_PARTICLES = frozenset("van von de der den da di del la le al bin el the of and &".split())
_LEVELS = frozenset({"TRACE", "DEBUG", "WARN", "CRITICAL", "FATAL"})
_HEADINGS = frozenset(markers("plain")["headings"].split())


@dataclass(frozen=True)
class _Label:
    name: str
    stamp: str
    style: str
    """What sets the label off, if anything: a time, brackets or bold."""
    rest: str


def recognise(file: File) -> bool:
    if file.is_json or file.head.lstrip().startswith("<"):
        return False
    lines = [line for line in file.head.split("\n") if line.strip()]
    speakers = _speakers(lines)
    found = [(number, label) for number, label, _ in _labelled(lines, speakers) if label]
    if not found or found[0][0] > 20:
        return False
    counts = Counter(label.name for _, label in found)
    if {"user", "assistant"} <= set(_roles(speakers).values()):
        return True
    dense = 2 * len(found) >= len(lines)
    if max(counts.values()) == 1:  # As in a list of settings, so it has to look like nothing but a short chat.
        settings = len(found) > 6 or (len(found) > 2 and all(name.islower() for name in counts))
        return dense and not settings and found[0][0] <= 3 and (len(found) > 1 or len(lines) == 1)
    return dense or (len(counts) > 1 and 2 * len(counts) <= len(found) + 1)


def read(reading: Reading) -> Iterator[Message]:
    speakers = _speakers(reading.file.lines())
    dates, labels, sizes = times.DateOrder(), Counter[str](), Counter[str]()
    last: dict[str, str] = {}
    for number, label, line in _labelled(reading.file.lines(), speakers):
        dates.see(label and label.stamp, f"line {number}")
        sizes["read" if label or labels else "before"] += len(line)
        if label:
            labels[label.name] += 1
            sizes["values"] += doubts.is_value(label.rest, last.get(label.name))
            last[label.name] = label.rest
        elif labels and doubts.is_timed(line):
            sizes["timed"] += 1
    _doubt(reading, labels, sizes)
    reading.settle(dates)
    return one_conversation(_messages(reading, speakers))


def _doubt(reading: Reading, labels: Counter[str], sizes: Counter[str]) -> None:
    """Refuses what is plainly no transcript, and warns of what may not be."""
    roles = _roles(set(labels))
    people = Counter({name: count for name, count in labels.items() if roles[name] == "person"})
    every = Counter(found["name"].strip() for line in reading.file.head.split("\n") if (found := _LABEL.match(line)))
    headings = sum(count for name, count in people.items() if name.lower() in _HEADINGS or name in _LEVELS)
    if people and (doubts.are_headers(every, people) or 2 * headings > labels.total()):
        raise reading.failure(
            f"its labels ({', '.join(name for name, _ in every.most_common(5))}) are headers, not speakers, "
            "and it is of no known chat format. Convert it to lines of `Name: words`, or to a table."
        )
    if sizes["before"] > max(200, sizes["read"] / 4):
        reading.problem("much of its text comes before the first speaker, and was not read", "line 1")
    if sizes["timed"] > 1 and 4 * sizes["timed"] > labels.total() and "assistant" not in roles.values():
        reading.problem(f"{sizes['timed']:,} lines with a time may each begin a turn, but were read as part of one", "")
    if sizes["values"] > 2 and 2 * sizes["values"] >= labels.total():
        reading.problem("its lines look like fields and their values, not like speakers and their words", "")
    doubts.about_speakers(reading, people, set(roles.values()) - {"person", "user"})


def _messages(reading: Reading, speakers: set[str]) -> Iterator[Message]:
    roles = _roles(speakers)
    for number, label, lines in _turns(reading, speakers):
        reading.position = f"line {number}"
        if not turns.is_spoken(role := roles[label.name]):
            reading.skip(role)
        elif not (text := "\n".join(lines).strip()):
            reading.skip(turns.EMPTY)
        else:
            dated = re.search(r"\d{4}|\d[-/.]\d+[-/.]\d", label.stamp) and not times.clock(label.stamp)
            yield Message(text, label.name, role, reading.time(label.stamp) if dated else None)


def _turns(reading: Reading, speakers: set[str]) -> Iterator[tuple[int, _Label, list[str]]]:
    turn = None
    for number, label, line in _labelled(reading.file.lines(), speakers):
        if label:
            if turn:
                yield turn
            turn = (number, label, [label.rest])
        elif turn:
            turn[2].append(line)
        elif line:
            reading.skip("line before the first speaker")
    if turn:
        yield turn


def _labelled(lines: Iterable[str], speakers: set[str] | None) -> Iterator[tuple[int, _Label | None, str]]:
    """Each line with its label, if it has one of `speakers` or, without those, any that could be a name."""
    fenced = False
    met: set[str] = set()
    for number, line in enumerate(lines, 1):
        line = line.rstrip()
        label = _label(line)
        # Code is full of colons. Inside it only somebody who has already spoken can take a turn.
        if label and ((speakers is not None and label.name not in speakers) or (fenced and label.name not in met)):
            label = None
        if label:
            met.add(label.name)
            fenced = False
        if met and (label.rest if label else line).lstrip().startswith("```") and line.count("```") == 1:
            fenced = not fenced
        yield number, label, line


def _label(line: str) -> _Label | None:
    if not (found := _LABEL.match(line)):
        return None
    name = " ".join(times.tidy(composed(found["name"])).removesuffix(" said").split())
    stamp = times.tidy(found["before"] or found["bare"] or found["after"] or "")
    if not name or not (stamp or _is_name(name)):
        return None
    return _Label(name, stamp, "time" if stamp else found["open"], line[found.end() :].lstrip())


def _is_name(name: str) -> bool:
    words = name.split()
    if len(words) > 5 or re.search(r"""[,;!?"=/<>{}|`，。、]""", name) or not (name[0].isalpha() or name[0] == "@"):
        return bool(re.fullmatch(r"\+[\d -]{7,}", name))
    if words[0].lower() in _HEADINGS or (len(words) > 1 and words[-1].lower() in _HEADINGS and words[-1] != "Day"):
        return False
    if len(words) == 1:
        return len(name) <= (8 if name[0] > "\u2e80" else 32)
    return all(not word[0].islower() or word in _PARTICLES for word in words) or bool(
        re.fullmatch(r"\w+ (\d+|\w)", name)
    )


def _speakers(lines: Iterable[str]) -> set[str]:
    """The labels that are people, going by how the whole file uses them."""
    counts: Counter[str] = Counter()
    styles: dict[str, set[str]] = {}
    usage: Counter[str] = Counter()
    for _, label, _ in _labelled(lines, None):
        if label:
            traits = {f"style {label.style}", f"lower {label.name.islower()}", f"alone {not label.rest}"}
            counts[label.name] += 1
            styles.setdefault(label.name, set()).update(traits)
            usage.update(traits)
    roles = _roles(set(counts))
    opener = next(iter(counts), "")
    among_people = roles.get(opener) == "person" and counts[opener] > 1
    if {"user", "assistant"} <= set(roles.values()) and not among_people:  # Answers are full of headings.
        return {name for name in counts if roles[name] != "person" or "style time" in styles[name]}
    # A label that is written unlike most is a speaker only if it keeps coming back.
    common = {trait for trait, count in usage.items() if 2 * count >= counts.total()}
    common |= {"lower False"} | ({"alone False"} if "alone True" not in common else set())
    timed = "style time" in common and "style " not in common
    return {
        name
        for name, count in counts.items()
        if ("style time" in styles[name] if timed else count > 1 or styles[name] <= common)
    }


def _roles(names: set[str]) -> dict[str, str]:
    """Beside "User" or "You", Claude is an assistant. Among people it is one of them."""
    roles = {name: turns.role_of_speaker(name) for name in names}
    with_products = {name: "user" if name.lower() in ("you", "me") else turns.role_of(name) for name in names}
    return with_products if {"user", "assistant"} <= set(with_products.values()) else roles


FORMAT = Format("plain", recognise, read)

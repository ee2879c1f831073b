"""Clocks, and how a result is printed."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Callable

import psutil

cpu = False
"""Count CPU seconds, those of child processes included, for a machine that has other work."""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    children = _children() if cpu else 0.0
    clock = time.process_time if cpu else time.perf_counter
    start = clock()
    work(*arguments)
    return clock() - start + (_children() - children if cpu else 0.0)


def show(what: str, value: float, unit: str, base: float = 0.0, of: str = "") -> None:
    print(f"{what:48}{value:9.2f} {unit:3}" + (f"{value / base:7.2f} x {of}" if base else ""), flush=True)


def _children() -> float:
    total = sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:4])
    return total

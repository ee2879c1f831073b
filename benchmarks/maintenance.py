"""How the jobs on a whole memory grow with it, in CPU time and peak memory, with stand-ins for the models.

python benchmarks/maintenance.py 5000 50000
"""

from __future__ import annotations

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import stand_ins

import hgmem

USER = "ana"


def opened(path: Path) -> hgmem.Memory:
    return hgmem.Memory(path, embedder=stand_ins.Embedder(), extractor=stand_ins.Extractor())


def fill(memory: hgmem.Memory, folder: Path, size: int) -> None:
    for start in range(0, size, 1000):
        memory.add(stand_ins.history(start, min(start + 1000, size)), USER)


def whatsapp(memory: hgmem.Memory, folder: Path, size: int) -> None:
    """A chat for every 20 messages."""
    (folder / "chats").mkdir()
    for chat in range(size // 20):
        lines = (f"13/01/2025, 10:0{n} - {'Ana' if n % 2 else 'Bo'}: Note {n} of {chat}.\n" for n in range(4))
        (folder / f"chats/{chat}.txt").write_text("".join(lines), encoding="utf-8")
    memory.ingest(folder / "chats", "chatter")


JOBS: dict[str, Callable[[hgmem.Memory, Path, int], object]] = {
    "ingest": fill,
    "check": lambda memory, *_: memory.check() and sys.exit("The check found faults."),
    "export": lambda memory, folder, _: memory.export(folder / "backup.jsonl"),
    "import": lambda _, folder, __: opened(folder / "imported.hgmem").import_(folder / "backup.jsonl"),
    "copy": lambda memory, folder, _: memory.copy(opened(folder / "copied.hgmem")),
    "rebuild": lambda memory, *_: memory.rebuild(),
    "20 forgets, no scrub": lambda memory, *_: [memory.forget(USER, message=f"{n}.4", scrub=False) for n in range(20)],
    "scrub": lambda memory, *_: memory.scrub(),
    "20 forgets, no match": lambda memory, *_: [memory.forget(USER, message=f"{n}.4") for n in range(20)],
    "WhatsApp chats": whatsapp,
}


def run(job: str, folder: Path, size: int) -> None:
    with opened(folder / "memory.hgmem") as memory:
        began = time.process_time()
        JOBS[job](memory, folder, size)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        print(time.process_time() - began, peak)


def main(small: int, large: int) -> None:
    """Each job has a process of its own, so that its peak is its own."""
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        for job in JOBS:
            (seconds, peak), (more_seconds, higher_peak) = (
                map(float, subprocess.check_output([sys.executable, __file__, job, folder, str(size)]).split())
                for folder, size in ((one, small), (other, large))
            )
            print(
                f"{job:22}{seconds:7.2f} s to {more_seconds:7.2f} s ({more_seconds / seconds:4.1f}x)"
                f"{peak:7.0f} MB to {higher_peak:5.0f} MB ({higher_peak / peak:3.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    if sys.argv[1] in JOBS:
        run(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
    else:
        main(*map(int, sys.argv[1:]))

"""How the jobs on a whole memory grow with it, in CPU time and peak memory, with stand-ins for the models.

python benchmarks/maintenance.py 5000 100000 [--keep FOLDER] [--jobs check copy]
"""

from __future__ import annotations

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import scale

import hgmem


def whatsapp(memory: hgmem.Memory, folder: Path, size: int) -> None:
    """A chat for every 20 messages."""
    (folder / "chats").mkdir()
    for chat in range(size // 20):
        lines = (f"13/01/2025, 10:0{n} - {'Ana' if n % 2 else 'Bo'}: Note {n} of {chat}.\n" for n in range(4))
        (folder / f"chats/{chat}.txt").write_text("".join(lines), encoding="utf-8")
    memory.ingest(folder / "chats", "chatter")


def forget(memory: hgmem.Memory, folder: Path, size: int) -> None:
    for number in range(20):
        memory.forget(scale.user_of(size), message=f"{number}.4", scrub=False)


JOBS: dict[str, Callable[[hgmem.Memory, Path, int], object]] = {
    "index": lambda memory, _, size: memory.warm(scale.user_of(size)),
    "check": lambda memory, *_: memory.check() and sys.exit("The check found faults."),
    "export": lambda memory, folder, _: memory.export(folder / "backup.jsonl"),
    "import": lambda _, folder, __: scale.opened(f"{folder}/imported.hgmem").import_(folder / "backup.jsonl"),
    "copy": lambda memory, folder, _: memory.copy(scale.opened(f"{folder}/copied.hgmem")),
    "forget": forget,
    "scrub": lambda memory, *_: memory.scrub(),
    "rebuild": lambda memory, *_: memory.rebuild(),
    "whatsapp": whatsapp,
}


def run(job: str, folder: Path, size: int) -> None:
    with scale.opened(f"{folder}/memory.hgmem") as memory:
        began = time.process_time()
        JOBS[job](memory, folder, size)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
        print(time.process_time() - began, peak)


def apart(step: str, folder: Path, size: int) -> list[float]:
    """In a process of its own, so that its peak is its own."""
    return list(map(float, subprocess.check_output([sys.executable, __file__, step, folder, str(size)]).split()))


def main() -> None:
    line = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    line.add_argument("sizes", type=int, nargs=2)
    line.add_argument("--keep", type=Path, metavar="FOLDER", help="as for `speed.py scale`")
    line.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), help="`import` must follow `export`")
    options = line.parse_args()
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        places = list(zip((Path(one), Path(other)), options.sizes, strict=True))
        for folder, size in places:
            apart("fill", options.keep or folder, size)
            shutil.copy((options.keep or folder) / f"{size}.hgmem", folder / "memory.hgmem")
        for job in options.jobs:
            (seconds, peak), (more_seconds, higher_peak) = (apart(job, *place) for place in places)
            print(
                f"{job:10}{seconds:7.2f} s to {more_seconds:7.2f} s ({more_seconds / seconds:5.1f}x)"
                f"{peak:7.0f} MB to {higher_peak:5.0f} MB ({higher_peak / peak:3.1f}x)",
                flush=True,
            )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["fill", folder, size]:
            scale.filled(Path(folder), int(size))
        case [job, folder, size] if job in JOBS:
            run(job, Path(folder), int(size))
        case _:
            main()

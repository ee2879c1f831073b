"""Rebuild the weights that recall ships with: `python -m training.ranker`. README.md describes them."""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from hgmem import Memory
from hgmem.evaluation import fitting
from hgmem.evaluation.trial import Trial, compare
from hgmem.recall import ranker
from training.ranker import fit_answers, histories


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.ranker", description=__doc__)
    parser.add_argument("--keep", type=Path, help="keep the histories in this store, to spare the next run")
    parser.add_argument("--validate", action="store_true", help="also score each history by weights fitted without it")
    arguments = parser.parse_args()

    fit_answers.main()
    sets = histories.everything()
    with tempfile.TemporaryDirectory() as folder, Memory(arguments.keep or Path(folder, "histories.hgmem")) as memory:
        for name, listed in sets.items():
            print(f"Storing {name}", flush=True)
            for history in listed:
                memory.add(history.messages, history.user_id)
        if arguments.validate:
            rankers, held_out = fitting.cross_fit(Trial(memory), list(sets.values()))
            for name, listed in sets.items():
                score = compare(Trial(memory, held_out=held_out), listed)[0]
                print(f"{name}: recall@10 {score.recall:.3f}, first hit {score.first:.3f}")
        else:
            rankers = {kind: fitting.fit(found) for kind, found in fitting.by_kind(Trial(memory), list(sets.values()))}
    ranker.WEIGHTS.write_text(fitting.dump(rankers, sets), encoding="utf-8")
    print(f"Wrote {ranker.WEIGHTS.name}.")


if __name__ == "__main__":
    main()

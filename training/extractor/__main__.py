"""Rebuilds all of hgmem/extract/weights: `python -m training.extractor`."""

from __future__ import annotations

import argparse
import shutil
import tempfile
from pathlib import Path

from huggingface_hub import hf_hub_download

from hgmem.extract.windows import WEIGHTS
from training.extractor import calibration, network
from training.extractor.examples import examples, messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    shutil.copyfile(hf_hub_download(network.ENCODER, "vocab.txt"), WEIGHTS / "vocab.txt")
    model = network.Network()
    network.fit(model, [one for message in messages("training") for one in examples(message)], arguments.epochs)
    with tempfile.TemporaryDirectory() as scratch:
        network.export(model, arguments.out / "tagger.onnx", Path(scratch))
    calibration.calibrate(arguments.out)


if __name__ == "__main__":
    main()

"""The shipped tagger, on labelled messages that it was neither trained nor calibrated on."""

import pytest

from hgmem.evaluation import extraction
from hgmem.extract import SpacyExtractor
from hgmem.extract.windows import WEIGHTS
from training.extractor import held_out


@pytest.mark.parametrize(("source", "coverage", "precision"), [("chitchat", 0.61, 0.88), ("invented", 0.84, 0.94)])
def test_it_is_no_worse_than_its_model_card_says(source, coverage, precision):
    score = extraction.score(SpacyExtractor(), list(held_out.chats((source,))))
    assert score.memories >= 100
    assert score.coverage >= coverage
    assert score.precision >= precision
    assert score.right_layer >= 0.9


def test_its_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 25_000_000

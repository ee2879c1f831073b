"""Numbers, compound names and other languages, from `add` to `search`."""

import pytest
from word_cases import NEVER_RAISED, SAID, NoClaims

from hgmem import Memory


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("words") / "words.hgmem", extractor=NoClaims()) as opened:
        for user, said in SAID.items():
            opened.add([{"content": text, "conversation": text} for text in said], user, at="2025-01-01")
        yield opened


@pytest.mark.parametrize("user", SAID)
def test_a_word_is_found_in_its_other_forms(memory, user):
    wanted = {query: text for text, queries in SAID[user].items() for query in queries}
    found = {query: memory.search(query, user, layers=["message"], min_score=0.5) for query in wanted}
    assert {query: hits[0].text if hits else None for query, hits in found.items()} == wanted


@pytest.mark.parametrize("user", NEVER_RAISED)
def test_a_subject_never_raised_does_not_pass_min_score(memory, user):
    assert [query for query in NEVER_RAISED[user] if memory.search(query, user, min_score=0.5)] == []

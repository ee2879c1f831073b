from datetime import date, datetime, timedelta, timezone

import numpy as np
import pytest

from hgmem import InputError, filters

GIVEN = {"app": "mail", "level": 3, "draft": True, "tags": ["a", "b"], "due": date(2025, 3, 1)}
PROPS = {"agent": "bot", "conversation": "7"} | {f"meta_{key}": value for key, value in filters.metadata(GIVEN).items()}


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        ({"app": "mail", "level": 3.0, "draft": True, "agent": "bot", "conversation": 7}, True),
        ({"app": "mail", "level": 4}, False),
        ({"app": "Mail"}, False),
        ({"level": "3"}, False),
        ({"draft": 1}, False),
        ({"absent": "mail"}, False),
        ({"app": ["chat", "mail"], "tags": "b"}, True),
        ({"app": []}, False),
        ({"level": {"gt": 2, "$lte": 3}}, True),
        ({"level": {"in": [3, 9], "gt": 3}}, False),
        ({"app": {"gt": 0}}, False),
        ({"due": {"gte": date(2025, 3, 1), "lt": "2025-04"}}, True),
    ],
)
def test_a_filter_takes_values_lists_and_ranges(where, passes):
    assert filters.Where.parse(where).matches(PROPS) is passes


@pytest.mark.parametrize("where", ["app", {"app": None}, {"app": {}}, {"app": {"like": "m"}}, {"a`b": 1}, {1: 1}])
def test_an_unclear_filter_is_refused(where):
    with pytest.raises(InputError):
        filters.Where.parse(where)


def test_metadata_is_made_fit_for_both_stores():
    at = datetime(2025, 3, 1, 1, tzinfo=timezone(timedelta(hours=2)))
    checked = filters.metadata({"at": at, "n": np.int64(3), "sizes": (1, 2.5), "tags": {"b", "a"}, "none": None})

    assert repr(checked) == repr({"at": "2025-02-28T23:00:00+00:00", "n": 3, "sizes": [1.0, 2.5], "tags": ["a", "b"]})


@pytest.mark.parametrize(
    "given",
    [{"a": {"b": 1}}, {"a": [1, "b"]}, {"a": float("nan")}, {"a": 2**63}, {"a": "x" * 4097}, {"agent": "x"}, {"": 1}],
)
def test_metadata_that_a_store_could_not_hold_is_refused(given):
    with pytest.raises(InputError):
        filters.metadata(given)

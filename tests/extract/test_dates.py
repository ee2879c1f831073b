from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hgmem.text.dates import find

NOW = datetime(2023, 7, 12, 10, tzinfo=UTC)  # a Wednesday


def days(text, now=NOW, **options):
    return [f"{span.start.date()} {span.end.date()}" for span in find(text, now, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("yesterday", "2023-07-11 2023-07-11"),
        ("last Fri", "2023-07-07 2023-07-07"),
        ("last Wednesday", "2023-07-05 2023-07-05"),
        ("last week", "2023-07-03 2023-07-09"),
        ("over the weekend", "2023-07-08 2023-07-09"),
        ("next month", "2023-08-01 2023-08-31"),
        ("last year", "2022-01-01 2022-12-31"),
        ("in March", "2023-03-01 2023-03-31"),
        ("last May", "2023-05-01 2023-05-31"),
        ("two weeks ago", "2023-06-25 2023-07-01"),
        ("a few years ago", "2018-01-01 2021-12-31"),
        ("on 8 May, 2023", "2023-05-08 2023-05-08"),
        ("May 8th", "2023-05-08 2023-05-08"),
        ("on Saturday, March 11th", "2023-03-11 2023-03-11"),
        ("on the 15th", "2023-06-15 2023-06-15"),
        ("25/12/2022", "2022-12-25 2022-12-25"),
        ("the first week of June 2023", "2023-06-01 2023-06-07"),
        ("the end of last year", "2022-09-01 2022-12-31"),
        ("summer 2022", "2022-06-01 2022-08-31"),
        ("in the past 3 months", "2023-04-12 2023-07-12"),
        ("since 2019", "2019-01-01 2023-07-12"),
        ("before June 2022", "1800-01-01 2022-05-31"),
        ("the week before 9 June 2023", "2023-06-02 2023-06-08"),
        ("on the Friday before 9 June 2023", "2023-06-02 2023-06-02"),
        ("Monday after June 9, 2023", "2023-06-12 2023-06-12"),
        ("two days before 9 June 2023", "2023-06-07 2023-06-07"),
        ("the third of June", "2023-06-03 2023-06-03"),
        ("on 6/28", "2023-06-28 2023-06-28"),
        ("in '19", "2019-01-01 2019-12-31"),
        ("at Easter", "2023-04-09 2023-04-09"),
        ("last Thanksgiving", "2022-11-24 2022-11-24"),
        ("over Memorial Day weekend", "2023-05-27 2023-05-29"),
        ("two Saturdays ago", "2023-07-01 2023-07-01"),
        ("the summer before last", "2021-06-01 2021-08-31"),
        ("half a year ago", "2023-01-01 2023-01-31"),
        ("a year and a half ago", "2022-01-01 2022-01-31"),
        ("twenty-one days ago", "2023-06-21 2023-06-21"),
        ("three or four months ago", "2023-03-01 2023-04-30"),
        ("a week ago today", "2023-07-05 2023-07-05"),
        ("a week on Monday", "2023-07-24 2023-07-24"),
        ("it's been two years since", "2021-01-01 2021-12-31"),
        ("after last week's storm", "2023-07-03 2023-07-09"),
        ("from the 14th to the 21st of May", "2023-05-14 2023-05-21"),
        ("between May and July 2022", "2022-05-01 2022-07-31"),
        ("between August 11 and August 15 2021", "2021-08-11 2021-08-15"),
    ],
)
def test_a_span_is_as_wide_as_its_words(text, expected):
    assert days(text) == [expected]


@pytest.mark.parametrize(
    "text", ["I may go", "we march on", "I sat in the sun", "Feb 30", "in 99999", "03/04/2023", "every Friday"]
)
def test_what_is_no_certain_date_is_left_alone(text):
    assert days(text) == []


@pytest.mark.parametrize("text", ["on a Sunday", "in the summer months", "on 1/2 of it", "on 3/4", "2.7 years ago"])
def test_near_misses_are_no_dates(text):
    assert days(text) == []


def test_prefer_settles_which_way_a_phrase_points():
    assert days("on Friday") == ["2023-07-07 2023-07-07"]
    assert days("on Friday", prefer="future") == ["2023-07-14 2023-07-14"]


def test_without_a_time_only_absolute_dates_resolve():
    assert days("yesterday, or 8 May 2023", None) == ["2023-05-08 2023-05-08"]


def test_a_span_is_in_the_local_zone_and_gives_its_offsets():
    zone, text = ZoneInfo("Pacific/Auckland"), "İ saw it yesterday!"
    [span] = find(text, datetime(2024, 1, 1, 0, 30, tzinfo=zone))
    assert span.start == datetime(2023, 12, 31, tzinfo=zone)
    assert span.end.time() == time.max
    assert text[span.begin : span.stop] == "yesterday"


WORDS = (
    "between from and to since before the first week of end last next 29 31 0 999 Feb May 2024 years ago Friday in on"
)


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join), st.datetimes(timezones=st.just(UTC)))
def test_odd_text_never_raises_and_spans_run_forwards(text, now):
    for span in find(text, now):
        assert span.start < span.end
        assert 0 <= span.begin < span.stop <= len(text)

from datetime import UTC, datetime

import pandas as pd
import pytest

from hgmem.errors import InputError
from hgmem.readers import read

ROWS = [("Ana", "None"), ("Bo", "042")]


@pytest.mark.parametrize(
    "text",
    [
        "speaker\ttext\nAna\tNone\nBo\t042",
        "sep=;\nSPEAKER ;Text;\nAna;None;\n;;\nBo;042;\n;;\n",
        'Chat export, April\n\n# by me\n"Sender Name", "Message Body"\n"Ana", "None"\n\n"Bo", "042"\n',
        "AuthorID,Author,Content\n1,Ana,None\nAuthorID,Author,Content\n2,Bo,042\n",
        "Nachricht|Absender\nNone|Ana\n042|Bo\n",
        "user_id,message\nAna,None\nBo,042\n",
    ],
)
def test_layouts(said, tally, text):
    assert said(text) == ROWS
    assert tally.problems == []


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("17/04/2025 21:05", datetime(2025, 4, 17, 21, 5)),
        ("4/17/25 9:05:00 PM", datetime(2025, 4, 17, 21, 5)),
        ("17.04.2025", datetime(2025, 4, 17)),
        ("2025/04/17 (Thu) 21:05", datetime(2025, 4, 17, 21, 5)),
        ("17 Apr 2025 21:05", datetime(2025, 4, 17, 21, 5)),
        ("17-Apr-25 09:05 PM", datetime(2025, 4, 17, 21, 5)),
        ("17. März 2025 21:05", datetime(2025, 3, 17, 21, 5)),
        ("Thu Apr 17 21:05:00 +0000 2025", datetime(2025, 4, 17, 21, 5, tzinfo=UTC)),
        ("17/04/2025T23:05:00+02:00", datetime(2025, 4, 17, 21, 5, tzinfo=UTC)),
        ("2025-04-17 21:05:00 UTC", datetime(2025, 4, 17, 21, 5, tzinfo=UTC)),
        ("1744923900", datetime(2025, 4, 17, 21, 5, tzinfo=UTC)),
        ("1744923900000.0", datetime(2025, 4, 17, 21, 5, tzinfo=UTC)),
        ("45764,878472222", datetime(2025, 4, 17, 21, 5)),
        ("20250417", datetime(2025, 4, 17)),
        ("3", None),
        ("00:16:16,059", None),
        ("", None),
    ],
)
def test_times(messages, tally, cell, expected):
    assert messages(f"time;speaker;text\n{cell};Ana;hi\n")[0].at == expected
    assert tally.problems == []


def test_date_and_time_in_two_columns(messages):
    assert messages("Time,Date,From,Text\n9:05 PM,17/04/2025,Ana,hi\n")[0].at == datetime(2025, 4, 17, 21, 5)


def test_ambiguous_dates_are_asked_about(messages):
    with pytest.raises(InputError, match=r"03/04/2025 \(line 2\).*--date-order"):
        messages("date,speaker,text\n03/04/2025,Ana,hi\n")


def test_unclear_columns_are_listed_and_can_be_mapped(said):
    text = "Quien,Dijo\nAna,None\nBo,042\n"
    with pytest.raises(InputError, match=r"columns are: Quien, Dijo.*--columns"):
        said(text, "chat.csv")
    with pytest.raises(InputError, match="no column 'Words'"):
        said(text, "chat.csv", columns={"text": "Words", "speaker": "Quien"})
    with pytest.raises(InputError, match="'text' or 'body'"):
        said("speaker,text,body\nAna,a,b\n")
    assert said(text, columns={"text": "dijo", "speaker": "Quien"}) == ROWS


def test_bad_rows_are_reported_by_line(said, tally):
    text = 'at,speaker,text\n,Ana,"two\nlines"\n,Bo,one, too many\nshort\nsoon,Cy,kept\n'
    assert said(text) == [("Ana", "two\nlines"), ("Cy", "kept")]
    assert [problem.position for problem in tally.problems] == ["line 4", "line 5", "line 6"]


def test_an_unclosed_quote_fails_a_csv_but_is_a_character_in_a_tsv(said):
    with pytest.raises(InputError, match="cut off, or a quote opened on line 3"):
        said('speaker,text\nAna,hi\nBo,"so I said\n')
    assert said('speaker\ttext\nAna\t"so I said\nBo\tok\n') == [("Ana", '"so I said'), ("Bo", "ok")]


def test_a_cell_may_be_longer_than_the_csv_modules_default(said):
    assert len(said(f"speaker,text\nAna,{'x' * 200_000}\n")[0][1]) == 200_000


def test_newest_first_is_turned_round(said):
    text = "at,speaker,text\n2025-04-18,Ana,c\n2025-04-17,Bo,b\n2025-04-17,Ana,a\n"
    assert [words for _, words in said(text)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "users"),
    [
        ("user_id,role,text\nana,user,a\nana,assistant,b\nbo,user,c\n", ["ana", "ana", "bo"]),
        ("user_id,role,text,chat_id\nana,user,a,1\n,assistant,b,1\n", ["ana", "ana"]),
        ("user_id,role,text\nu1,user,a\nbot,assistant,b\n", ["", ""]),
        ("user_id,name,text\n1,Ana,a\n2,Bo,b\n", ["", ""]),
        ("user_id,speaker,text\nana,Ana,a\nana,Bo,b\n", ["ana", "ana"]),
    ],
)
def test_user_id_names_a_memory_only_when_it_is_not_the_speaker(messages, text, users):
    assert [message.user_id for message in messages(text)] == users


def test_a_user_column_can_be_named(messages):
    assert messages("account,name,text\nacme,Ana,hi\n", columns={"user": "account"})[0].user_id == "acme"


def test_a_dataframe_reads_like_its_file(samples):
    path = samples / "table.csv"
    frame = pd.read_csv(path, parse_dates=["timestamp"]).set_index("timestamp")
    assert [(m.conversation, m.id, m.text, m.at) for m in read(frame)] == [
        (m.conversation, m.id, m.text, m.at) for m in read(path)
    ]


def test_missing_values_in_a_dataframe(tally):
    frame = pd.DataFrame(
        {"role": ["user", "user", "system"], "content": ["hi", None, "x"], "at": pd.NaT, "id": [1, None, 3]}
    )
    assert [(m.text, m.at, m.id) for m in read(frame, tally=tally)] == [("hi", None, "1")]
    assert tally.skipped == {"empty": 1, "system prompt": 1}

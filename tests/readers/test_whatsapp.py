from datetime import datetime

import pytest

from hgmem.errors import InputError

ANDROID = "17/04/2025, 21:05 - "
IOS = "[17.04.25, 21:05:00] "


@pytest.mark.parametrize(
    "header",
    [
        "4/17/25, 9:05\u202fPM - ",
        "17/4/25, 9:05 pm - ",
        "17/4/2025, 9:05\xa0p.\xa0m. - ",
        "17/04/2025 à 21:05 - ",
        "17/04/2025 9:05 da noite - ",
        "17.04.25, 9:05 abends - ",
        "17.04.25 um 21:05 - ",
        "17-04-2025 21:05 - ",
        "17.4.2025 klo 21.05 - ",
        "17/04/25 21.05 - ",
        "17. 4. 2025 21:05 - ",
        "17.04.2025 г., 21:05 ч. - ",
        "17.04.2025 ÖS 9:05 - ",
        "17/4/25, 9:05 μ.μ. - ",
        "2025-04-17, 9:05 p.m. - ",
        "2025-04-17 21:05 - ",
        "2025. 04. 17. 21:05 - ",
        "2025/4/17 晚上9:05 - ",
        "2025/04/17 午後9:05 - ",
        "2025. 4. 17. 오후 9:05 - ",
        "2025년 4월 17일 오후 9:05 - ",
        "17/4/25, रात 9:05 - ",
        "17/4/2568 21:05 น. - ",
        "\u200f١٧\u200f/٤\u200f/٢٠٢٥، ٩:٠٥ م - ",
        "21:05, 17/04/2025 - ",
        "17/04/2025, 21:05 – ",
        "Apr 17, 2025, 9:05 PM - ",
        "[4/17/25, 9:05:00\u202fPM] ",
        "[17/04/2025 21:05:00] ",
        "[17.04.25, 21.05.00] ",
        "[2025/4/17 下午9:05:00] ",
        "[21:05, 17/04/2025] ",
        "\u200f[17.4.2025, 21:05:00] ",
        "17/04/25 21:05:00: ",
        "4/17/25, 9:05:00 PM: ",
    ],
)
def test_locale(messages, header):
    found = messages(f"{header}Noor: At 8:15 - ok?\n{header}Sam: yes\n")
    assert [(m.source, m.speaker, m.text, m.at) for m in found] == [
        ("whatsapp", "Noor", "At 8:15 - ok?", datetime(2025, 4, 17, 21, 5)),
        ("whatsapp", "Sam", "yes", datetime(2025, 4, 17, 21, 5)),
    ]


@pytest.mark.parametrize(
    ("clock", "hour"),
    [("12:05 AM", 0), ("12:05 PM", 12), ("00:05 a. m.", 0), ("中午12:05", 12), ("凌晨12:05", 0), ("1:05 mittags", 13)],
)
def test_noon_and_midnight(messages, clock, hour):
    assert messages(f"17/04/2025, {clock} - Noor: hi")[0].at.hour == hour


def test_an_unknown_word_for_the_time_of_day_is_reported_not_guessed(messages, tally):
    assert messages("17/04/2025, 9:05 xq - Noor: hi")[0].at is None
    assert tally.problems[0].position == "line 1"


@pytest.mark.parametrize(
    ("header", "body", "kept"),
    [
        (ANDROID, "<Medien ausgeschlossen>", None),
        (ANDROID, "<Без медиафайлов>", None),
        (ANDROID, "<Media omitted>\nLook at this", "Look at this"),
        (ANDROID, "IMG-20250417-WA0001.jpg (liitetiedosto)\nOur dog", "Our dog"),
        (ANDROID, "\u200eLease 2025.pdf (Datei angehängt)\nLease 2025.pdf", None),
        (ANDROID, "Ce message a été supprimé", None),
        (ANDROID, "null", None),
        (ANDROID, "Missed voice call", None),
        (ANDROID, "location: https://maps.google.com/?q=52.1,4.3", None),
        (ANDROID, "POLL:\nLunch?\nOPTION: yes (1 vote)", None),
        (ANDROID, "hola <Se editó este mensaje.>", "hola"),
        (ANDROID, "<3", "<3"),
        (ANDROID, "<insert joke here>", "<insert joke here>"),
        (ANDROID, "the image omitted the best part", "the image omitted the best part"),
        (ANDROID, "see notes.txt (the new one)", "see notes.txt (the new one)"),
        (ANDROID, "hi @\u2068Sam\u2069", "hi @Sam"),
        (ANDROID, "a\u2028b\n\n[18.04.25, 09:00:00] Bo: pasted", "a\u2028b\n\n[18.04.25, 09:00:00] Bo: pasted"),
        (ANDROID, "Plan:\n18.04.2025 10:00 - dentist", "Plan:\n18.04.2025 10:00 - dentist"),
        ("\u200e" + IOS, "\u200e<Anhang: 00000008-PHOTO.jpg>", None),
        ("\u200e" + IOS, "Our dog \u200e<attached: 00000008-PHOTO.jpg>", "Our dog"),
        ("\u200e" + IOS, "Plan.pdf • \u200e5 Seiten \u200eDokument weggelassen", None),
        ("\u200e" + IOS, "Plan.pdf • \u200e5 pages \u200e<attached: 00000008-Plan.pdf>", None),
        ("\u200e" + IOS, "Koira \u200ekuva puuttuu", "Koira"),
        (IOS, "\u200eVoice call. \u200e2 min", None),
        (IOS, "\u200eNoor changed this group's icon", None),
        (IOS, "image omitted", None),
        (IOS, "Messages and calls are end-to-end encrypted. No one else can read them.", None),
        (IOS, "yes \u200e<Tätä on muutettu>", "yes"),
    ],
)
def test_only_what_was_typed_is_kept(said, tally, header, body, kept):
    assert said(f"{header}Noor: {body}\n{header.lstrip(chr(0x200E))}Sam: end\n")[:-1] == [("Noor", kept)] * bool(kept)
    assert tally.skipped.total() == (not kept)


@pytest.mark.parametrize(
    ("rest", "speaker"),
    [
        ("\u202a+44\xa07700\xa0900123\u202c: hi", "+44 7700 900123"),
        ('Ann "Bee" O\'Neil: hi', 'Ann "Bee" O\'Neil'),
        ("Sam - work: hi", "Sam - work"),
        ("Noor a créé le groupe « Choeur : altos »", None),
        ("Noor heeft de groep 'Koor: alten' gemaakt", None),
        ('Noor changed the subject from "A" to "B: c"', None),
    ],
)
def test_senders_and_notices(said, rest, speaker):
    assert said(f"{ANDROID}{rest}\n{ANDROID}Bo: end")[:-1] == [(speaker, "hi")] * bool(speaker)


def chat(*dates):
    return "".join(f"{date}, 10:00 - Noor: hi\n" for date in dates)


@pytest.mark.parametrize(
    ("dates", "order", "first"),
    [
        (["03/04/25", "13/04/25"], None, "2025-04-03"),
        (["03/04/25", "03/14/25"], None, "2025-03-04"),
        (["11/03/25", "02/04/25"], None, "2025-03-11"),
        (["04/04/25"], None, "2025-04-04"),
        (["03/04/25"], "MDY", "2025-03-04"),
        (["25/03/14"], "ymd", "2025-03-14"),
        (["2025/03/04"], "dmy", "2025-03-04"),
    ],
)
def test_date_order_is_decided_once_for_the_file(messages, dates, order, first):
    assert messages(chat(*dates), date_order=order)[0].at.date().isoformat() == first


@pytest.mark.parametrize("dates", [["03/04/25", "04/04/25"], ["25/03/14", "25/03/15", "25/03/17"]])
def test_an_open_date_order_is_asked_for(messages, dates):
    with pytest.raises(InputError, match="--date-order"):
        messages(chat(*dates))


def test_a_date_order_that_cannot_be_right_fails_a_file_but_not_its_neighbours(messages):
    with pytest.raises(InputError, match=r"17/04/25 .* does not fit"):
        messages(chat("17/04/25"), date_order="mdy")
    found = messages({"a.txt": chat("03/04/25"), "b.txt": chat("17/04/25")}, "both.zip", date_order="mdy")
    assert [message.at.month for message in found] == [3, 4]


def test_the_title_comes_from_the_name(messages):
    assert messages({"_chat.txt": f"{IOS}Noor: hi"}, "WhatsApp Chat - Hikers.zip")[0].title == "Hikers"

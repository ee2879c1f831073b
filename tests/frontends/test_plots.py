import sys

import pytest

from hgmem import HgmemError, InputError
from hgmem.explore import plots


def rows(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_a_changed_taste_is_one_row_in_two_colours(memory):
    memory.add("I love olives.", "ana", at="2025-01-05")
    memory.add("I hate the olives.", "ana", at="2025-04-05")
    memory.add("I love opera.", "ana", at="2025-04-06")
    memory.retract(next(one.id for one in memory.profile("ana").preferences if one.target == "opera"), "ana")

    figure = memory.plot("preferences", "ana")

    assert rows(figure) == ["olives"]
    liked, disliked = (line for line in figure.axes[0].lines if len(line.get_xdata()) == 2)
    assert liked.get_xdata()[1] - liked.get_xdata()[0] == 90
    assert liked.get_xdata()[1] == disliked.get_xdata()[0]
    assert liked.get_color() != disliked.get_color()


def test_the_timeline_is_in_order_and_can_be_of_another_person(tessa):
    labels = rows(tessa.plot("timeline", "tessa"))
    assert labels.index("moved to Edinburgh") < labels.index("started working at Fernway")
    assert rows(tessa.plot("timeline", "tessa", person="Tom"))[0] == "ran the London Marathon in 2023"


def test_a_long_timeline_says_what_it_leaves_out(tessa, monkeypatch):
    monkeypatch.setattr(plots, "ROWS", 5)
    figure = tessa.plot("timeline", "tessa")
    assert len(rows(figure)) == 5
    assert "the 5 most salient of" in figure.get_suptitle()


@pytest.mark.parametrize("what", ["timeline", "preferences"])
def test_dollars_are_not_maths_and_an_empty_plot_is_drawn(embedded, what):
    embedded.add("Hello.", "quiet")
    embedded.add({"name": r"$\nosuch{$", "content": "I bought a bike yesterday. I love jazz."}, "ana")

    assert embedded.plot(what, "quiet")._repr_png_().startswith(b"\x89PNG")
    figure = embedded.plot(what, "ana")
    assert len(rows(figure)) == 1
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_errors_give_the_remedy(tessa, monkeypatch):
    with pytest.raises(InputError, match="'timeline' or 'preferences'"):
        tessa.plot("pie", "tessa")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(HgmemError, match=r"hgmem\[notebook\]"):
        tessa.plot("timeline", "tessa")

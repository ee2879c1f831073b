"""The explorer and `show`, in a real browser."""

import itertools
import json
import re

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from hgmem import InputError
from hgmem.cli import cli
from hgmem.explore import selection

MARKUP = '</script><script>window.ran = 1</script><img src="missing.png" onerror="window.ran = 1"><!-- <b>$data</b>'


@pytest.fixture
def page(browser):
    """A page that fails its test if a script throws, or if anything but the page itself is requested."""
    context = browser.new_context(viewport={"width": 1400, "height": 800}, reduced_motion="reduce", offline=True)
    page, faults = context.new_page(), []
    page.set_default_timeout(20_000)
    page.on("pageerror", faults.append)
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("request", lambda request: request.url.endswith("/page.html") or faults.append(request.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def explore(page, tmp_path):
    def explore(memory, user):
        memory.export(tmp_path / "page.html", user)
        page.goto((tmp_path / "page.html").as_uri())

    return explore


def drawn(page):
    return page.evaluate("[...cards.values()].map((one) => one.node.title || one.node.text)")


def click(page, words):
    """Click the canvas where the last card with these words is drawn."""
    find = "(words) => [...cards.values()].findLast((one) => (one.node.title || one.node.text).includes(words))"
    page.locator("#graph").click(position=page.evaluate(f"(words) => network.canvasToDOM(({find})(words))", words))


def assert_legible(page):
    boxes = page.evaluate("[...cards.values()].map((one) => [one.x, one.y, one.width, one.height])")
    for a, b in itertools.combinations(boxes, 2):
        assert abs(a[0] - b[0]) >= (a[2] + b[2]) / 2 or abs(a[1] - b[1]) >= (a[3] + b[3]) / 2


def test_a_preference_leads_to_its_evidence_and_markup_stays_text(memory, explore, page):
    text = f"I love jazz.\n\n{MARKUP}"
    memory.add({"content": text, "title": MARKUP, "agent": MARKUP, "id": MARKUP}, MARKUP, at="2025-01-05")
    memory.add("I love opera.", "other")
    explore(memory, MARKUP)

    click(page, "Likes")
    click(page, "loves jazz")
    expect(page.locator("#panel mark")).to_contain_text("I love jazz.")
    page.locator("#panel .entry", has=page.locator("mark")).click()

    assert page.locator("#panel p.words").text_content() == text
    assert page.locator("#user").text_content() == MARKUP
    assert page.evaluate("window.ran") is None
    assert page.locator("img, #panel b").count() == 0
    assert "opera" not in page.locator("#data").text_content()
    assert "default-src 'none'" in page.locator("meta[http-equiv]").get_attribute("content")


def test_it_drills_from_the_profile_through_a_month_and_an_episode_to_a_message(tessa, explore, page):
    explore(tessa, "tessa")
    expect(page.locator("#panel")).to_contain_text("allergic to peanuts")
    assert not any("sencha, but mine" in text for text in drawn(page))

    for words in ("Months", "May 2025", "Brewing green tea", "sencha, but mine"):
        click(page, words)
        assert_legible(page)

    expect(page.locator("#panel .tag").first).to_have_text("Message")
    expect(page.locator("#panel")).to_contain_text("tea-3")
    expect(page.locator("#omitted")).to_be_empty()


def test_a_long_branch_opens_a_page_at_a_time_and_closes(tessa, explore, page):
    explore(tessa, "tessa")
    click(page, "Events")
    first = len(drawn(page))
    click(page, "Events")
    assert len(drawn(page)) == first - 9

    click(page, "Events")
    click(page, "more…")
    assert len(drawn(page)) > first


def test_the_filters_narrow_by_text_and_by_time(tessa, explore, page):
    explore(tessa, "tessa")
    page.fill("#filter", "COFFEE")
    expect(page.locator("#panel h2")).to_have_text("“COFFEE”")
    assert {"Better coffee at home", "Brewing green tea"} <= set(drawn(page))

    page.fill("#to", "2025-02-01")
    assert "Tessa loves coffee" in drawn(page)
    assert "Brewing green tea" not in drawn(page)

    page.fill("#filter", "zeppelin")
    expect(page.locator("#panel")).to_contain_text("Nothing in this page matches.")
    page.click("#home")
    expect(page.locator("#panel h2")).to_have_text("Tessa")


def test_a_neighbourhood_opens_from_the_panel_and_leads_back(tessa, explore, page):
    explore(tessa, "tessa")
    click(page, "People")
    click(page, "Priya")
    page.get_by_text("Show its neighbourhood").click()
    assert "Priya works at Fernway" in drawn(page)
    assert "Months" not in drawn(page)
    assert_legible(page)

    page.get_by_text("Back to the tree").click()
    assert "Months" in drawn(page)


def test_a_chat_with_no_owner_and_no_dates_can_be_explored(embedded, explore, page, tmp_path):
    lines = [{"name": name, "role": "person", "content": f"I love {thing}."} for name, thing in [("Ana", "jazz")] * 2]
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    embedded.ingest(tmp_path / "chat.jsonl", "group")
    explore(embedded, "group")

    for words in ("Ana", "Likes", "loves jazz"):
        click(page, words)
    expect(page.locator("#panel mark").first).to_have_text("I love jazz.")


def test_a_large_memory_keeps_its_upper_layers_and_says_what_is_left_out(tessa, explore, page, monkeypatch):
    monkeypatch.setitem(selection.LIMITS, "Message", 40)
    monkeypatch.setitem(selection.LIMITS, "Episode", 12)
    explore(tessa, "tessa")

    expect(page.locator("#omitted")).to_contain_text("leaves out some episodes and messages")
    expect(page.locator("#legend")).to_contain_text("Episodes 12 of")
    assert page.evaluate("layer('Message').length") <= 40
    assert page.evaluate("layer('Summary').length") == tessa.stats("tessa")["Summary"]
    assert page.evaluate("layer('Summary').every((node) => children(node).length)")
    page.evaluate("goTo(layer('Summary').find((node) => node.episodes > children(node).length))")
    expect(page.locator("#panel")).to_contain_text(re.compile(r"This page holds \d of its \d episodes"))
    page.evaluate("goTo(layer('Episode').find((node) => node.partial))")
    expect(page.locator("#panel")).to_contain_text("Not all of this episode's messages")


def test_show_draws_a_neighbourhood_inside_a_notebook(tessa, page, tmp_path):
    (tmp_path / "page.html").write_text("<!doctype html>" + tessa.show("Priya", "tessa")._repr_html_(), "utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    frame = page.frames[1]
    expect(frame.locator("#legend")).to_contain_text("Facts")
    assert_legible(frame)

    click(frame, "Priya works at Fernway")
    expect(frame.locator("#panel mark")).to_contain_text("She works at Fernway")


def focus_of(picture):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', picture.html)[1])["focus"]


def test_show_takes_hits_and_query_results_and_is_bounded(tessa):
    hits = tessa.search("sourdough", "tessa", top_k=3)
    assert focus_of(tessa.show(hits, "tessa"))["centres"] == [hit.id for hit in hits]

    everything = tessa.cypher("MATCH (n) RETURN n", user_id="tessa")
    focus = focus_of(tessa.show(everything, "tessa"))
    assert len(focus["drawn"]) <= selection.SHOWN + selection.AROUND
    assert focus["more"] >= len(everything) - selection.SHOWN

    with pytest.raises(InputError, match="called 'Zed'"):
        tessa.show("Zed", "tessa")


def test_the_command_writes_the_page_or_opens_it(sample_db, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))

    written = CliRunner().invoke(cli, ["explore", "--db", str(sample_db), "--output", str(tmp_path / "graph.html")])
    assert written.exit_code == 0
    assert not opened

    shown = CliRunner().invoke(cli, ["explore", "--db", str(sample_db)])
    [temporary] = tmp_path.glob("hgmem-*/memory.html")
    assert opened == [temporary.as_uri()]
    assert temporary.read_bytes() == (tmp_path / "graph.html").read_bytes()
    assert "No browser could be started" in shown.output

"""The explorer and `show`, in a real browser: offline, and live on both stores."""

import contextlib
import json
import re
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner
from helpers import quick_models, write_log
from playwright.sync_api import expect
from serving import command, served

from hgmem import Analysis, Claim, InputError, Memory, Mention
from hgmem.cli import cli
from hgmem.pipeline.browsing import offline

expect.set_options(timeout=30_000)

MARKUP = '</script><script>window.ran = 1</script><img src="missing.png" onerror="window.ran = 1"><!-- <b>$data</b>'
REPLY = "**Pack light.**\n\n```python\nprint('<b>')\n```\n\n" + "Take the tram. " * 200 + "Then the funicular."
PRIYA = Mention("my friend Priya", "Priya", "person", "friend")


def fact(text, predicate, name, kind, **rest):
    named = name if isinstance(name, Mention) else Mention(name, name, kind)
    return Claim("fact", text, about=(named,), object=named, predicate=predicate, value=named.name, **rest)


DAY = datetime(2025, 6, 7, tzinfo=UTC)
SCRIPT = {
    "I live in Leeds.": ("2025-01-05T09:30", fact("lives in Leeds", "lives_in", "Leeds", "place")),
    "I’m allergic to peanuts.": ("2025-01-05T09:31", None),
    "I moved to Oslo.": ("2025-04-01T10:00", fact("lives in Oslo", "lives_in", "Oslo", "place")),
    "I saw my friend Priya.": ("2025-05-01T10:00", fact("has a friend called Priya", "friend_of", PRIYA, "")),
    "Priya is at Fernway.": (
        "2025-05-01T10:01",
        fact("works at Fernway", "works_at", "Fernway", "organisation", subject=Mention("Priya", "Priya", "person")),
    ),
    "I ran a race.": ("2025-06-08T10:00", Claim("event", "ran a race", start_at=DAY, end_at=DAY, status="happened")),
}


class Scripted:
    def extract(self, turns):
        for message, _ in turns:
            _, claim = SCRIPT.get(message.text, (None, None))
            mentions = tuple(filter(None, (claim.subject, *claim.about))) if claim else ()
            yield Analysis(mentions, (replace(claim, span=(0, len(message.text))),) if claim else ())


def opened(**database):
    memory = Memory(**database, embedder=quick_models()["embedder"], extractor=Scripted())
    memory.add([{"content": text, "at": at} for text, (at, _) in SCRIPT.items()], "ana")
    memory.add({"role": "assistant", "content": REPLY, "at": "2025-06-08T10:01"}, "ana")
    memory.add("I love opera.", "other")
    return memory


@pytest.fixture
def ana(tmp_path):
    with opened(db=tmp_path / "ana.hgmem") as memory:
        yield memory


@pytest.fixture
def page(browser):
    """A page that fails its test if a script throws, or if it asks for anything beyond itself and its server."""
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    page, faults = context.new_page(), []
    page.on("pageerror", faults.append)
    page.on(
        "console", lambda line: line.type == "error" and "status of 40" not in line.text and faults.append(line.text)
    )
    own = re.compile(r"file:.*\.html|http://127\.0\.0\.1:\d+/(v1/users.*)?$")
    page.on("request", lambda request: own.match(request.url) or faults.append(request.url))
    yield page
    context.close()
    assert not faults


@pytest.fixture
def explore(page, tmp_path):
    with contextlib.ExitStack() as stack:

        def explore(memory, mode, user="ana", token="all"):
            if mode == "live":
                page.goto(f"{stack.enter_context(served(memory))}/#{urlencode({'token': token, 'user': user})}")
            else:
                memory.export(tmp_path / "page.html", user)
                page.goto((tmp_path / "page.html").as_uri())
            return page.locator("main"), page.locator("dialog")

        yield explore
        page.close()


both = pytest.mark.parametrize("mode", ["offline", "live"])


def tab(page, name):
    page.locator("nav").get_by_text(name).click()


def search(page, words):
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")


def press(where, name):
    where.get_by_role("button", name=name, exact=True).click()


def click_node(page, name):
    find = "(box, name) => box._cyreg.cy.nodes().filter((one) => one.data('label') === name).renderedPosition()"
    page.locator(".drawing").click(position=page.locator(".drawing").evaluate(find, name))


def drawn(page):
    labels = "(box) => box._cyreg.cy.edges().map((one) => `${one.data('label')} ${one.target().data('label')}`)"
    return sorted(page.locator(".drawing").evaluate(labels))


@both
def test_a_profile_leads_to_its_evidence_and_on_to_the_transcript(database, explore, page, mode):
    with opened(**database) as memory:
        main, dialog = explore(memory, mode)
        main.get_by_text("Lives in Oslo").click()
        expect(dialog.locator("mark")).to_have_text("I moved to Oslo.")
        dialog.get_by_text("Read in the conversation").click()

        expect(main.locator(".sought")).to_contain_text("user 10:00")
        expect(main.locator(".said").last).to_contain_text("Then the funicular.")
        expect(main.locator(".said strong")).to_have_text("Pack light.")
        expect(main.locator(".said pre")).to_have_text("print('<b>')")
        press(main, "Show earlier")
        expect(main.locator(".said").first).to_contain_text("I live in Leeds.")
        assert "opera" not in page.locator("#data").text_content()


@both
def test_search_matches_stems_marks_them_and_survives_back_and_reload(ana, explore, page, mode):
    main, dialog = explore(ana, mode)
    search(page, "funiculars")
    expect(main.locator(".row.Message mark").first).to_have_text("funicular")
    search(page, "I'm a peanut allergy")
    hit = main.locator(".row.Message").first
    expect(hit.locator("mark")).to_have_text(["allergic", "peanuts"])
    hit.click()
    dialog.get_by_text("Read in the conversation").click()
    expect(main.locator(".sought mark")).to_have_count(2)

    page.go_back()
    page.go_back()
    expect(dialog).to_have_count(0)
    page.reload()
    expect(hit).to_contain_text("allergic to peanuts")


@both
def test_a_range_shows_only_what_held_then_in_every_view(ana, explore, page, mode):
    main, _ = explore(ana, mode)
    page.get_by_label("From").fill("2025-01-01")
    page.get_by_label("to", exact=True).fill("2025-01-31")
    for name, held in [("Profile", "until 1 Apr"), ("People", "Leeds"), ("Conversations", "5 Jan"), ("Graph", "Leeds")]:
        tab(page, name)
        expect(main).to_contain_text(held)
        expect(main).not_to_contain_text(re.compile("Oslo|Priya|race|Loading"))
    tab(page, "Timeline")
    expect(main.locator("h2")).to_have_text([re.compile("January 2025")])
    search(page, "Oslo Leeds")
    expect(main.locator(".rows")).to_contain_text("Leeds")
    expect(main.locator(".rows")).not_to_contain_text("Oslo")


@both
def test_the_graph_has_typed_relationships_and_grows_on_a_click(ana, explore, page, mode):
    main, dialog = explore(ana, mode)
    tab(page, "Graph")
    assert drawn(page) == ["friend Priya", "lives in Leeds", "lives in Oslo"]
    click_node(page, "Priya")
    main.get_by_role("link", name="works at").click()
    expect(dialog.locator("mark")).to_have_text("Priya is at Fernway.")
    assert drawn(page) == ["friend Priya", "lives in Leeds", "lives in Oslo", "works at Fernway"]


def test_live_corrections_change_the_memory_and_erasing_is_previewed(database, explore, page):
    with opened(**database) as memory:
        main, dialog = explore(memory, "live")
        main.get_by_text("Lives in Oslo").click()
        press(dialog, "Correct")
        dialog.get_by_label("The right value").fill("Bergen")
        press(dialog, "Confirm")
        expect(dialog.locator("h2")).to_contain_text("Bergen")
        press(dialog, "Pin")
        press(dialog, "Unpin")
        press(dialog, "Retract")
        press(dialog, "Confirm")
        main.get_by_text("No longer true").click()
        expect(main).not_to_contain_text(re.compile("Bergen|Loading"))
        press(page, "Undo")
        expect(main.locator(".sections")).to_contain_text("Bergen")

        main.get_by_text("Has a friend called Priya").click()
        press(dialog, "Forget")
        expect(dialog.locator(".preview")).to_have_text("user: I saw my friend Priya.")
        assert memory.stats("ana")["Message"] == 7
        press(dialog, "Erase 1 message")
        expect(main).not_to_contain_text("Priya")
        assert memory.stats("ana")["Message"] == 6


def test_entities_are_merged_parted_and_given_a_kind(ana, explore, page):
    main, _ = explore(ana, "live")
    tab(page, "People")
    main.get_by_text("Leeds").click()
    main.get_by_text("Merge, change or forget").click()
    press(main, "Change kind")
    main.get_by_label("It is a").select_option("project")
    press(main, "Confirm")
    expect(main).to_contain_text("project ·")
    press(main, "Merge")
    main.get_by_label("This is the same as").fill("Zed")
    press(main, "Confirm")
    expect(main.get_by_role("alert")).to_contain_text("called 'Zed'")
    main.get_by_label("This is the same as").fill("Fernway")
    press(main, "Confirm")
    expect(main.locator(".row strong")).to_have_count(3)
    press(page, "Undo")
    expect(main.locator(".row strong")).to_have_count(4)


@pytest.mark.parametrize(("mode", "token"), [("offline", ""), ("live", "reader")])
def test_a_page_that_cannot_write_gives_a_command_that_a_shell_runs(ana, explore, page, tmp_path, mode, token):
    main, dialog = explore(ana, mode, token=token)
    main.get_by_text("Lives in Oslo").click()
    press(dialog, "Correct")
    value = "St John's $HOME; `x`"
    dialog.get_by_label("The right value").fill(value)
    expect(dialog.locator(".command")).to_contain_text("HOME")
    line = dialog.locator(".command code").text_content()
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\n' {line}"], text=True).splitlines()

    assert CliRunner().invoke(cli, [*words[1:], "--db", str(tmp_path / "ana.hgmem")]).exit_code == 0
    assert value in ana.profile("ana").text


def test_the_cypher_box_runs_the_cookbook_and_links_to_cards(ana, explore, page):
    main, dialog = explore(ana, "live", token="wrong")
    expect(main.get_by_role("alert")).to_contain_text("does not know")
    main.get_by_label("token").fill("ana")
    press(main, "Open")
    tab(page, "Cypher")
    main.get_by_label("cookbook").select_option("current_facts")
    expect(main.locator("table")).to_contain_text("Oslo")
    main.locator("textarea").fill("MATCH (e:Event) RETURN e")
    press(main, "Run")
    main.get_by_role("link", name="ran a race").click()
    expect(dialog.locator("mark")).to_have_text("I ran a race.")
    assert "token" not in page.url


@both
def test_markup_stays_text_and_no_image_is_loaded(embedded, explore, page, mode):
    text = f"{MARKUP}\n\n![x](missing.png) [run](javascript:window.ran=1)"
    embedded.add({"content": text, "title": MARKUP, "agent": MARKUP, "id": MARKUP}, MARKUP)
    embedded.add({"content": text, "name": MARKUP}, MARKUP)
    embedded.remember(MARKUP, MARKUP)
    main, dialog = explore(embedded, mode, MARKUP)
    expect(page.locator(".brand")).to_contain_text(MARKUP)
    for name in ("Profile", "People", "Conversations"):
        tab(page, name)
        expect(main).to_contain_text("<b>$data</b>")
        assert page.locator("#app img, #app script").count() == 0
    search(page, "missing run")
    main.locator(".row.Message", has_text="user ·").filter(has_text="javascript").click()
    expect(dialog.locator(".markdown")).to_contain_text(MARKUP)
    assert page.locator("#app img, #app script, .markdown a").count() == 0
    assert page.evaluate("window.ran") is None


@both
def test_what_has_expired_is_shown_nowhere(ana, explore, page, mode):
    ana.add("Priya is at Fernway.", "bo", at="2025-01-01", expires_at="2025-02-01")
    ana.add("I live in Leeds.", "bo", at="2025-01-01")
    main, _ = explore(ana, mode, "bo")
    for name, shown in [("Profile", "Leeds"), ("People", "Leeds"), ("Conversations", "1 Jan")]:
        tab(page, name)
        expect(main).to_contain_text(shown)
        expect(main).not_to_contain_text(re.compile("Priya|Fernway|Loading"))
    main.locator(".row").click()
    expect(main.locator(".said")).to_have_text([re.compile("Leeds")])
    assert "Fernway" not in page.locator("#data").text_content()


def test_in_a_chat_the_other_speaker_comes_first_with_or_without_dates_and_an_owner(ana, explore, page, tmp_path):
    lines = [("Kim", "I saw my friend Priya."), ("Kim", "Priya is at Fernway."), ("Lee", "I live in Leeds.")]
    ana.ingest(
        write_log(tmp_path / "chat.jsonl", [{"name": n, "role": "person", "content": t} for n, t in lines]), "two"
    )
    main, _ = explore(ana, "live", "two")
    expect(main.locator("h1")).to_have_text("Kim")
    main.get_by_text("Merge, change or forget").click()
    press(main, "This is me")
    press(main, "Confirm")
    expect(page.get_by_role("status")).to_contain_text("The owner is set.")
    tab(page, "People")
    expect(main.locator("section").first.locator("strong")).to_have_text(["Lee", "Priya"])


def test_a_keyboard_alone_works_on_a_dark_phone(ana, explore, page):
    page.set_viewport_size({"width": 360, "height": 640})
    page.emulate_media(color_scheme="dark")
    main, dialog = explore(ana, "offline")

    def reach(words):
        expect(page.get_by_role("link", name=words).first).to_be_attached()
        for _ in range(60):
            page.keyboard.press("Tab")
            if page.evaluate(
                "(words) => document.activeElement.matches('a') && document.activeElement.text.includes(words)", words
            ):
                assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
                assert page.evaluate("document.documentElement.scrollWidth") <= 360
                return page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {words!r}.")

    for words in ("Show in the graph", "Priya", "works at"):
        reach(words)
    expect(dialog).to_contain_text("Priya is at Fernway.")
    page.keyboard.press("Escape")
    expect(page.locator(":focus")).to_have_text("works at")
    assert main.bounding_box()["y"] < 160
    expect(page.locator("body")).to_have_css("background-color", "rgb(20, 23, 26)")


@both
def test_a_long_conversation_is_paged_and_a_page_says_what_it_leaves_out(ana, explore, page, mode, monkeypatch):
    monkeypatch.setitem(offline.LIMITS, "Message", 40)
    days = [{"content": "Hello.", "at": DAY + timedelta(days=number), "id": number} for number in range(50)]
    ana.add(days, "ana", conversation="daily")
    main, _ = explore(ana, mode)
    expect(main).to_contain_text("Lives in Oslo")
    tab(page, "Conversations")
    expect(main.locator(".row")).to_have_count(30)
    main.get_by_role("button", name="Show more").click()
    expect(main.get_by_role("button", name="Show more")).to_have_count(0)
    if mode == "live":
        expect(main.locator(".row")).to_have_count(ana.stats("ana")["Episode"])
    else:
        expect(page.locator("footer")).to_contain_text("leaves out 17 messages")


def test_show_draws_a_neighbourhood_in_a_notebook_of_any_encoding(ana, page, tmp_path):
    picture = ana.show("Priya", "ana")
    (tmp_path / "page.html").write_text('<!doctype html><meta charset="windows-1252">' + picture._repr_html_(), "utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    frame = page.frames[1]
    assert drawn(frame) == ["friend Priya", "works at Fernway"]

    click_node(frame, "Fernway")
    frame.locator("dialog").get_by_text("Priya works at Fernway").click()
    expect(frame.locator("dialog mark")).to_have_text("Priya is at Fernway.")


def test_show_takes_hits_and_query_results_and_is_bounded(tessa):
    def drawing(target):
        data = re.search(r'type="application/json">(.*?)</script>', tessa.show(target, "tessa").html)[1]
        return json.loads(data)["held"]["picture"]

    hits = tessa.search("sourdough", "tessa", top_k=3)
    assert drawing(hits)["centres"] == [hit.id for hit in hits]
    everything = tessa.cypher("MATCH (n) RETURN n", user_id="tessa")
    assert len(drawing(everything)["nodes"]) <= offline.SHOWN + offline.AROUND
    assert drawing(everything)["more"] >= len(everything) - offline.SHOWN
    with pytest.raises(InputError, match="called 'Zed'"):
        tessa.show("Zed", "tessa")


def test_the_command_writes_the_page_where_a_confined_browser_can_read_it(sample_db, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("platformdirs.user_downloads_path", lambda: tmp_path)

    written = CliRunner().invoke(cli, ["explore", "--db", str(sample_db), "--output", str(tmp_path / "graph.html")])
    assert (written.exit_code, opened) == (0, [])
    shown = CliRunner().invoke(cli, ["explore", "--db", str(sample_db)])
    assert opened == [(tmp_path / "hgmem-explorer.html").as_uri()]
    assert (tmp_path / "hgmem-explorer.html").read_bytes() == (tmp_path / "graph.html").read_bytes()
    assert "No browser could be started" in shown.output


def test_the_live_command_opens_through_a_file_that_it_removes(sample_db, page, tmp_path):
    settings = {"XDG_DOWNLOAD_DIR": str(tmp_path), "BROWSER": "true"}
    with command("explore", "--live", "--db", sample_db, **settings) as (process, _):
        [door] = tmp_path.glob("hgmem-*/open.html")
        page.goto(door.as_uri())
        expect(page.locator("main")).to_contain_text("peanuts")
        page.close()
        process.terminate()
        assert process.wait(60) == 0
    assert not door.parent.exists()

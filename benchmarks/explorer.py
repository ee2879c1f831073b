"""The explorer on a synthetic memory of 100,000 messages: `python benchmarks/explorer.py FOLDER`.

The nodes are written directly, so no model runs. The store is kept in the folder, and the next run reuses it.
"""

import random
import shutil
import sys
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import sync_playwright

from hgmem import Memory, read, sample
from hgmem.graph import Change, Head, Link, Node, node_id
from hgmem.stores import open_store

USER = "large"
EPISODES, EPISODE_LENGTH, ENTITIES, TOPICS = 10_000, 10, 20_000, 300
START = datetime(2021, 1, 1, tzinfo=UTC)
CLICKS = ("Months", "-", "Episode ", "user")


def id_of(label: str, key: object) -> str:
    return node_id(label, USER, str(key))


def nodes() -> Iterator[Node]:
    chance, texts = random.Random(0), [message.text for message in read(sample.PATH)]
    owner = id_of("Entity", 0)
    yield Node(id_of("User", ""), "User", {})
    yield Node(id_of("Profile", 0), "Profile", {"text": "# Name 0"}, (Link("DESCRIBES", owner),))
    for number in range(ENTITIES):
        kind = "concept" if number % 20 else "person"
        props = {"name": f"Name {number}", "kind": kind, "aliases": [], "owner": not number, "mentions": number % 50}
        yield Node(id_of("Entity", number), "Entity", props)
    days = [START + timedelta(hours=4 * number) for number in range(EPISODES)]
    for month, at in {f"{at:%Y-%m}": at for at in days}.items():
        props = {"kind": "month", "title": month, "text": "", "start_at": at.replace(day=1), "end_at": at}
        yield Node(id_of("Summary", month), "Summary", props)
    for number in range(TOPICS):
        yield Node(id_of("Summary", number), "Summary", {"kind": "topic", "title": f"Topic {number}", "text": ""})
    for episode, at in enumerate(days):
        summaries = (Link("SUMMARIZES", id_of("Summary", key)) for key in (f"{at:%Y-%m}", episode % TOPICS))
        props = {"title": f"Episode {episode}", "text": chance.choice(texts), "start_at": at, "end_at": at}
        yield Node(id_of("Episode", episode), "Episode", props, tuple(summaries), rank=chance.random())
        for position in range(EPISODE_LENGTH):
            id_, about = id_of("Message", (episode, position)), id_of("Entity", chance.randrange(1, ENTITIES))
            role, length = ("assistant", 12) if position % 2 else ("user", 2)
            props = {"role": role, "speaker": role, "text": " ".join(chance.sample(texts, length)), "at": at}
            links = Link("PART_OF", id_of("Episode", episode)), Link("MENTIONS", about)
            yield Node(id_, "Message", {**props, "position": position}, links, vector=bytes(768))
            if label := {0: "Fact", 2: "Preference", 4: "Event"}.get(position):
                links = Link("SUBJECT", owner), Link("ABOUT", about), Link("EVIDENCE", id_, props["text"][:80])
                item = {"text": f"{label} {episode}", "recorded_at": at, "confidence": 0.9, "kind": "taste"}
                yield Node(id_of(label, episode), label, item, links, shelf="held", rank=chance.random())


def main(folder: Path) -> None:
    db, page_file = folder / "large.hgmem", folder / "large.html"
    if not db.exists():
        folder.mkdir(parents=True, exist_ok=True)
        store = open_store(db, None, None)
        store.write(USER, lambda _: Change(Head(1, "synthetic"), list(nodes())))
        store.close()
    with Memory(db) as memory:
        began = time.process_time()
        memory.export(page_file, USER)
        print(f"export: {time.process_time() - began:.1f} s of CPU, {page_file.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(reduced_motion="reduce")
        page.goto(page_file.as_uri())
        print(f"load: {page.evaluate('performance.now()'):.0f} ms")
        timed = "(words) => {{ const began = performance.now(); {}; return performance.now() - began }}".format
        click = "clicked([...cards.values()].find((one) => (one.node.speaker || one.node.title)?.includes(words)))"
        print(f"slowest click: {max(page.evaluate(timed(click), words) for words in CLICKS):.0f} ms")
        page.screenshot(path=folder / "large.png")
        print(f"text filter: {page.evaluate(timed('plant(matches(words))'), 'coffee'):.0f} ms")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())

"""The explorer in Chromium, offline and live, on 100,000 messages: `python benchmarks/explorer.py FOLDER [MESSAGES]`.

Stand-ins replace the models, so the memory is built in minutes. It is kept in the folder for the next run.
"""

import re
import shutil
import sys
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import history
import numpy as np
import uvicorn
from playwright.sync_api import Page, sync_playwright

from hgmem import Analysis, Claim, Memory, Mention, Message, sample
from hgmem.server import app, running
from hgmem.server.access import Grant

USER, BATCH = "large", 5000
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{3,}")


class StandIn:
    """A random vector for each text, and an item for each of the user's messages that holds a name."""

    name = "stand-in"

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        vectors = np.stack([np.random.default_rng(zlib.crc32(text.encode())).normal(size=32) for text in texts])
        return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype("float32")

    def extract(self, turns: Sequence[tuple[Message, Message | None]]) -> Iterator[Analysis]:
        for message, _ in turns:
            if message.role != "user" or not (found := _NAME.search(message.text)):
                yield Analysis()
                continue
            layer, predicate, kind = [("fact", "knows", "person"), ("event", "visited", "place")][ord(found[0][0]) % 2]
            named, span = Mention(found[0], found[0], kind), (0, len(message.text))
            claim = Claim(
                layer, f"{predicate} {named.name}", None, (named,), predicate, named.name, span=span, object=named
            )
            yield Analysis((named,), (claim,))


def timed(what: str, work: Callable[[], object]) -> None:
    began = time.perf_counter()
    work()
    print(f"  {what:22}{time.perf_counter() - began:6.2f} s", flush=True)


def tour(page: Page, address: str) -> None:
    def until(shown: str, act: Callable[[], object]) -> Callable[[], object]:
        return lambda: (act(), page.wait_for_selector(shown, timeout=300_000))

    def search(words: str) -> Callable[[], object]:
        def act() -> None:
            page.fill("[type=search]", words)
            page.keyboard.press("Enter")

        return until(f".row mark:has-text('{words}')", act)

    timed("open", until(".sections a", lambda: page.goto(address, timeout=300_000)))
    for tab, shown in (("People", "Entity"), ("Timeline", "Event"), ("Conversations", "Episode")):
        timed(tab, until(f".row.{shown}", page.locator("nav").get_by_text(tab).click))
    timed("a transcript", until(".said", page.locator(".row").first.click))
    timed("Graph", until(".relation", page.locator("nav").get_by_text("Graph").click))
    timed("first search", search("coffee"))
    timed("second search", search("sourdough"))


def main(folder: Path, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with Memory(folder / "large.hgmem", embedder=StandIn(), extractor=StandIn()) as memory:
        for start in range(memory.stats(USER)["Message"], size, BATCH):
            memory.add(history.retold(sample.PATH, start, min(start + BATCH, size)), USER)
        print(memory.stats(USER))
        timed("writing the page", lambda: memory.export(folder / "large.html", USER))
        memory.warm(USER)
        server = uvicorn.Server(uvicorn.Config(app.create(memory, [Grant(token=USER)]), log_level="warning"))
        with running.listen("127.0.0.1", 0) as listener, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            print(f"Offline, {(folder / 'large.html').stat().st_size / 1e6:.1f} MB")
            tour(browser.new_page(), (folder / "large.html").as_uri())
            print("Live")
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                tour(browser.new_page(), f"{running.url(listener)}/#token={USER}")
            finally:
                server.should_exit = True
                thread.join()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 100_000)

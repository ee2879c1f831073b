"""Peak memory and speed of reading a large export.

    python benchmarks/reading.py [--megabytes 1000] [--zip] [chatgpt] [telegram-chat] [telegram-account]

Each export is invented, written to a temporary folder, read in a process of its own and deleted. Needs Linux or macOS.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

WORDS = ["we", "met", "at", "the", "café", "on", "Friday", "and", "talked", "about", "moving", "to", "Oslo", "🚲"]
START = 1_700_000_000


def sentences(words: int) -> list[str]:
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS, k=rng.randint(1, 2 * words))) for _ in range(997)]


def chatgpt(size: int) -> Iterator[str]:
    """Conversations of 40 messages, on one line."""
    texts, written, number = sentences(200), 0, 0
    while written < size:
        mapping = {}
        for turn in range(40):
            message = {
                "id": f"{number}-{turn}",
                "author": {"role": "assistant" if turn % 2 else "user"},
                "create_time": START + number * 100 + turn,
                "content": {"content_type": "text", "parts": [texts[(number * 40 + turn) % len(texts)]]},
                "metadata": {},
                "recipient": "all",
            }
            mapping[message["id"]] = {"message": message, "parent": f"{number}-{turn - 1}" if turn else None}
        piece = json.dumps({"id": str(number), "title": "Chat", "mapping": mapping, "current_node": f"{number}-39"})
        yield ("," if number else "[") + piece
        written, number = written + len(piece), number + 1
    yield "]"


def telegram_chat(size: int, chat: int = 1) -> Iterator[str]:
    texts = [json.dumps(text, ensure_ascii=False) for text in sentences(20)]
    yield f'{{"name": "Friends", "type": "private_group", "id": {chat}, "messages": ['
    written = number = 0
    while written < size:
        text = texts[number % len(texts)]
        piece = (
            f'{"," if number else ""}\n{{"id": {number}, "type": "message", "date": "2023-11-14T22:13:20", '
            f'"date_unixtime": "{START + number}", "from": "Person {number % 5}", "from_id": "user{number % 5}", '
            f'"text": {text}, "text_entities": [{{"type": "plain", "text": {text}}}]}}'
        )
        yield piece
        written, number = written + len(piece.encode()), number + 1
    yield "]}"


def telegram_account(size: int) -> Iterator[str]:
    """One chat with half of the messages, and 500 that share the rest."""
    yield '{"about": "", "chats": {"list": ['
    yield from telegram_chat(size // 2)
    for chat in range(2, 502):
        yield ","
        yield from telegram_chat(size // 1000, chat)
    yield "]}}"


EXPORTS = {"chatgpt": chatgpt, "telegram-chat": telegram_chat, "telegram-account": telegram_account}


def measure(path: str) -> None:
    from hgmem.readers import read

    count = sum(1 for _ in read(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{count:,} messages, {peak / 1e6:.0f} MB at peak, {time.process_time():.0f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description="Peak memory and speed of reading a large export.")
    parser.add_argument("exports", nargs="*", help=f"any of {', '.join(EXPORTS)} (default: all)")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--zip", action="store_true", help="read it from a zip")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        measure(options.measure)
        return
    for name in options.exports or EXPORTS:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "export.json")
            with path.open("w", encoding="utf-8") as stream:
                stream.writelines(EXPORTS[name](options.megabytes * 1_000_000))
            print(f"{name}, {path.stat().st_size / 1e6:,.0f} MB: ", end="", flush=True)
            if options.zip:
                with zipfile.ZipFile(path.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    archive.write(path, path.name)
                path = path.with_suffix(".zip")
            subprocess.run([sys.executable, __file__, "--measure", str(path)], check=True)


if __name__ == "__main__":
    main()

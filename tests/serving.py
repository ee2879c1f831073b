"""The HTTP server on a loopback port, in this process or in one of its own."""

import contextlib
import os
import subprocess
import sys
import threading

import httpx
import uvicorn

from hgmem.server import app, running
from hgmem.server.access import Grant

GRANTS = [Grant(token="all"), Grant(token="ana", user="ana"), Grant(token="reader", read_only=True)]


@contextlib.contextmanager
def served(memory, grants=GRANTS, **settings):
    """Yields the server's address."""
    server = uvicorn.Server(uvicorn.Config(app.create(memory, grants, **settings), log_level="warning", ws="none"))
    with running.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield running.url(listener)
        finally:
            server.should_exit = True
            thread.join()


def client(url, token="all", user="ana"):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{url}/v1/users/{user}/", headers=headers, timeout=120, trust_env=False)


@contextlib.contextmanager
def command(*arguments, **environment):
    """Yields the process of `hgmem ...`, and the last word of each line that it printed up to its address."""
    words = [sys.executable, "-m", "hgmem", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            printed = []
            while not (printed and printed[-1].startswith("http://")):
                printed.append(process.stdout.readline().split()[-1])
            yield process, printed
        finally:
            process.kill()

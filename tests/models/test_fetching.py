"""Fetching the models: with no telemetry, within a time limit, and into a folder that works offline."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from helpers import hgmem

from hgmem import ModelError
from hgmem.models import fetching


@pytest.fixture
def hub():
    """The address of a hub that has no model, and the requests that it gets."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append((self.path, self.headers["User-Agent"]))
            self.send_error(404)

        do_GET = do_POST = do_HEAD

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", requests
        server.shutdown()


def bare_machine(folder):
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HGMEM_"))}
    return kept | {"HF_HOME": str(folder / "hub"), "HGMEM_CACHE": str(folder / "models")}


def test_a_download_tells_the_hub_nothing_even_if_its_client_was_imported_first(hub, tmp_path):
    address, requests = hub
    script = "import huggingface_hub.constants; from hgmem.models import fetching; fetching.embedder()"
    environment = bare_machine(tmp_path) | {"HF_ENDPOINT": address, "AI_AGENT": "a-tool"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True, timeout=200)
    assert "hgmem fetch-models FOLDER" in done.stderr
    assert requests
    for path, agent in requests:
        assert path.startswith(f"/{fetching.EMBEDDER}/resolve/")
        assert [part.partition("/")[0] for part in agent.split("; ")] == ["unknown", "hf_hub", "python"]


def test_a_stalled_download_of_spacy_is_given_up(tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(fetching, "SPACY_CHANNEL", f"http://127.0.0.1:{silent.getsockname()[1]}/channel")
        monkeypatch.setattr(fetching, "SPACY_SECONDS", 0.3)
        monkeypatch.setenv("HGMEM_CACHE", str(tmp_path))
        with pytest.raises(ModelError, match=r"took over 0\.3 s.*fetch-models"):
            fetching._cached_spacy()
    assert not (tmp_path / fetching._SPACY_FOLDER).exists()


def test_fetched_models_are_plain_files_that_work_when_moved(hub, tmp_path):
    address, requests = hub
    fetching.fetch_all(tmp_path / "fetched")
    (tmp_path / "fetched").rename(tmp_path / "models")
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))
    assert (tmp_path / "models" / fetching._SPACY_FOLDER / "config.cfg").is_file()

    done = hgmem("add", "I keep bees.", "--db", tmp_path / "m", env=bare_machine(tmp_path) | {"HF_ENDPOINT": address})
    assert (done.returncode, "Fetching" in done.stderr, requests) == (0, False, []), done.stderr

"""`hgmem serve` in a process of its own."""

import http.client
import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from helpers import hgmem
from serving import client, command, served

from hgmem import Memory


def test_it_makes_a_token_and_on_sigterm_finishes_the_write_in_flight(tmp_path):
    body = json.dumps({"messages": [f"I walked {number} miles." for number in range(50)]}).encode()
    with command("serve", "--db", tmp_path / "served.hgmem", "--port", 0, "--user", "ana") as (process, (token, url)):
        assert url.startswith("http://127.0.0.1:")
        writer = http.client.HTTPConnection(url.removeprefix("http://"))
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json", "Content-Length": len(body)}
        writer.request("POST", "/v1/users/ana/messages", body[:10], headers)
        with client(url, token, "bo") as other:  # by its answer, the server has also seen the write begin
            assert other.get("stats").status_code == 403
        process.terminate()
        writer.send(body[10:])

        assert json.load(writer.getresponse())["added"] == 50
        assert process.wait(60) == 0
    with Memory(tmp_path / "served.hgmem") as memory:
        assert memory.stats("ana")["Message"] == 50


def test_a_port_in_use_is_reported_and_no_store_is_made(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = hgmem("serve", "--port", taken.getsockname()[1], cwd=tmp_path)
    assert (done.returncode, "--port" in done.stderr, list(tmp_path.iterdir())) == (1, True, [])


def test_the_typescript_example_checks_against_the_openapi_file_and_runs(embedded):
    folder = Path(__file__).parents[2] / "examples/typescript"
    if not (shutil.which("npm") and (folder / "node_modules").is_dir()):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"Run `npm install` in {folder}.")
    with served(embedded) as url:
        environment = os.environ | {"HGMEM_URL": url, "HGMEM_TOKEN": "ana"}
        done = subprocess.run(["npm", "start"], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Oslo" in done.stdout

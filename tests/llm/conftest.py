import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import quick_models

from hgmem import LLM, Memory


class Server(ThreadingHTTPServer):
    """Speaks OpenAI's chat protocol on loopback. It reads `lives in X`, unless it has a fault or claims to give."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests, self.faults, self.claims = [], [], None
        self.meanwhile = lambda: None

    @property
    def sent(self):
        return " ".join(request["messages"][-1]["content"] for request in self.requests)

    def reply(self, data):
        lines = [json.loads(line) for line in data.split("\n") if line.startswith("{")]
        if "question" in lines[0]:
            found = [line["number"] for line in lines[1:] if "Oslo" in line["text"]][-1:]
            return {"sources": found, "answer": f"In Oslo {found} [99]." if found else ""}
        if "statements" in lines[0]:
            texts = ({"number": one["number"], "text": "Written: " + " ".join(one["statements"])} for one in lines)
            return {"summaries": [{**text, "title": "Rewritten"} for text in texts]}
        messages = [line for line in lines if "message" in line]
        claims = [
            {
                "message": one["message"],
                "quote": one["text"],
                "text": f"{one['speaker']} lives in {place}",
                "layer": "fact",
                "predicate": "lives_in",
                "object": {"name": place, "kind": "place", "role": ""},
                "importance": 3,
                "area": "home",
            }
            for one in messages
            if "context" not in one and (place := one["text"].partition("Vivo en ")[2].strip("."))
        ]
        everything = "Read: " + " ".join(one["text"] for one in messages)
        episodes = [
            {"episode": one["episode"], "title": "A title", "summary": everything} for one in lines if "episode" in one
        ]
        return {"claims": claims if self.claims is None else self.claims, "entities": [], "episodes": episodes}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.meanwhile()
        fault = self.server.faults.pop(0) if self.server.faults else {}
        if fault.get("hang"):
            self.rfile.read(1)  # until the client gives up
            return
        message = {"role": "assistant", "content": json.dumps(self.server.reply(request["messages"][-1]["content"]))}
        choice = {
            "index": 0,
            "finish_reason": fault.get("finish", "stop"),
            "message": message | fault.get("message", {}),
        }
        error = {"error": {"message": f"{fault.get('error')} {self.headers['Authorization']}"}}
        body = json.dumps(error if "status" in fault else fault.get("body", {"choices": [choice]})).encode()
        self.send_response(fault.get("status", 200))
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            "Retry-After": 0.01,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "HGMEM_LLM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Server() as started:
        threading.Thread(target=started.serve_forever, args=(0.01,), daemon=True).start()
        yield started
        started.shutdown()


@pytest.fixture
def open_with(tmp_path, server):
    """Opens the one store, with the server's LLM unless told otherwise."""

    def opened(**settings):
        llm = LLM("mock", base_url=server.url, api_key="sk-secret", max_retries=1)
        return Memory(tmp_path / "m.hgmem", **quick_models() | {"llm": llm} | settings)

    return opened


@pytest.fixture
def deep(open_with):
    with open_with() as memory:
        yield memory

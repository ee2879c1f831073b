import csv
import io
import json
import os

import pytest
from click.testing import CliRunner
from helpers import hgmem, sample, write_log

from hgmem.cli import cli


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, color=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


def test_the_main_job(run, tmp_path):
    log = write_log(tmp_path / "log.jsonl", sample(12))
    assert "Messages:      12" in run("ingest", log, "--dry-run")
    run("ingest", "missing.zip", status=1)
    assert not (tmp_path / "memory.hgmem").exists()
    assert run("ingest", log, "--user", "ana") == "ana: 12 added, 0 already known, 0 skipped.\n"
    assert run("ingest", log, "--json")["known"] == 12
    assert "messages 12" in run("stats")
    assert run("stats", "--json")["ana"]["Message"] == 12
    assert "signals:" in run("search", "What can I not eat?", "--explain")
    assert len(run("search", "dinner", "-k", 2, "--layers", "message,fact", "--json")) == 2
    assert "peanut" in run("context", "Where should I eat tonight?")
    assert run("profile").strip() == run("profile", "--json")["text"]
    assert run("cypher", "MATCH (m:Message) RETURN count(m) + $n AS n", "--param", "n=1", "--json") == [{"n": 13}]
    for name in run("cypher", "--list", "--json"):
        assert isinstance(run("cypher", "--name", name, "--json"), list)
    assert run("check") == "No faults.\n"


def test_correcting_forgetting_and_moving(run):
    run("add", "I moved to Oslo yesterday.", "--at", "2025-03-02")
    assert "1 Mar 2025" in run("timeline")
    assert run("timeline", "--json")[0]["start_at"] == "2025-03-01T00:00:00+00:00"
    fact = run("profile", "--json")["facts"][0]["id"]
    assert fact in run("profile", "--ids")
    fact = run("correct", fact, "--value", "Bergen", "--json")["id"]
    run("pin", fact)
    run("feedback", "Where do I live?", "--useful", fact)
    run("retract", fact)
    assert "retracted" in run("history", fact)
    run("feedback", "--reset")
    assert run("rebuild", "--json") == run("copy", "memory.hgmem", "copy.hgmem", "--json") == {"default": 1}
    run("export", "backup.jsonl")
    assert "I moved to Oslo" in run("forget", "--entity", "Oslo", "--dry-run")
    assert "1 Message" in run("forget", "--entity", "Oslo")
    assert run("import", "backup.jsonl", "--db", "new.hgmem") == "Imported default: 1 message.\n"


def test_one_bad_file_does_not_stop_the_others_and_the_status_says_so(run, tmp_path):
    write_log(tmp_path / "logs/good.jsonl", sample(3))
    (tmp_path / "logs/conversations.json").write_text('[{"title": "x", "mapping": {"a": {"mess')
    printed = run("ingest", "logs", status=1)
    assert "3 added" in printed
    assert "conversations.json" in printed


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["search", "x", "--db", "typo.hgmem"], "no store at typo.hgmem"),
        (["search", "x"], "--user: ana, bo"),
        (["search", "x", "--user", "anna"], "It has: ana, bo"),
        (["ingest", "missing.zip", "--user", "ana"], "missing.zip"),
        (["cypher", "MATCH (n RETURN n"], "Cypher"),
        (["cypher", "--name", "nope"], "--list"),
        (["profile", "--user", "ana", "--person", "Nobody"], "Nobody"),
        (["stats", "--db", "https://example.invalid/x"], "neo4j://"),
    ],
)
def test_a_failure_is_a_short_message(run, arguments, remedy):
    run("add", "Hello.", "--user", "ana")
    run("add", "Hello.", "--user", "bo")
    printed = run(*arguments, status=1)
    assert remedy in printed
    assert printed.startswith("Error: ")
    assert "HGMEM_DEBUG" not in printed


def test_stored_text_stays_text(run):
    text = '=HYPERLINK("x") [bold]\x1b]0;title\x07\x1b[2J\x9b1m\x00 AND (\udc80'
    run("add", text, "--name", "@\x1b[31mEve")
    query = "MATCH (m:Message) RETURN m.text, m.speaker"
    for arguments in (["search", text, "--explain"], ["context", text], ["cypher", query], ["cypher", query, "--csv"]):
        printed = run(*arguments)
        assert "HYPERLINK" in printed
        assert not set(printed) & set("\x00\x07\x1b\x9b")
    assert all(cell.startswith("'") for cell in list(csv.reader(io.StringIO(printed)))[1])
    assert run("cypher", query, "--json")[0]["m.text"] == text.replace("\udc80", "\ufffd")


def test_help_loads_no_model():
    done = hgmem("--help", env={"PYTHONPROFILEIMPORTTIME": "1", "PATH": ""})
    assert "ingest" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"spacy", "onnxruntime", "torch", "pandas", "neo4j"}


def test_notes_edits_and_listing(run):
    run("remember", "Staging listens on 7000.", "--key", "port")
    note = run("remember", "Staging listens on 7443.", "--key", "port", "--pinned", "--json")["id"]
    assert "7443" in run("get", note)
    run("add", "I use Vim.", "--id", "m1", "--metadata", "year=2025")
    run("add", "I use Helix.", "--id", "m1", "--replace")
    page = run("get-all", "--layers", "message", "--where", 'year={"gte": 2025}', "--json")
    assert ([hit["text"] for hit in page["hits"]], page["next"]) == (["I use Helix."], None)
    assert "--after=" in run("get-all", "--limit", 1)
    assert "Ready" in run("warm", "--user", "default")


def test_pipes_are_utf8_whatever_the_code_page(tmp_path):
    text, settings = "Zoë 住在 Kraków", {"cwd": tmp_path, "env": os.environ | {"PYTHONIOENCODING": "cp1252"}}
    hgmem("add", "-", input="\ufeff" + text, encoding="utf-8", check=True, **settings)
    done = hgmem("cypher", "MATCH (m:Message) RETURN m.text", "--csv", encoding="utf-8", **settings)
    assert done.stdout.splitlines()[1] == f'"{text}"'

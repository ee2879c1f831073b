import re

from click.testing import CliRunner

from hgmem import Memory, read, sample
from hgmem.cli import cli


def test_the_demo_runs_the_real_pipeline_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("HGMEM_DB", "mine.hgmem")

    result = CliRunner().invoke(cli, ["demo"])

    assert result.exit_code == 0, result.output
    assert "invented" in result.output
    assert f"{len(list(read(sample.PATH)))} added" in result.output
    now, then = (part.split("\n")[1] for part in result.output.split("Where do I live?")[1:])
    assert "Edinburgh" in now
    assert "Leeds" in then
    assert re.search(r"HAS_PET +Biscuit +pet", result.output)
    assert re.search(r"friend +Priya +WORKS_AT +Fernway", result.output)
    assert "Tessa hates running" in result.output.partition("SUPERSEDES")[2]
    assert not list(tmp_path.iterdir())


def test_the_demo_can_keep_its_memory_and_adds_nothing_twice(tessa, tmp_path):
    with Memory(tmp_path / "kept.hgmem") as kept:
        tessa.copy(kept)

    result = CliRunner().invoke(cli, ["demo", "--db", str(tmp_path / "kept.hgmem")])

    assert "Messages: 0 added" in result.output
    assert f"hgmem explore --db {tmp_path / 'kept.hgmem'}" in result.output

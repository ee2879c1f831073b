import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def execute(notebook, folder):
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": folder}}).execute()
    return outputs(notebook)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared, so that the sample is ingested once."""
    return tmp_path_factory.mktemp("notebooks")


@each_notebook
def test_it_runs_on_the_sample_with_pictures_and_no_warnings(path, folder):
    shown = execute(nbformat.read(path, as_version=4), folder)

    assert any("image/png" in output.get("data", {}) for output in shown)
    assert not [output.text for output in shown if "Warning" in output.get("text", "")]


def test_one_line_each_points_them_at_another_export_and_at_neo4j(empty_neo4j, tmp_path, monkeypatch):
    monkeypatch.setenv("NEO4J_USERNAME", empty_neo4j["auth"][0])
    monkeypatch.setenv("NEO4J_PASSWORD", empty_neo4j["auth"][1])
    lines = {"LOGS": str(ROOT / "ingest" / "samples" / "chatgpt.json"), "DB": empty_neo4j["db"]}
    cells = [cell for path in NOTEBOOKS for cell in nbformat.read(path, as_version=4).cells if "outputs" in cell]
    sources = [re.sub(r"(?m)^(LOGS|DB) = .*", lambda line: f"{line[1]} = {lines[line[1]]!r}", c.source) for c in cells]

    # In one kernel, which saves three starts.
    shown = execute(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))), tmp_path)

    assert "Tessa" not in str([output.get("data", {}).get("text/plain") for output in shown])
    assert not list(tmp_path.glob("*.hgmem"))


@each_notebook
def test_it_is_committed_with_its_output_small_and_free_of_paths(path):
    notebook = nbformat.read(path, as_version=4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    words = str([{**output.get("data", output), "image/png": ""} for output in outputs(notebook)])

    assert counts == list(range(1, len(counts) + 1))
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert path.stat().st_size < 500_000
    assert not re.search(r"<script|<iframe|/(home|root|tmp|Users)/|site-packages", words)

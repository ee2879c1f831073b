"""What a release promises: its surface, its wheel and its manual."""

import dataclasses
import inspect
import os
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import click
import pytest

import hgmem
from hgmem import readers, results
from hgmem.cli import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "ingest/README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = {name: cli.get_command(None, name) for name in cli.list_commands(None)}
OPENED = ("Memory", "AsyncMemory", "LLM")


def signature(function):
    found = inspect.signature(function)
    bare = [parameter.replace(annotation=parameter.empty) for parameter in found.parameters.values()]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def surface():
    from hgmem.integrations import binding, langchain, openai_agents, pydantic_ai

    returned = [results.Why, results.Fact, results.Preference, results.Erasure, results.Enrichment, results.Answer]
    for value in [*(getattr(hgmem, name) for name in hgmem.__all__), *returned, readers.Format]:
        name = value.__name__
        if dataclasses.is_dataclass(value):
            yield f"{name}: {' '.join(field.name for field in dataclasses.fields(value))}"
        elif not inspect.isclass(value):
            yield name + signature(value)
        elif issubclass(value, Exception):
            yield f"{name} is a {value.__base__.__name__}"
        else:
            for method, function in (pair for base in value.__mro__[:-1] for pair in vars(base).items()):
                if inspect.isfunction(function) and (method[0] != "_" or (method == "__init__" and name in OPENED)):
                    yield f"{name}.{method}{signature(function)}"
    for adapter in (langchain.MemoryMiddleware, openai_agents.MemorySession, pydantic_ai.MemoryCapability):
        yield f"{adapter.__name__}.__init__{signature(adapter.__init__)}"
    yield f"Settings: {' '.join(binding.Settings.__annotations__)}"
    yield f"MemoryRetriever: {' '.join(langchain.MemoryRetriever.__annotations__)}"
    for name, command in COMMANDS.items():
        words = [one.name.upper() if isinstance(one, click.Argument) else "|".join(one.opts) for one in command.params]
        yield " ".join(["hgmem", name, *words])


def test_the_public_surface_is_as_pinned():
    """Lines may be added, or gain optional arguments at the end. `python tests/test_release.py` prints them."""
    assert sorted(surface()) == sorted((ROOT / "tests/surface.txt").read_text().splitlines())


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    for source, target in (("hgmem", "hgmem"), ("graph_schema", "hgmem/graph_schema")):
        files = [path.relative_to(ROOT / source) for path in (ROOT / source).rglob("*.*") if path.suffix != ".pyc"]
        assert [path for path in files if not (tmp_path / "site" / target / path).exists()] == []
    script = "import hgmem; print(hgmem.__file__, len(hgmem.cookbook()), hgmem.Memory('m.hgmem').users())"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True)
    assert printed == f"{tmp_path / 'site/hgmem/__init__.py'} {len(hgmem.cookbook())} []\n"


@pytest.mark.parametrize("page", ["README.md", "docs/api.md", "docs/layers.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_names_and_commands_in_the_manual_exist(page):
    text = page.read_text(encoding="utf-8")
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
    for method in re.findall(r"\b(?:Memory\.|memory\.(?=\w+\())(\w+)", text):
        assert hasattr(hgmem.Memory, method), method
    for name in re.findall(r"`((?:[\w-]+/)+[\w-]+\.(?:py|toml|txt))`", text):
        assert (ROOT / name).exists() or (ROOT / "hgmem" / name).exists(), name
    for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL):
        for line in re.findall(r"^hgmem .*", block.replace("\\\n", " "), re.MULTILINE):
            _, name, *words = shlex.split(line, comments=True)
            flags = {flag for parameter in COMMANDS[name].params for flag in parameter.opts}
            assert {word for word in words if word.startswith("--")} <= flags, line


if __name__ == "__main__":
    print("\n".join(surface()))

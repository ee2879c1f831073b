import os
import shutil

import pytest

from hgmem import Memory, sample


@pytest.fixture(scope="session")
def lacking():
    """Skips a test for want of a tool, except in CI, where every tool must be there."""
    return pytest.fail if os.environ.get("CI") == "true" else pytest.skip


@pytest.fixture(scope="session")
def sample_db(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "sample.hgmem"
    with Memory(path) as memory:
        memory.ingest(sample.PATH, "tessa")
    return path


@pytest.fixture(scope="session")
def tessa(sample_db):
    """The sample's memory, shared: for reading only."""
    with Memory(sample_db) as memory:
        yield memory


@pytest.fixture(scope="module")
def browser(lacking):
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        lacking("There is no Chromium on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])

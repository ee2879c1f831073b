import json
import zipfile
from pathlib import Path

import pytest

from hgmem.readers import read
from hgmem.records import Tally


def _bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parents[2] / "ingest" / "samples"


@pytest.fixture
def tally():
    return Tally()


@pytest.fixture
def save(tmp_path):
    """Writes bytes, text or JSON. For a name that ends in .zip, the content is a dict of the files."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith(".zip") and isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, data in content.items():
                    archive.writestr(member, _bytes(data))
        else:
            path.write_bytes(_bytes(content))
        return path

    return save


@pytest.fixture
def messages(save, tally):
    """The messages read from some content."""
    return lambda content, name="chat.txt", **options: list(read(save(name, content), tally=tally, **options))


@pytest.fixture
def said(messages):
    """The same, as (speaker, text)."""
    return lambda *args, **options: [(each.speaker, each.text) for each in messages(*args, **options)]


@pytest.fixture
def jsonl():
    return lambda *records: "".join(json.dumps(record) + "\n" for record in records)

"""What tests of whole memories share."""

import functools
import json
import pathlib
import subprocess
import sys

from hgmem.consolidate.rebuilding import everything


def nodes(memory, user_id):
    """Everything stored of a user, private data included."""
    return memory._engine.store.read(user_id, lambda view: {node.id: node for node in everything(view)})


def rows(memory, query, user_id="ana", **parameters):
    return [tuple(row) for row in memory.cypher(query, parameters, user_id).itertuples(index=False)]


def column(memory, query, user_id="ana", **parameters):
    return sorted(row[0] for row in rows(memory, query, user_id, **parameters))


def write_log(path, messages):
    pathlib.Path(path).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(path).write_text("".join(json.dumps(message) + "\n" for message in messages), encoding="utf-8")
    return path


def sample(count=None):
    from hgmem.sample import PATH

    return [json.loads(line) for line in PATH.read_text(encoding="utf-8").splitlines()][:count]


def hgmem(*arguments, **settings):
    """Run the command in a process of its own."""
    command = [sys.executable, "-m", "hgmem", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **settings)


class Remembering:
    """The real extractor and embedder, each run once for a text, for tests that store the same texts many times."""

    def __init__(self):
        from hgmem.extract import SpacyExtractor
        from hgmem.models import embedders

        embedder, extractor = embedders.load(), SpacyExtractor()
        self.name = embedder.name
        self._vector = functools.cache(lambda text, query: embedder.embed([text], query=query)[0])
        self._analysis = functools.cache(lambda turn: next(iter(extractor.extract([turn]))))
        self.calls = 0

    def embed(self, texts, *, query=False):
        import numpy as np

        self.calls += 1
        return np.stack([self._vector(text, query) for text in texts])

    def extract(self, turns):
        self.calls += 1
        return [self._analysis(turn) for turn in turns]


@functools.cache
def quick_models():
    """Arguments for `Memory`."""
    models = Remembering()
    return {"embedder": models, "extractor": models}

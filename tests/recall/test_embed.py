import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hgmem.models import embedders


def run(code, **environment):
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)
    return done.stdout + done.stderr


def test_vectors_are_unit_and_near_in_meaning():
    dog, puppy, tax = embedders.load().embed(["I walk my dog.", "The puppy needs a walk.", "File the tax return."])
    assert np.allclose(np.linalg.norm([dog, puppy, tax], axis=1), 1, atol=1e-5)
    assert dog @ puppy > dog @ tax + 0.3


def test_a_vector_depends_on_nothing_but_its_text():
    model, texts = embedders.load(), ["one", "a much longer text " * 20, "", "\ud800\0 odd"]
    together = model.embed(texts)
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(lambda text: model.embed([text])[0], texts))
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(together, apart)
    assert np.array_equal(together, copy.embed(texts))
    assert model.embed([]).shape == (0, 384)


def test_names_round_trip():
    assert embedders.load(embedders.load().name).name == embedders.DEFAULT
    assert embedders.load("some/model").name == "some/model"


def test_a_cached_model_needs_no_hub_client():
    embedders.load().prepare()
    code = (
        "import sys, hgmem.models.embedders as e; e.load().embed(['a']); print('huggingface_hub.hf_api' in sys.modules)"
    )
    assert run(code, HF_HUB_OFFLINE="1").strip() == "False"


def test_a_model_that_cannot_be_fetched_says_what_to_do(tmp_path):
    output = run(
        "from hgmem.models import embedders; embedders.load().prepare()", HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path)
    )
    assert "ModelError: Cannot fetch the embedding model" in output
    assert "Connect once" in output


def test_another_model_names_the_extra():
    code = (
        "import sys, hgmem.models.embedders as e; sys.modules['sentence_transformers'] = None; e.load('a/b').prepare()"
    )
    assert "pip install 'hgmem[transformers]'" in run(code)

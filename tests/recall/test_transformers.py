import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(
    not importlib.util.find_spec("sentence_transformers") and os.environ.get("CI") != "true",
    reason="needs the transformers extra",
)
def test_real_models():
    # In a process of their own: on Linux, PyTorch and scikit-learn leave no thread-local room for KGLite.
    command = [sys.executable, "-m", "pytest", "-q", str(Path(__file__).with_name("transformer_cases.py"))]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

"""ONNX sessions."""

from __future__ import annotations

import os
from typing import Any


def session(path: str | os.PathLike[str]) -> Any:
    """An `InferenceSession` with no telemetry. It has no threads of its own, so it still works after a fork."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(os.fspath(path), options, providers=["CPUExecutionProvider"])

"""Running ONNX networks."""

import os
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).parent / "weights"


@cache
def load_network(name: str) -> Any:
    """The session for the package's own `weights/<name>.onnx`."""
    return start_session((WEIGHTS / f"{name}.onnx").read_bytes())


def start_session(model: bytes) -> Any:
    """A session that runs on the calling thread. Threads may share it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import. Nothing may leave the machine.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Its errors reach the user as our messages.
    # The pattern would hold a second copy of the working memory, and is no quicker.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

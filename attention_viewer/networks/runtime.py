"""Loading a packaged network into ONNX Runtime."""

import os
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).parent / "weights"


@cache
def load_network(name: str) -> Any:
    """The session for `weights/<name>.onnx`. It runs on the calling thread, and threads may share it."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read at import. Nothing may leave the machine.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = (
        False  # It would hold a second copy of the working memory, and is no quicker.
    )
    return onnxruntime.InferenceSession(
        str(WEIGHTS / f"{name}.onnx"), options, providers=["CPUExecutionProvider"]
    )

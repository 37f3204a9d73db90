"""Opening ONNX files on the best device that really works."""

from functools import cache
from pathlib import Path

import onnxruntime

from node.errors import SparsefieldError

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"


def open_session(
    path: Path, device: str = "auto", threads: int = 1
) -> onnxruntime.InferenceSession:
    """`device` is "auto", "cpu" or "cuda". Ask the session's `get_providers` what it got."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning threads would take the cores from the NumPy work between runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers: list[str | tuple[str, dict[str, str]]] = [CPU]
    if device != "cpu" and _cuda_is_installed():
        # TF32 would make the picture depend on the device.
        providers.insert(0, (CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        # From bytes, so that the model cannot name other files to read.
        session = onnxruntime.InferenceSession(path.read_bytes(), options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise SparsefieldError(f"{path}: cannot load the model: {cause}") from error
    if device == "cuda" and session.get_providers()[0] != CUDA:
        raise SparsefieldError("device is cuda, which needs the gpu extra and a working GPU")
    return session


@cache
def _cuda_is_installed() -> bool:
    if CUDA not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()
    return True

"""Opening ONNX files on the best device that really works."""

import importlib.metadata
import logging
import os
from functools import cache
from pathlib import Path

# Official builds report to Microsoft unless this is set before they load, so import them from here.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnxruntime import InferenceSession, OrtValue

from basestation.support.cuda_driver import driver_obstacle
from node.errors import SparsefieldError

__all__ = [
    "CPU",
    "CUDA",
    "InferenceSession",
    "OrtValue",
    "cuda_obstacle",
    "has_gpu_extra",
    "onnxruntime",
    "open_session",
]

log = logging.getLogger(__name__)

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"


def open_session(path: Path, device: str = "auto", threads: int = 1) -> InferenceSession:
    """`device` is "auto", "cpu" or "cuda". Ask the session's `get_providers` what it got."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Spinning threads would take the cores from the NumPy work between runs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A model may name other files to read. They are looked for under its own file, so in vain.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.fsencode(path)
    )
    providers: list[str | tuple[str, dict[str, str]]] = [CPU]
    if device != "cpu" and _can_try_cuda():
        # TF32 would make the picture depend on the device.
        providers.insert(0, (CUDA, {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC"}))
    try:
        session = InferenceSession(path.read_bytes(), options, providers)
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise SparsefieldError(f"{path}: cannot load the model: {cause}") from error
    if device == "cuda":
        if session.get_providers()[0] != CUDA:
            cause = cuda_obstacle() or "ONNX Runtime could not load CUDA's libraries"
            raise SparsefieldError(f"device is cuda, but {cause}")
        session.disable_fallback()  # Or a run that fails would move the session to the CPU.
    return session


def has_gpu_extra() -> bool:
    return any(importlib.metadata.distributions(name="onnxruntime-gpu"))


def cuda_obstacle() -> str | None:
    """What keeps CUDA from being used here, and what to do about it."""
    if not has_gpu_extra():
        return "the gpu extra is not installed. Install it in place of cpu, in a new environment"
    if CUDA not in onnxruntime.get_available_providers():
        return "the cpu extra has overwritten gpu. Install gpu alone, in a new environment"
    return driver_obstacle(int(onnxruntime.cuda_version.partition(".")[0]))


@cache
def _can_try_cuda() -> bool:
    """A GPU that is too old opens a session, and fails only when that is run."""
    if obstacle := cuda_obstacle():
        if has_gpu_extra():
            log.warning("CUDA is not used: %s", obstacle)
        return False
    onnxruntime.preload_dlls()
    return True

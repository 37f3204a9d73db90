"""Asking NVIDIA's driver whether it and its first GPU can run a release of CUDA."""

import ctypes
from pathlib import Path

LIBRARY = "libcuda.so.1"
UVM_DEVICE = Path("/dev/nvidia-uvm")

# By CUDA's major release, from its release notes: the oldest driver, and the oldest GPU.
_OLDEST_DRIVER = {12: 525, 13: 580}
_OLDEST_GPU = {13: ((7, 5), "Turing (GeForce 16 and 20, T4)")}
# From cuda.h.
_NO_DEVICE = 100
_CAPABILITY_MAJOR, _CAPABILITY_MINOR = 75, 76


def driver_obstacle(release: int) -> str | None:
    """`release` is the major one that ONNX Runtime was built with."""
    oldest = _OLDEST_DRIVER.get(release)
    needed = f"CUDA {release} needs " + (f"driver {oldest} or later" if oldest else "a newer one")
    try:
        driver = ctypes.CDLL(LIBRARY)
    except OSError:
        return f"NVIDIA's driver is not installed ({LIBRARY} is missing). {needed}"

    def ask(function: str, *arguments: int) -> int:
        answer = ctypes.c_int()
        getattr(driver, function)(ctypes.byref(answer), *arguments)
        return answer.value

    if (offered := ask("cuDriverGetVersion") // 1000) < release:
        return f"NVIDIA's driver goes only up to CUDA {offered}. {needed}"
    if failure := driver.cuInit(0):
        if failure == _NO_DEVICE:
            return "NVIDIA's driver finds no GPU that this process may use"
        if not UVM_DEVICE.exists():
            return f"{UVM_DEVICE} is missing. As root, run: nvidia-modprobe -u -c 0"
        name = ctypes.c_char_p()
        driver.cuGetErrorName(failure, ctypes.byref(name))
        return f"NVIDIA's driver does not start: {(name.value or b'error').decode()} ({failure})"
    gpu = ask("cuDeviceGet", 0)
    major, minor = (
        ask("cuDeviceGetAttribute", part, gpu) for part in (_CAPABILITY_MAJOR, _CAPABILITY_MINOR)
    )
    least, generation = _OLDEST_GPU.get(release, ((0, 0), ""))
    if (major, minor) < least:
        return (
            f"the GPU has compute capability {major}.{minor}, and CUDA {release} runs on nothing"
            f" older than {generation}"
        )
    return None

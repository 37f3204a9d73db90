"""What `doctor` says of ports and of CUDA. NVIDIA's driver is a mock, written from cuda.h."""

import ctypes
import os
import socket
import types

import pytest

from basestation.cli import main
from basestation.pictures.model import SHIPPED
from basestation.support import cuda_driver, runtime
from node.errors import SparsefieldError
from tests.processes import free_ports


@pytest.fixture
def doctor(capsys, monkeypatch):
    """Returns a check's line. Decoding is left to other tests."""
    for slow in ("on_cpu", "on_tensorflow"):
        monkeypatch.setattr(f"basestation.admin.doctor._TestPicture.{slow}", lambda _: "")

    def line_of(check, *options):
        main(["doctor", *map(str, options)])
        return next(line for line in capsys.readouterr().out.splitlines() if f" {check}: " in line)

    return line_of


@pytest.mark.parametrize("key", ["http.port", "mqtt_port"])
def test_a_port_that_another_program_has_is_named(key, doctor, tmp_path):
    ports = dict(zip(["http.port", "mqtt_port"], free_ports(2), strict=True))
    config = tmp_path / "station.toml"
    config.write_text("".join(f"{name} = {port}\n" for name, port in ports.items()))
    assert doctor("ports", "--config", config, "--data", tmp_path).startswith("ok")
    with socket.create_server(("127.0.0.1", ports[key])):
        line = doctor("ports", "--config", config, "--data", tmp_path)
    assert line.startswith("FAILED") and f":{ports[key]}" in line and line.endswith(key)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """One with the gpu extra and a sound driver, until a test changes it."""
    uvm = tmp_path / "nvidia-uvm"
    state = types.SimpleNamespace(
        driver=13000, init=0, capability=(7, 5), loads_uvm=True, providers=[runtime.CUDA]
    )

    def answer(pointer, value):
        pointer._obj.value = value
        return 0

    def init(_flags):
        if state.loads_uvm:
            uvm.touch()
        return state.init

    def load(_name):
        if state.driver is None:
            raise OSError("cannot open shared object file")
        return types.SimpleNamespace(
            cuDriverGetVersion=lambda out: answer(out, state.driver),
            cuInit=init,
            cuGetErrorName=lambda _, out: answer(out, b"CUDA_ERROR_SYSTEM_DRIVER_MISMATCH"),
            cuDeviceGet=lambda out, ordinal: answer(out, ordinal),
            cuDeviceGetAttribute=lambda out, which, _: answer(out, state.capability[which - 75]),
        )

    library = types.SimpleNamespace(**vars(ctypes) | {"CDLL": load})
    monkeypatch.setattr(cuda_driver, "ctypes", library)
    monkeypatch.setattr(cuda_driver, "UVM_DEVICE", uvm)
    monkeypatch.setattr(runtime, "has_gpu_extra", lambda: True)
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: state.providers)
    monkeypatch.setattr(runtime.onnxruntime, "cuda_version", "13.0")
    monkeypatch.setattr(runtime, "_can_try_cuda", runtime._can_try_cuda.__wrapped__)
    return state


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"providers": [runtime.CPU]}, "the cpu extra has overwritten gpu"),
        ({"driver": None}, "driver is not installed"),
        ({"driver": 12080}, "only up to CUDA 12. CUDA 13 needs driver 580"),
        ({"init": 100}, "finds no GPU"),
        ({"init": 999, "loads_uvm": False}, "nvidia-uvm is missing"),
        ({"init": 803}, "SYSTEM_DRIVER_MISMATCH"),
        ({"capability": (6, 1)}, "capability 6.1"),
        ({"capability": (7, 0)}, "older than Turing"),
    ],
)
def test_what_stops_cuda_is_named_wherever_it_is_met(fault, cause, machine, doctor, caplog):
    assert runtime.cuda_obstacle() is None
    cuda_driver.UVM_DEVICE.unlink()
    vars(machine).update(fault)
    line = doctor("CUDA")
    assert line.startswith("FAILED") and cause in line and "[cpu" not in line
    with pytest.raises(SparsefieldError, match=cause):
        runtime.open_session(SHIPPED / "generator.onnx", "cuda")
    assert runtime.open_session(SHIPPED / "generator.onnx").get_providers() == [runtime.CPU]
    assert cause in caplog.text


def test_a_module_that_only_root_could_load_is_a_failure(machine, doctor, tmp_path, monkeypatch):
    (tmp_path / "systemctl").write_text("#!/bin/sh\nexit 0\n")  # The unit is active.
    (tmp_path / "systemctl").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    line = doctor("CUDA")
    assert line.startswith("FAILED") and "the running station has no GPU" in line

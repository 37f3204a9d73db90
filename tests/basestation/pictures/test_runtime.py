import os
import subprocess
import sys

import numpy as np
import pytest

from basestation.support.runtime import open_session
from node.errors import SparsefieldError


def test_onnx_runtime_is_loaded_with_its_telemetry_off():
    code = (
        "import os, sys\n"
        "def hook(event, what):\n"
        "    if event == 'import' and what[0] == 'onnxruntime':\n"
        "        print(os.environ.get('ORT_DISABLE_TELEMETRY'), flush=True)\n"
        "        os._exit(0)\n"
        "sys.addaudithook(hook)\n"
        "import basestation.pictures"
    )
    plain = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    assert subprocess.check_output([sys.executable, "-c", code], env=plain).strip() == b"1"


def test_a_model_cannot_take_its_weights_from_another_file(tmp_path, monkeypatch):
    import onnx

    monkeypatch.chdir(tmp_path)
    model = onnx.parser.parse_model(
        '<ir_version: 9, opset_import: ["": 17]> g (float[500] x) => (float[500] y) {y = Add(x, w)}'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.ones(500, np.float32), "w"))
    onnx.save(model, "whole.onnx")
    onnx.save(model, "split.onnx", save_as_external_data=True, location="other")
    open_session(tmp_path / "whole.onnx")
    with pytest.raises(SparsefieldError, match="cannot load the model"):
        open_session(tmp_path / "split.onnx")

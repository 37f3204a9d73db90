"""Use each name and argument that the manual gives in its reference tables and its prose."""

import inspect
from pathlib import Path

import numpy as np

from basestation.ect.calibration import Calibration
from basestation.ect.solver import Solver
from basestation.pictures import Decoder
from node.crop import measure
from node.encoder import Encoder
from node.errors import PacketError, SparsefieldError
from node.packet import parse
from node.pictures import open_picture
from node.settings import Sensing

sensing = Sensing(bytes=200, size=(64, 64), packet=100, stills=True, expect_loss=0.1)
Sensing(ratio=20, seed=3)
picture = np.asarray(original := open_picture(Path("bed.png")))
packets = Encoder(sensing, state=b"").encode(picture, frame=7, crop=None)
packet = parse(packets[1])
assert (packet.size, packet.counter, packet.index, packet.count) == ((64, 64), 7, 1, 2)
assert packet.plan

decoder = Decoder(model=None, backend="onnx", device="auto", threads=1)
result = decoder.decode(packets, method="auto", scene=None)
assert decoder.provider.endswith("ExecutionProvider") and result.model == decoder.model_version
assert result.png().startswith(b"\x89PNG") and result.error > 0
assert (result.method, result.arrived, result.crop) == ("auto", 1, None)

reading = measure(original, (0, 0, 0.5, 1))
assert min(reading.cover, reading.gcc, reading.brightness) > 0
assert not reading.dark and not reading.burnt

try:
    decoder.decode([b"no packet"])
except SparsefieldError as error:
    assert isinstance(error, PacketError)
else:
    raise AssertionError("a bad packet was taken")

inspect.signature(Solver).bind("sensor", model=None, basis=None, weights=None)
inspect.signature(Solver.solve).bind("solver", "readings", "history")
inspect.signature(Calibration.normalise).bind("calibration", "readings")

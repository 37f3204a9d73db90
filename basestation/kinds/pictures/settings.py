"""How a camera's frames are decoded."""

import dataclasses
from pathlib import Path
from typing import Literal

from node.errors import SparsefieldError


@dataclasses.dataclass(frozen=True)
class PictureSettings:
    method: Literal["auto", "engecs"] = "auto"
    model: Path | None = None
    backend: Literal["onnx", "tf"] = "onnx"
    device: Literal["auto", "cpu", "cuda"] = "auto"

    def __post_init__(self) -> None:
        if self.model is not None and not self.model.is_dir():
            raise SparsefieldError(f"model {self.model}: no such folder")

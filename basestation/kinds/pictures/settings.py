"""How a camera's frames are decoded."""

import dataclasses
from pathlib import Path
from typing import Literal

from node.errors import SparsefieldError
from node.support.toml_settings import check_range

CLOSE_UP_BYTES = 400, 1_000_000
"""The least and the most."""


@dataclasses.dataclass(frozen=True)
class PictureSettings:
    method: Literal["auto", "engecs"] = "auto"
    model: Path | None = None
    backend: Literal["onnx", "tf"] = "onnx"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    daily_close_up: int = 0
    """Bytes for one whole photograph a day."""

    def __post_init__(self) -> None:
        check_range("daily_close_up, if not 0,", self.daily_close_up or None, *CLOSE_UP_BYTES)
        if self.model is not None and not self.model.is_dir():
            raise SparsefieldError(f"model {self.model}: no such folder")

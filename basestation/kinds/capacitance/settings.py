"""How a capacitance sensor's readings are solved."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

from basestation.ect.choices import Normalisation
from basestation.ect.methods import check_method, method_named
from node.errors import SparsefieldError

if TYPE_CHECKING:
    from basestation.ect.sensor import Sensor
    from basestation.ect.solver import Solver


@dataclasses.dataclass(frozen=True)
class CapacitanceSettings:
    sensor: Path | None = None
    """A preset's name, or a sensor file."""
    low: float | None = None
    high: float | None = None
    empty: Path | None = None
    full: Path | None = None
    method: str = "auto"
    normalisation: Normalisation = "parallel"
    model: Path | None = None
    basis: Path | None = None

    def __post_init__(self) -> None:
        for name in ("empty", "full", "model", "basis"):
            if (path := getattr(self, name)) is not None and not path.exists():
                raise SparsefieldError(f"{name} {path}: no such file or folder")
        check_method(self.method)
        if self.normalisation != "parallel" and not method_named(self.method).any_normalisation:
            raise SparsefieldError(
                f"{self.method} works on parallel normalisation: choose another method"
            )
        if self.sensor is not None:
            self.load_sensor()

    def load_sensor(self) -> "Sensor":
        from basestation.ect.sensor_file import load_sensor

        if self.sensor is None:
            raise SparsefieldError(
                'its sensor is not set: give sensor = "circle12", another preset or a sensor file '
                "under [capacitance] in the station's --config"
            )
        name = self.sensor if self.sensor.is_file() or self.sensor.suffix else self.sensor.name
        return load_sensor(name, self.low, self.high)

    def load_solver(self) -> "Solver":
        from basestation.ect.solver import Solver
        from basestation.ect.tables import read_pictures

        sensor = self.load_sensor()
        basis = read_pictures(self.basis, sensor).T if self.basis else None
        return Solver(sensor, self.method, self.model, basis, normalisation=self.normalisation)

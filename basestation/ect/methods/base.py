"""What a method is given, and what it must do."""

import abc
import dataclasses
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from basestation.ect.calibration import Calibration
from basestation.ect.choices import Normalisation
from basestation.ect.flags import Flag
from basestation.ect.forward import sensitivity_matrix
from basestation.ect.model import Model, shipped_for
from basestation.ect.prior import ReadingPrior
from basestation.ect.response import Response
from basestation.ect.rsopnmfdr import Weights
from basestation.ect.sensor import Sensor
from basestation.ect.simulation import general_basis, snapshots
from node.errors import SparsefieldError


@dataclasses.dataclass(frozen=True)
class Setup:
    """The user's choices, and what follows from them. Each thing is made when first needed."""

    sensor: Sensor
    model_folder: Path | None = None
    own_basis: np.ndarray | None = None
    weights: Weights | None = None
    normalisation: Normalisation = "parallel"

    @cached_property
    def sensitivity(self) -> np.ndarray:
        return sensitivity_matrix(self.sensor)

    @cached_property
    def model(self) -> Model | None:
        folder = self.model_folder or shipped_for(self.sensor)
        return Model(folder, self.sensor) if folder else None

    @cached_property
    def prior(self) -> ReadingPrior:
        if self.model:
            return self.model.prior
        linear = ReadingPrior.of(snapshots(self.sensor, 1000) @ self.sensitivity.T)
        return ReadingPrior(linear.mean, linear.covariance + 0.03**2 * np.eye(len(linear.mean)))

    @cached_property
    def basis(self) -> np.ndarray:
        given, pixels = self.own_basis, self.sensor.inside.sum()
        if given is None:
            return self.model.basis if self.model else general_basis(self.sensor)
        if given.ndim != 2 or len(given) != pixels:
            raise SparsefieldError(
                f"the basis is {given.shape}, but the sensor has {pixels} pixels"
            )
        return given


class Frames(NamedTuple):
    """Consecutive frames. The first `earlier` of them are solved already."""

    readings: np.ndarray
    """[frames, pairs], normalised."""
    impossible: np.ndarray
    """[frames, pairs]: the readings that are missing, or that no material gives."""
    faulty: np.ndarray
    """[frames, electrodes]: the dead and the stuck."""
    earlier: int
    calibration: Calibration | None = None


class Method(abc.ABC):
    any_normalisation = True
    """False if it needs the parallel one."""
    network: str | None = None
    """The version of the network that it uses."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup

    @abc.abstractmethod
    def solve(self, frames: Frames) -> tuple[np.ndarray, np.ndarray]:
        """The fill [frames, pixels inside] and the flags of those that are not yet solved."""


class PlainMethod(Method):
    """One that takes the readings to be linear in the fill, and only fills in missing ones."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._response = Response.of(setup.sensor) if setup.normalisation == "parallel" else None

    def solve(self, frames: Frames) -> tuple[np.ndarray, np.ndarray]:
        readings, lost = frames.readings, frames.impossible
        if lost.any():
            readings = self.setup.prior.fill(np.where(lost, 0, readings), lost)
        flags = np.where(lost[frames.earlier :].any(axis=1), Flag.FILLED.value, 0)
        return self.estimate(readings, frames.earlier), flags

    def estimate(self, readings: np.ndarray, earlier: int = 0) -> np.ndarray:
        straight = self._response.straighten(readings) if self._response else readings
        return self.invert(straight, earlier)

    @abc.abstractmethod
    def invert(self, readings: np.ndarray, earlier: int = 0) -> np.ndarray:
        """The fill of all but the first `earlier` frames."""

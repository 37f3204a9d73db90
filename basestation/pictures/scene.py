"""A camera's memory: its recent shaped frames' measurements, and its references."""

import dataclasses
import io
import itertools
import zipfile
from collections.abc import Mapping

import numpy as np

from basestation.pictures import recall
from basestation.pictures.history import History
from basestation.pictures.local_change import forget_changed
from basestation.pictures.observation import Observation
from node.changes import Reference
from node.errors import SparsefieldError
from node.sensing.bands import bands_for
from node.sensing.colour_axes import ColourAxes

FORMAT = 2  # 1 had no references
MAX_FRAMES = 48
MAX_ROWS = 1_000_000

_ALIKE = 0.45
_FRAMES_OF_ONE_VIEW = 36  # the rest of the room keeps the day through a night, and the reverse
_ROW_FIELDS = ("plane", "place", "value", "noise")
_REFERENCE = "reference-"


@dataclasses.dataclass(frozen=True)
class Scene:
    """What a camera's earlier frames say about its next. Decoding gives a new one each time."""

    size: tuple[int, int]
    """The width and height of the pictures. A frame of another size starts a new scene."""
    frames: tuple[Observation, ...] = ()
    """The measurements of up to `MAX_FRAMES` shaped frames, oldest first."""
    references: Mapping[int, Reference] = dataclasses.field(default_factory=dict)
    """The change frames that later ones may refer to, by their numbers."""

    def without_memory(self, present: Observation) -> recall.Posterior:
        """The picture from the measurements of the `present` frame alone."""
        return recall.alone(History.stack(bands_for(self.size), [present]))

    def observe(self, present: Observation) -> tuple[recall.Posterior, "Scene"]:
        """The present picture, helped only by frames that look like it, and the scene after it."""
        bands = bands_for(self.size)
        frames = (*self.frames, present)
        if not len(present.value):
            return self.without_memory(present), self
        history = History.stack(bands, frames)
        similarity, contrast = history.compare()
        alike = similarity[-1] > _ALIKE
        if alike.sum() > 1:
            among = similarity[np.ix_(alike, alike)]
            posterior = recall.recall(history.pick(alike), among, contrast[alike])
            posterior = forget_changed(posterior, recall.alone(history), bands)
        else:
            posterior = self.without_memory(present)
        kept = _within_limits(frames, similarity > _ALIKE)
        return posterior, dataclasses.replace(self, frames=kept)

    def to_bytes(self) -> bytes:
        """For `from_bytes`, in this release or any later one."""
        file = io.BytesIO()
        columns = {
            field: np.concatenate([getattr(frame, field) for frame in self.frames] or [[]])
            for field in _ROW_FIELDS
        }
        for number, reference in self.references.items():
            columns[f"{_REFERENCE}{number}"] = np.frombuffer(reference.to_bytes(), np.uint8)
        np.savez(
            file,
            header=[FORMAT, *self.size],
            axes=[frame.axes for frame in self.frames],
            variances=[frame.variances for frame in self.frames],
            counts=np.array([len(frame.value) for frame in self.frames], int),
            allow_pickle=False,
            **columns,
        )
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Scene":
        """The scene that `to_bytes` gave `data` for. Raises `SparsefieldError` if it is not."""
        try:
            saved = np.lib.npyio.NpzFile(io.BytesIO(data))
            version, width, height = saved["header"].tolist()
            if version not in (1, FORMAT):
                raise ValueError(f"its format is {version}, and this is {FORMAT}")
            spans = list(itertools.pairwise([0, *saved["counts"].cumsum().tolist()]))
            fields = (saved[field] for field in _ROW_FIELDS)
            columns = [[field[first:end] for first, end in spans] for field in fields]
            axes = map(ColourAxes._make, saved["axes"].tolist())
            frames = tuple(map(Observation, axes, saved["variances"], *columns))
            references = {
                int(name.removeprefix(_REFERENCE)): Reference.from_bytes(saved[name].tobytes())
                for name in saved
                if name.startswith(_REFERENCE)
            }
            return cls((width, height), frames, references)
        except (KeyError, ValueError, zipfile.BadZipFile) as error:
            raise SparsefieldError(f"cannot read the saved scene: {error}") from error


def _within_limits(frames: tuple[Observation, ...], alike: np.ndarray) -> tuple[Observation, ...]:
    """Forget first a frame that is like no other, then the oldest of a view that has enough."""
    if len(frames) > MAX_FRAMES:
        lonely = np.flatnonzero(alike[:-4].sum(axis=1) == 1)
        same_view = np.flatnonzero(alike[-1])
        crowded = same_view[:-_FRAMES_OF_ONE_VIEW]
        forgotten = [*lonely, *crowded, 0][0]
        frames = frames[:forgotten] + frames[forgotten + 1 :]
    while sum(len(frame.value) for frame in frames[1:]) > MAX_ROWS:
        frames = frames[1:]
    return frames

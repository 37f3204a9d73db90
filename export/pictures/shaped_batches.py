"""What the shaped refiner trains on: real packets, decoded as the station decodes them."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from basestation.pictures.observation import Observation
from basestation.pictures.quality import to_bytes, to_signed
from basestation.pictures.scene import Scene
from basestation.pictures.shaped import observe
from basestation.pictures.shaped_inputs import transforms
from export.pictures.collection import Collection, vary
from node.encoder import Encoder
from node.packet import Packet, parse
from node.settings import Sensing

_SIZE = (64, 64)
_BATCH = 12
_FRESH_IN_BATCH = 5  # making an example costs nearly as much as learning from it
_POOL = 1500
_CAMERAS = 12
_TIME_LAPSE_SHARE = 0.45
_RUN = 36

Example = tuple[dict[str, np.ndarray], np.ndarray]


class ShapedBatches:
    def __init__(self, pictures: Collection) -> None:
        self.pictures = pictures
        self._time_lapses = pictures.time_lapses()
        self._cameras: list[Iterator[Example]] = [iter(())] * _CAMERAS
        self._pool: deque[Example] = deque(maxlen=_POOL)

    def __call__(self, rng: np.random.Generator) -> Example:
        for _ in range(_FRESH_IN_BATCH if len(self._pool) > _POOL // 4 else _BATCH):
            moving = rng.random() < _TIME_LAPSE_SHARE
            self._pool.append(self._next_frame(rng) if moving else self._still(rng))
        drawn = [_turned(self._pool[i], rng) for i in rng.integers(len(self._pool), size=_BATCH)]
        inputs = {name: np.concatenate([each[name] for each, _ in drawn]) for name in drawn[0][0]}
        return inputs | transforms(_SIZE), np.concatenate([target for _, target in drawn])

    def _still(self, rng: np.random.Generator) -> Example:
        picture = to_bytes(self.pictures.draw(rng, 1)[0])
        return _example(picture, _send(_encoder(rng, 1300), picture, 0, rng), Scene(_SIZE))[0]

    def _next_frame(self, rng: np.random.Generator) -> Example:
        camera = rng.integers(_CAMERAS)
        while (example := next(self._cameras[camera], None)) is None:
            self._cameras[camera] = self._camera(rng)
        return example

    def _camera(self, rng: np.random.Generator) -> Iterator[Example]:
        encoder, scene = _encoder(rng, 700), Scene(_SIZE)
        for frame, picture in enumerate(to_bytes(self._run(rng))):
            if rng.random() < 0.1:
                continue
            packets = _send(encoder, picture, frame, rng)
            if frame % 3:  # Neighbouring frames teach much the same, so most are only remembered.
                scene = Scene(_SIZE, (*scene.frames, Observation.read(packets)))
            else:
                example, scene = _example(picture, packets, scene)
                yield example

    def _run(self, rng: np.random.Generator) -> np.ndarray:
        """A stretch of a time-lapse, at times calmed down, or with things put in or taken out."""
        if self._time_lapses and rng.random() < 0.85:
            images = self._time_lapses[rng.integers(len(self._time_lapses))]
            images = images[rng.integers(len(images) // 2) :: rng.choice([1, 1, 2, 3, 5])]
            first = rng.integers(max(1, len(images) - _RUN))
            run = vary(images[first : first + _RUN], rng)
        else:
            light = rng.uniform(0.7, 1, (_RUN, 1, 1, 1)) * rng.uniform(0.95, 1, (_RUN, 1, 1, 3))
            run = (self.pictures.draw(rng, 1) + 1) * light - 1
            run += rng.normal(0, rng.uniform(0, 0.04), run.shape)
        if rng.random() < 0.25:
            run += rng.uniform(0.2, 0.7) * (run[len(run) // 2] - run)
        for _ in range(rng.integers(3)):
            down, across = np.ogrid[: _SIZE[1], : _SIZE[0]]
            distance = np.hypot(down - rng.uniform(0, 64), across - rng.uniform(0, 64))
            patch = (rng.uniform(5, 20) - distance).clip(0, 1)[..., None]
            moment = rng.integers(len(run))
            changed = run[:moment] if rng.random() < 0.5 else run[moment:]
            changed += patch * (self.pictures.draw(rng, 1) - changed)
        return run


def _encoder(rng: np.random.Generator, most_bytes: int) -> Encoder:
    budget = int(np.exp(rng.uniform(np.log(36), np.log(most_bytes))))
    return Encoder(Sensing(bytes=budget, expect_loss=rng.choice([0, 0, 0.2])))


def _send(
    encoder: Encoder, picture: np.ndarray, frame: int, rng: np.random.Generator
) -> list[Packet]:
    packets = [parse(packet) for packet in encoder.encode(picture, frame)]
    loss = encoder.sensing.expect_loss or 0.03
    return [packet for packet in packets if rng.random() > loss] or packets


def _example(picture: np.ndarray, packets: list[Packet], scene: Scene) -> tuple[Example, Scene]:
    estimate, scene = observe(packets, scene)
    target = (to_signed(picture) - estimate.picture) / np.float32(estimate.error)
    return (estimate.inputs, target[None]), scene


def _turned(example: Example, rng: np.random.Generator) -> Example:
    """Mirrored at random, which leaves each DCT coefficient's variance as it was."""
    inputs, target = example
    down, across = rng.choice([-1, 1], 2)
    return inputs | {"planes": inputs["planes"][:, ::down, ::across]}, target[:, ::down, ::across]

"""A made-up camera, in whole numbers so that it is the same on every machine."""

import numpy as np

from node import changes


def picture(frame, size=(64, 48)):
    """A textured ground under changing light, with a leaf that crosses it."""
    width, height = size
    y, x = np.indices((height, width))
    ground = (
        (x * x + 2 * y * y + 3 * x * y)[..., None] // 16 % 48
        + (x + y)[..., None] // 8
        + (90, 70, 50)
    )
    across = (x - 3 * frame // 2 - width // 3) % width - width // 2
    leaf = 4 * across**2 + 9 * (y - height // 2) ** 2 < height**2
    scene = np.where(leaf[..., None], (40, 150, 60) + across[..., None] % 6 * 8, ground)
    return (scene * (18 + frame % 5) // 20).clip(0, 255).astype(np.uint8)


def psnr(first, second):
    return 10 * np.log10(255**2 / max(np.mean((first.astype(float) - second) ** 2), 1e-3))


def confirm(references, frame, reference):
    references[frame] = reference
    for stale in set(references) - changes.worth_keeping(references):
        del references[stale]


def season(frames, size=(32, 32), length=60, seed=0):
    """Run a node and a station, losing some frames and some confirmations on the way.

    The station's references go through their stored form. Yields each frame that arrives: its
    picture, its packets, the node's reference and the station's.
    """
    rng, node, station = np.random.default_rng(seed), {}, {}
    for frame in range(frames):
        original = picture(frame, size)
        packets, reference = changes.encode(original, frame, node, 1, length)
        if rng.random() < 0.1:
            continue
        distances = changes.summarise(packets).distances
        named = {
            frame - back: changes.Reference.from_bytes(station[frame - back]) for back in distances
        }
        rebuilt = changes.decode(packets, frame, named).reference
        station[frame] = rebuilt.to_bytes()
        for stale in [
            old for old in station if named and not changes.may_be_named(old, max(named))
        ]:
            del station[stale]
        if rng.random() < 0.8:
            confirm(node, frame, reference)
        yield original, packets, reference, rebuilt

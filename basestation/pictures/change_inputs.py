"""What the refiner is told about a decoded change frame."""

import numpy as np

from node.changes import Decoded
from node.changes.planes import enlarge

SIDE_STEP = 8  # the U-Net halves a picture three times
CELL = 4  # pixels along the side of a cell of the finest level's map
LEVELS = 4  # of the map that are shown


def refiner_inputs(decoded: Decoded, error: float) -> dict[str, np.ndarray]:
    """`error` is the decoded picture's true root-mean-square error in grey levels.

    "pictures" is [height, width, 12]: the picture, its prediction, the running mean and the
    picture before its polish. "facts" are the error, the step and the depth of the mean. "map" has
    four planes a level: the classes of brightness in each direction, and those of colour summed.
    """
    reference = decoded.reference
    views = [reference.picture, decoded.prediction, reference.mean, decoded.rough]
    pictures = np.concatenate(views, axis=-1)
    padding = [(0, -side % SIDE_STEP) for side in pictures.shape[:2]]
    pictures = np.pad(pictures, [*padding, (0, 0)], "edge")
    shape = pictures.shape[0] // CELL, pictures.shape[1] // CELL
    levels = [
        enlarge(np.stack([*classes[:3], classes[3:].sum(axis=0)]), 1 << level, shape)
        for level, classes in enumerate(decoded.classes[:LEVELS])
    ]
    return {
        "pictures": pictures,
        "map": np.moveaxis(np.concatenate(levels), 0, -1).astype(np.uint8, order="C"),
        "facts": np.array([error, decoded.step, reference.depth], np.float32),
    }

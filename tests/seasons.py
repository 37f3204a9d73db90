"""A camera's pictures through time, for the tests of alerts."""

import numpy as np
from PIL import Image

from basestation.alerts.camera import CameraJudge
from basestation.kinds.pictures.crop.curves import CURVE
from basestation.kinds.pictures.crop.recording import flags_of
from basestation.kinds.pictures.crop.views import View
from node.crop import measure


def replay(times, pictures, readings=None):
    """Judges the camera after each frame. Returns each change, as (frame, kind or None)."""
    readings = readings or [measure(Image.fromarray(picture)) for picture in pictures]
    rows = [
        (when, frame, r.cover, r.gcc, r.brightness, flags_of(picture, r))
        for frame, (when, picture, r) in enumerate(zip(times, pictures, readings, strict=True))
    ]
    curve, views = np.array(rows, CURVE), list(map(View.of, pictures))
    changes, present = [], []
    for frame in range(len(curve)):
        after = CameraJudge(curve[: frame + 1], views.__getitem__).judge(present)
        if after != present:
            changes.append((frame, after[0].kind if after else None))
        present = after
    return changes

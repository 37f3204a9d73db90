"""A camera's pictures through time, for the tests of alerts."""

import numpy as np
from PIL import Image

from basestation.alerts.camera import CameraJudge
from basestation.kinds.pictures.crop.flags import picture_flags
from basestation.kinds.pictures.crop.packs import CURVE
from basestation.kinds.pictures.crop.views import View
from node.crop import measure


def replay(times, pictures, readings=None):
    """Judges the camera after each frame. Returns each change, as (frame, kind or None)."""
    readings = readings or [measure(Image.fromarray(picture)) for picture in pictures]
    curve, views = np.zeros(len(times), CURVE), list(map(View.of, pictures))

    def earlier(before, allowed, count):
        found = curve[:frame]
        found = found[(found["captured"] < before) & (found["flags"] | allowed == allowed)]
        return {each: views[each].detail for each in found["frame_id"][-count:]}

    for frame, (when, picture, r) in enumerate(zip(times, pictures, readings, strict=True)):
        flags = picture_flags(picture, r, views[frame].detail, when, earlier)
        curve[frame] = when, frame, r.cover, r.gcc, r.brightness, flags, np.nan, np.nan, 0
    changes, present = [], []
    for frame in range(len(curve)):
        after = CameraJudge(curve[: frame + 1], views.__getitem__).judge(present)
        if after != present:
            changes.append((frame, after[0].kind if after else None))
        present = after
    return changes

"""Why a reading is kept out of the curves. Alerts go by the same flags."""

import enum
from collections.abc import Callable

import numpy as np

from basestation.kinds.pictures.crop.colour import is_colourless
from node.crop import Reading
from node.support.clock import DAY

LEAST_DETAIL = 0.02
"""Under this there is nothing at all to see. `View` defines detail."""

_BLOCKED_SHARE = 0.35  # of the camera's usual detail
_LASTED_SECONDS, _USUAL_FRAMES, _LEAST_FRAMES = 3 * DAY, 24, 6
_BLACK = 8  # well under a dark picture, since compost is dark by day

DetailsBefore = Callable[[float, int, int], dict[int, float]]
"""From a time, the flags to allow and a count: the latest such pictures' detail, by frame."""


class Flag(enum.IntFlag):
    """Why a reading is kept out of the curves."""

    DARK = 1
    BURNT = 2
    COLOURLESS = 4
    BLOCKED = 8
    LEFT_OUT = 16
    """By the user. It is never stored."""


def flag_names(flags: int) -> list[str]:
    return [str(flag.name).lower() for flag in Flag(flags)]


def picture_flags(
    picture: np.ndarray, whole: Reading, detail: float, captured: float, earlier: DetailsBefore
) -> int:
    flags = light_flags(picture, whole)
    return flags | Flag.BLOCKED * (not whole.dark and _is_blocked(detail, captured, earlier))


def light_flags(picture: np.ndarray, whole: Reading) -> int:
    """`picture` is from the frame's own evidence, as `colour.seen_alone` gives it."""
    flags = Flag.DARK * whole.dark | Flag.BURNT * whole.burnt
    return flags or Flag.COLOURLESS * is_colourless(picture, whole)


def region_flags(reading: Reading) -> int:
    """Beside its picture's flags, a region can be burnt out or black by itself."""
    return Flag.BURNT * reading.burnt | Flag.DARK * (reading.brightness < _BLACK)


def _is_blocked(detail: float, captured: float, earlier: DetailsBefore) -> bool:
    """Whether the picture has lost most of the detail of those before it."""
    usable = list(earlier(captured, 0, _USUAL_FRAMES).values())
    if len(usable) < _LEAST_FRAMES or detail >= _BLOCKED_SHARE * np.median(usable):
        return False
    # A smoother view that has lasted is a new view, unless there is nothing at all to see in it.
    lately: dict[int, float] = {}
    for before in np.linspace(captured - _LASTED_SECONDS, captured, _LEAST_FRAMES).tolist():
        lately |= earlier(before, int(Flag.BLOCKED), 1)
    has_lasted = len(lately) > 2 and detail >= _BLOCKED_SHARE * max(lately.values())
    return detail < LEAST_DETAIL or not has_lasted

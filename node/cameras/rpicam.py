"""The `rpicam-still` preset.

Every `--awb` mode goes on adjusting; only `--awbgains` stops it. The right gains differ by a
factor of two between sensors, so the camera is asked once for its own daylight gains.
"""

import logging
import re
import threading

from node.cameras.command import OUTPUT, run_capture
from node.cameras.settings import RpicamSettings, split_command

log = logging.getLogger(__name__)

GAINS_NOTE = "rpicam gains"
_GAINS = re.compile(r"^ColourGains=\[ *([\d.]+), *([\d.]+) *\]", re.MULTILINE)
_TEMPERATURE = re.compile(r"^ColourTemperature=(\d+)", re.MULTILINE)
_NEUTRAL = "1,1"
# Daylight is 5500 to 6500 K in libcamera's tunings. These two, from its awb.cpp, show that the mode
# was not applied: a NoIR tuning makes the scene grey instead, and in the dark nothing is measured.
_GREY_WORLD_KELVIN, _UNMEASURED_KELVIN = 4500, 4000


class Rpicam:
    def __init__(
        self, settings: RpicamSettings, timeout: float, stop: threading.Event, gains: bytes | None
    ) -> None:
        """`gains` is what an earlier run left in `notes`."""
        self._settings, self._timeout, self._stop = settings, timeout, stop
        self.notes = {GAINS_NOTE: gains} if gains else {}

    def __call__(self) -> bytes:
        return self._run("--awbgains", self._gains(), "--output", OUTPUT)[0]

    def _gains(self) -> str:
        if self._settings.gains:
            return "{:g},{:g}".format(*self._settings.gains)
        if GAINS_NOTE in self.notes:
            return self.notes[GAINS_NOTE].decode()
        report = ("--metadata", "-", "--metadata-format", "txt")
        _, printed = self._run("--awb", "daylight", *report, "--output", OUTPUT)
        match, kelvin = _GAINS.search(printed), _kelvin(printed)
        if match is None:
            gains = _NEUTRAL
            log.warning("the camera reports no colour gains: if it is in colour, set them")
        elif kelvin == _GREY_WORLD_KELVIN:
            gains = _NEUTRAL
            log.warning(
                "the camera has no daylight white balance, as NoIR cameras have none."
                " It is locked at gains = [%s]; set them for other colours",
                gains,
            )
        else:
            gains = f"{float(match[1]):.3f},{float(match[2]):.3f}"
            if kelvin == _UNMEASURED_KELVIN:
                log.info("it is too dark to find the white balance, so it is not locked yet")
                return gains
            log.info("white balance is locked at gains = [%s]", gains)
        self.notes[GAINS_NOTE] = gains.encode()
        return gains

    def _run(self, *words: str) -> tuple[bytes, str]:
        metres = self._settings.focus_metres
        focus = ["--autofocus-mode", "manual"]
        focus += ["--lens-position", f"{1 / metres:.3f}" if metres else "default"]
        line = ["rpicam-still", "--nopreview", *focus, *words]
        line += split_command(self._settings.options, "options")
        return run_capture(line, self._timeout, self._stop)


def _kelvin(printed: str) -> int | None:
    """To the nearest ten, as libcamera smooths it in floating point and then truncates it."""
    match = _TEMPERATURE.search(printed)
    return round(int(match[1]), -1) if match else None

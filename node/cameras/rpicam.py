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
_MONOCHROME = "1,1"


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
        if GAINS_NOTE not in self.notes:
            report = ("--metadata", "-", "--metadata-format", "txt")
            _, printed = self._run("--awb", "daylight", *report, "--output", OUTPUT)
            match = _GAINS.search(printed)
            gains = f"{float(match[1]):.3f},{float(match[2]):.3f}" if match else _MONOCHROME
            if match:
                log.info("white balance is locked at gains = [%s]", gains)
            else:
                log.warning("the camera reports no colour gains: if it is in colour, set them")
            self.notes[GAINS_NOTE] = gains.encode()
        return self.notes[GAINS_NOTE].decode()

    def _run(self, *words: str) -> tuple[bytes, str]:
        metres = self._settings.focus_metres
        focus = ["--autofocus-mode", "manual"]
        focus += ["--lens-position", f"{1 / metres:.3f}" if metres else "default"]
        line = ["rpicam-still", "--nopreview", *focus, *words]
        line += split_command(self._settings.options, "options")
        return run_capture(line, self._timeout, self._stop)

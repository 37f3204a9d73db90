"""A picture at each interval, with retries."""

import logging
from collections.abc import Iterator

from node.cameras.deadline import StuckError
from node.cameras.devices import Device, Shot
from node.cameras.rpicam import GAINS_NOTE
from node.cameras.schedule import Schedule
from node.cameras.settings import CameraSettings
from node.errors import SparsefieldError
from node.source import Context
from node.support.clock import Moment
from node.support.service import SparingLog

log = logging.getLogger(__name__)

PAUSE_SECONDS = 1.0
_LONGEST_PAUSE_SECONDS = 30.0


def live_shots(settings: CameraSettings, context: Context) -> Iterator[Shot]:
    """With `once`, a single one."""
    device = Device(settings, context.stop, context.recall(GAINS_NOTE))
    schedule, sparing = Schedule(settings, context), SparingLog(log)
    while schedule.wait():
        taken = False
        try:
            if schedule.allows(Moment.ago(0)):
                yield _take_patiently(device, settings.tries, context, sparing)
                taken = True
        except (SparsefieldError, OSError) as error:
            if context.stop.is_set():
                return
            context.failed(str(error))
            if isinstance(error, StuckError):
                raise
            if context.once:
                raise SparsefieldError(f"no picture was taken: {error}") from None
        if context.once or (not taken and context.stop.wait(PAUSE_SECONDS)):
            return


def _take_patiently(device: Device, tries: int, context: Context, sparing: SparingLog) -> Shot:
    for attempt in range(tries - 1):
        try:
            return device.take()
        except (SparsefieldError, OSError) as error:
            if isinstance(error, StuckError) or context.stop.is_set():
                raise
            sparing.warn("retry", f"{error}; trying again")
            if context.stop.wait(min(PAUSE_SECONDS * 3**attempt, _LONGEST_PAUSE_SECONDS)):
                raise
    return device.take()

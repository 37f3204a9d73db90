"""Pictures as a kind of frame."""

from basestation.kinds.base import FrameSolver, Kind, Place
from basestation.kinds.pictures import table
from basestation.kinds.pictures.crop.readings import date_readings
from basestation.kinds.pictures.settings import PictureSettings
from node.packet import parse
from node.protocol.envelope import PICTURE


def _check(data: bytes) -> Place:
    packet = parse(data)
    return Place(packet.index, packet.count, packet.frame_key)


def _likeness(data: bytes) -> str | None:
    """The node's reading of the whole picture, which no setting of the packets changes."""
    report = parse(data).crop
    return repr(report.frame) if report else None


def _solver() -> FrameSolver:
    from basestation.kinds.pictures.solver import PictureSolver

    return PictureSolver()


KIND = Kind(
    name="pictures",
    code=PICTURE,
    settings=PictureSettings,
    migrations=table.MIGRATIONS,
    check=_check,
    solver=_solver,
    dump=table.dump,
    latest_png=table.latest_png,
    redate=date_readings,
    forget=table.forget,
    likeness=_likeness,
    judged=True,
    previews=True,
)

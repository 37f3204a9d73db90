"""Pictures as a kind of frame."""

from basestation.kinds.base import FrameSolver, Kind, Place
from basestation.kinds.pictures import table
from basestation.kinds.pictures.changes import admission
from basestation.kinds.pictures.changes.table import drop_unneeded
from basestation.kinds.pictures.crop.readings import date_readings
from basestation.kinds.pictures.settings import PictureSettings
from node.packet import crop_report, parse
from node.protocol.answers import Takes
from node.protocol.envelope import PICTURE


def _check(data: bytes) -> Place:
    packet = parse(data)
    return Place(packet.index, packet.count, packet.frame_key)


def _likeness(packets: list[bytes]) -> str | None:
    """The node's reading of the whole picture, which no setting of the packets changes."""
    report = crop_report(packets)
    return repr(report.frame) if report else None


def _takes(settings: PictureSettings) -> Takes:
    """The paper's method has nothing to work on in a change frame."""
    return Takes.CHANGE_FRAMES if settings.method == "auto" else Takes(0)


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
    measured_again=admission.is_measured_again,
    cannot_solve=admission.lacks_references,
    clashes=admission.clashes,
    after_deletion=drop_unneeded,
    takes=_takes,
    judged=True,
    previews=True,
)

"""From a camera's pictures to frames."""

import contextlib
import logging
from collections.abc import Iterator

from node.cameras.control import CameraControl
from node.cameras.devices import Shot
from node.cameras.folder import folder_shots
from node.cameras.framing import changes_for, sensing_for
from node.cameras.frozen import watch_for_freeze
from node.cameras.live import live_shots
from node.cameras.settings import CameraSettings
from node.crop import cropped
from node.encoder import Encoder
from node.errors import SparsefieldError
from node.packets.limits import size_is_allowed
from node.packets.trailer import CropReport, shows_all
from node.pictures import fit_picture, no_pictures
from node.pictures.videos import is_video
from node.protocol.card import Entry, Setup
from node.settings import Sensing, in_own_shape
from node.source import Capture, Context
from node.transport.kept_picture import KeptPicture
from node.ways import way_for

log = logging.getLogger(__name__)


def camera_frames(settings: CameraSettings, context: Context) -> Iterator[Capture]:
    control: CameraControl = context.control
    folder, keeper, layout = control.folder, control.keeper, control.first_layout
    if settings.source == "path" and settings.path and settings.path.resolve() == folder.resolve():
        raise SparsefieldError(f"{folder} is where this node keeps its originals: read another")
    state = context.recall("encoder") or b""
    control.aspect = float(context.recall("aspect") or 0) or None
    told_of_turns = told_of_cut = False
    with contextlib.closing(keeper):
        for shot in _shots(settings, context):
            data, image, moment, notes, fingerprint, again = shot
            del shot  # Or two pictures at full resolution would be held at once.
            settings = control.settings
            if settings.layout != layout:
                context.measures_by(layout := settings.layout)
            keeper.setup = Setup(context.node, settings.crop, tuple(settings.regions), layout)
            if misfit := settings.misfit_of_masks(image.size):
                context.failed(misfit, 0)
            image = cropped(image, settings.crop)
            if (aspect := round(image.width / image.height, 4)) != control.aspect:
                control.aspect, notes = aspect, notes | {"aspect": str(aspect).encode()}
                context.measures_by(layout)
            sensing = context.fit(sensing_for(settings, image.size))
            encoder, sequence = Encoder(sensing, state), context.sequence()
            report = CropReport.of(image, layout.regions, sensing.size, layout.leaf)
            packets = encoder.encode(fit_picture(image, sensing.size), sequence, report)
            changes = changes_for(settings, image.size, on_radio=not context.is_confirmed)
            changes = changes if context.may_send_changes() else None
            kept = KeptPicture.of(image, changes, report).to_bytes() if changes else None
            told_of_cut = told_of_cut or _tell_of_cut(image.size, changes or sensing)
            del image
            state = encoder.state()
            likely = Encoder(changes) if changes else encoder
            told_of_turns = told_of_turns or _tell_of_turns(likely, len(settings.regions))
            # In the dark, two files can well be the same.
            if not report.frame.dark:
                notes = notes | watch_for_freeze(data, moment.clock, context)
            notes = notes | {"encoder": state}
            yield Capture(packets, notes, moment=moment, fingerprint=fingerprint, picture=kept)
            # The spool has had first claim on the disk.
            if context.sequence() > sequence and not again:
                entry = Entry(context.epoch, sequence, moment, packets)
                if problem := keeper.keep(entry, data, report.frame.dark):
                    context.failed(problem, 0)


def _shots(settings: CameraSettings, context: Context) -> Iterator[Shot]:
    if settings.source == "path" and (path := settings.path):
        if not path.exists():
            raise SparsefieldError(f"{path}: no such file or folder")
        if is_video(path) and path.is_file():
            raise no_pictures([path])
        if path.is_dir():
            return folder_shots(path.resolve(), settings, context)
    return live_shots(settings, context)


def _tell_of_cut(size: tuple[int, int], sensing: Sensing) -> bool:
    whole = in_own_shape(size, sensing.size)
    is_cut = not shows_all(size, sensing.size) and whole != sensing.size
    can_mend = is_cut and way_for(sensing).any_shape and size_is_allowed(whole)
    if can_mend:
        log.warning(
            "size %dx%d cuts the edges off a picture of %dx%d; --size %dx%d shows all of it",
            *(*sensing.size, *size, *whole),
        )
    return can_mend


def _tell_of_turns(encoder: Encoder, regions: int) -> bool:
    room = encoder.regions_a_frame(regions)
    if room < regions:
        outcome = "they take turns" if room else "send larger packets to get them"
        log.warning(
            "a frame has room for the readings of %d of %d regions: %s", room, regions, outcome
        )
    return room < regions

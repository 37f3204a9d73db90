"""`sparsefield-node preview`: a picture for aiming."""

import argparse
import dataclasses
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from node.cameras.options import add_options
from node.config import has_way_back, load_camera
from node.errors import SparsefieldError
from node.support.command_line import Commands
from node.support.files import replacing

if TYPE_CHECKING:
    from PIL import Image

    from node.cameras.settings import CameraSettings

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "take a picture, and show the crop, the regions and the cover on it; nothing is sent"
    parser = commands.add_parser("preview", help=summary, description=summary)
    add = parser.add_argument
    add("--config", type=Path, metavar="FILE", help="the node's settings; [camera] is read")
    add("--out", type=Path, default=Path("preview.jpg"), metavar="FILE", help="JPEG or PNG")
    add("--every", type=float, metavar="SECONDS", help="go on replacing it, until Ctrl-C")
    add_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from node.cameras.devices import Device
    from node.cameras.preview import draw_preview
    from node.support.service import stop_on_signals

    settings, stop, out = load_camera(args), stop_on_signals(), args.out
    if out.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise SparsefieldError(f"--out {out}: end its name in .jpg or .png")
    path = settings.path if settings.source == "path" else None
    if path and out.resolve().is_relative_to(path.resolve()):
        raise SparsefieldError(f"--out {out} would be taken for the camera's own picture")
    device, two_way = Device(settings, stop), has_way_back(args)
    while not stop.is_set():
        if path and path.is_dir():
            device = Device(dataclasses.replace(settings, path=_newest(path)), stop)
        try:
            image = device.take().image
        except SparsefieldError as error:
            if args.every is None:
                raise
            log.error("%s", error)
        else:
            if misfit := settings.misfit_of_masks(image.size):
                raise SparsefieldError(misfit)
            with replacing(out) as draft:
                draw_preview(image, settings, two_way).save(draft, quality=90)
            _describe(image, settings, out)
        if args.every is None or stop.wait(max(args.every, 0.1)):
            return


def _newest(folder: Path) -> Path:
    from node.pictures import list_pictures, no_pictures

    if not (pictures := list_pictures([folder])):
        raise no_pictures([folder])
    return pictures[-1]


def _describe(image: "Image.Image", settings: "CameraSettings", out: Path) -> None:
    from node.cameras.preview import numbered
    from node.crop import FRAME, WHOLE, cropped, measure

    part = cropped(image, settings.crop)
    print(f"{out}: the camera gives {image.width}x{image.height}")
    for name, box in ({FRAME: WHOLE} | numbered(settings.layout.regions)).items():
        reading = measure(part, box, settings.layout.leaf)
        flags = ", too dark" * reading.dark + ", burnt out" * reading.burnt
        print(f"  {name}: cover {reading.cover:.1f}%, GCC {reading.gcc:.3f}{flags}", flush=True)

"""`sparsefield-node measure`: pictures to packet files."""

import argparse
import logging
from pathlib import Path

from node.errors import SparsefieldError
from node.settings import Sensing, add_sensing_options, sensing_options
from node.support.command_line import Commands

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "write pictures' packets to files, as they would go on the air"
    parser = commands.add_parser("measure", help=summary, description=summary)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="pictures or folders")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    add_sensing_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from node.encoder import Encoder
    from node.packets.files import find_frames, packet_name
    from node.pictures import list_pictures, load_picture, no_pictures, open_picture

    sensing = Sensing(**sensing_options(args))
    paths = list_pictures(args.paths)
    if not paths:
        raise no_pictures(args.paths)
    args.out.mkdir(parents=True, exist_ok=True)
    earlier = find_frames(args.out)
    encoder = None
    done = sent = 0
    for frame, path in enumerate(paths):
        # An earlier frame of this number would mix with this one, or pass for it if it fails.
        for file in earlier.pop(frame, []):
            file.unlink()
        try:
            if sensing.changes and sensing.has_default_size:
                sensing = sensing.in_shape_of(open_picture(path).size)
            picture = load_picture(path, sensing.size)
        except SparsefieldError as error:
            log.error("%s", error)
            continue
        encoder = encoder or Encoder(sensing)
        packets = encoder.encode(picture, frame)
        encoder.confirm(frame)
        for index, packet in enumerate(packets):
            sent += (args.out / packet_name(frame, index)).write_bytes(packet)
        done += 1
    if earlier:
        log.warning("%s also holds %d frames of an earlier run", args.out, len(earlier))
    if done:
        print(f"{done} frames of {sent / done:.0f} bytes each are in {args.out}")
    if done < len(paths):
        raise SparsefieldError(f"{len(paths) - done} of {len(paths)} pictures could not be read")

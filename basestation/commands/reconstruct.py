"""`sparsefield reconstruct`: packet files to pictures."""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

from node.errors import PacketError, SparsefieldError
from node.support.command_line import Commands

log = logging.getLogger(__name__)


def add_parser(commands: Commands) -> None:
    summary = "rebuild pictures from a folder of packet files"
    parser = commands.add_parser("reconstruct", help=summary, description=summary)
    parser.add_argument("folder", type=Path, metavar="DIR", help="as written by measure")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument("--method", choices=["auto", "engecs"], default="auto")
    parser.add_argument(
        "--backend", choices=["onnx", "tf"], default="onnx", help="what runs the latent search"
    )
    parser.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto")
    parser.add_argument("--stills", action="store_true", help="decode each frame alone")
    parser.add_argument("--model", type=Path, metavar="DIR", help="default: the shipped model")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from basestation.pictures import Decoder
    from node.packets.files import find_frames

    frames = find_frames(args.folder)
    if not frames:
        raise SparsefieldError(f"{args.folder}: no packet files, named like 000000-000.bin")
    decoder = Decoder(args.model, args.backend, args.device)
    args.out.mkdir(parents=True, exist_ok=True)
    scene, done, unused = None, 0, 0
    for number in _with_progress(list(frames)):
        packets = _read_frame(number, frames[number])
        unused += len(frames[number]) - len(packets)
        if not packets:
            continue
        try:
            result = decoder.decode(packets, args.method, scene)
        except PacketError as error:
            log.error("frame %d has no picture: %s", number, error)
            unused += len(packets)
            continue
        # A change frame cannot be decoded alone.
        scene = None if args.stills and not result.reference else result.scene
        (args.out / f"{number:06d}.png").write_bytes(result.png())
        done += 1
    engine = {"onnx": "ONNX Runtime", "tf": "TensorFlow"}[decoder.engine.name]
    print(f"{done} pictures are in {args.out} ({decoder.provider}; latent search in {engine})")
    if unused:
        raise SparsefieldError(f"{unused} packet files could not be used")


def _with_progress(numbers: list[int]) -> Iterator[int]:
    if len(numbers) == 1:  # tqdm takes longer to load than a frame does to decode.
        yield from numbers
        return
    from tqdm import tqdm
    from tqdm.contrib.logging import logging_redirect_tqdm

    with logging_redirect_tqdm():
        yield from tqdm(numbers, unit="frame", disable=None, leave=False)


def _read_frame(number: int, paths: list[Path]) -> list[bytes]:
    """The packets that are sound and agree with one another. The others are named."""
    from node.packet import one_frame, parse
    from node.packets.header import COUNTER_PERIOD
    from node.packets.limits import MAX_PACKET_BYTES

    contents, parsed = {}, {}
    for path in paths:
        try:
            with path.open("rb") as file:
                contents[path] = file.read(MAX_PACKET_BYTES + 1)
            parsed[path] = parse(contents[path])
        except (OSError, PacketError) as error:
            log.error("%s: not a usable packet: %s", path, error)
    # The first frame wins a tie, so put first the packets whose counter fits the file's name.
    frame = one_frame(sorted(parsed.values(), key=lambda p: p.counter != number % COUNTER_PERIOD))
    kept = {contents[path] for path, packet in parsed.items() if packet in frame}
    for path in parsed:
        if contents[path] not in kept:
            log.error("%s: not a usable packet: it belongs to another frame", path)
    return [contents[path] for path in parsed if contents[path] in kept]

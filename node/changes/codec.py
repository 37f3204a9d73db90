"""Pictures to change frames, and back."""

import dataclasses
import math
from collections.abc import Iterable, Mapping

import numpy as np

from node.changes import budget, framing, planes, rebuilding, wavelet
from node.changes.choosing import NodeChoices
from node.changes.coder import CLOSING_BITS, Reader, Writer
from node.changes.framing import Summary
from node.changes.rebuilding import Choices, Decoded
from node.changes.reference import Reference, WrongReferenceError, check_of
from node.errors import SparsefieldError
from node.packets import limits
from node.packets.header import COUNTER_PERIOD
from node.packets.trailer import CropReport

_MAX_STEP_CODE = (1 << rebuilding.STEP_CODE_BITS) - 1
_OLDER = 1


def encode(
    picture: np.ndarray,
    frame: int,
    references: Mapping[int, Reference],
    count: int,
    length: int,
    crop: CropReport | None = None,
) -> tuple[list[bytes], Reference]:
    """At most `count` packets of at most `length` bytes, and what the station will make of them.

    `picture` is uint8 [height, width, 3]. `references` holds confirmed frames by their numbers.
    """
    size = picture.shape[1::-1]
    if picture.dtype != np.uint8 or picture.shape[2:] != (3,) or not limits.size_is_allowed(size):
        raise SparsefieldError(
            f"the picture is {picture.dtype} {picture.shape}, but must be uint8 RGB"
            f" with {limits.SIZE_RULE}"
        )
    return encode_with(NodeChoices(picture), frame, references, count, length, crop)


def encode_with(
    choices: NodeChoices,
    frame: int,
    references: Mapping[int, Reference],
    count: int,
    length: int,
    crop: CropReport | None = None,
) -> tuple[list[bytes], Reference]:
    """As `encode`, for a caller that makes or watches the choices."""
    picture = choices.picture
    size = picture.shape[1], picture.shape[0]
    room, counter = framing.room(count, length), frame % COUNTER_PERIOD
    regions = framing.regions_that_fit(len(crop.regions), room) if crop else 0
    named = _most_useful(picture, frame, references)
    for used in [named, {}] if named else [named]:
        distances = tuple(frame - number for number in used)
        summary = Summary(size, counter, distances, check_of(list(used.values())), 0, crop)
        choices.room = room - summary.write(regions).length - CLOSING_BITS
        if result := _measure(choices, size, list(used.values()), counter):
            writer, decoded = result
            error = (picture - decoded.reference.picture.astype(np.float32)).ravel()
            psnr = 10 * math.log10(255**2 / max(float(error @ error) / len(error), 1e-3))
            head = dataclasses.replace(summary, psnr=psnr).write(regions)
            bits = np.concatenate([head.bits(), writer.finish()])
            return framing.split(bits, frame, length), decoded.reference
    raise SparsefieldError(f"{count} packets of {length} bytes are too few for a change frame")


def decode(packets: Iterable[bytes], frame: int, references: Mapping[int, Reference]) -> Decoded:
    """Raises `WrongReferenceError` if `references` lacks what the frame needs, and otherwise only
    `PacketError`, whatever the bytes. Only the references that it names are looked up.
    """
    summary, stream = framing.join(packets)
    named = []
    for distance in summary.distances:
        if (reference := references.get(frame - distance)) is None:
            raise WrongReferenceError(f"it refers to frame {frame - distance}, which is not here")
        named.append(reference)
    if named and (check_of(named) != summary.check or any(r.size != summary.size for r in named)):
        raise WrongReferenceError("the frames that it refers to are not as the node has them")
    reader, choices = Reader(stream), Choices()
    prediction = rebuilding.predict(reader, summary.size, named, choices)
    return rebuilding.correct(reader, prediction, summary.counter, choices)


def _most_useful(
    picture: np.ndarray, frame: int, references: Mapping[int, Reference]
) -> dict[int, Reference]:
    """The newest, and the older ones that look most like `picture`."""
    present = _texture(picture)
    newest: dict[int, Reference] = {}
    older = []
    for number in sorted((number for number in references if number < frame), reverse=True):
        reference = references[number]
        if reference.picture.shape != picture.shape:
            continue
        if not newest:
            newest[number] = reference
            continue
        older.append((float(_texture(reference.picture) @ present), number, reference))
        older = sorted(older, reverse=True)[:_OLDER]
    return newest | {
        number: reference for _, number, reference in sorted(older, key=lambda o: -o[1])
    }


def _texture(picture: np.ndarray) -> np.ndarray:
    green = planes.pool(picture[..., 1].astype(np.float32))
    coarse = planes.blur(planes.blur(planes.pool(green)))
    fine = (green - planes.enlarge(coarse, 2, green.shape) / 4).ravel()
    return fine / (np.linalg.norm(fine) + 1)


def _measure(
    choices: NodeChoices, size: tuple[int, int], references: list[Reference], counter: int
) -> tuple[Writer, Decoded] | None:
    """None if the frame does not fit, or if it is better without its references."""
    start = Writer()
    if references:
        newest = planes.from_colours(references[0].picture.transpose(2, 0, 1))
        choices.survey(wavelet.decompose(newest), choices.room)
    for _ in range(4):
        start = Writer()
        prediction = rebuilding.predict(start, size, references, choices)
        if start.spent < 0.75 * choices.room:
            break
        choices.price *= 3
    else:
        return None
    choices.survey(prediction.guesses[0], choices.room - start.spent - 40)
    step_code = round(2 * math.log2(choices.price / budget.PRICE) - 8)
    for code in range(min(max(step_code, 0), _MAX_STEP_CODE), _MAX_STEP_CODE + 1, 4):
        writer = start.fork()
        decoded = rebuilding.correct(writer, prediction, counter, choices, code)
        if writer.spent <= choices.room:
            return writer, decoded
    return None

"""Pictures to change frames, and back."""

import dataclasses
import math
from collections.abc import Iterable, Mapping

import numpy as np

from node.changes import framing, naming, planes, wavelet
from node.changes.choices import Choices
from node.changes.choosing import NodeChoices
from node.changes.coder import CLOSING_BITS, Reader, Writer
from node.changes.framing import Summary
from node.changes.prediction import predict
from node.changes.rebuilding import Decoded, rebuild
from node.changes.reference import Reference, WrongReferenceError, check_of
from node.errors import SparsefieldError
from node.packets import limits
from node.packets.header import COUNTER_PERIOD
from node.packets.trailer import CropReport

_PREDICTION_SHARE = 0.75  # of a frame's bits, at most
_TOP_BITS = 40  # about what the step and the coarsest coefficients take
_MAX_TRIES = 8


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
    named = naming.most_useful(picture, frame, references)
    for used in [named, {}] if named else [named]:
        distances = tuple(frame - number for number in used)
        summary = Summary(size, counter, distances, check_of(list(used.values())), 0, crop)
        choices.room = room - summary.write(regions).length - CLOSING_BITS
        if result := _measure(choices, size, list(used.values()), counter):
            writer, reference = result
            error = (picture - reference.picture.astype(np.float32)).ravel()
            psnr = 10 * math.log10(255**2 / max(float(error @ error) / len(error), 1e-3))
            head = dataclasses.replace(summary, psnr=psnr).write(regions)
            bits = np.concatenate([head.bits(), writer.finish()])
            return framing.split(bits, frame, length), reference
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
    return rebuild(reader, predict(reader, summary.size, named, choices), summary.counter, choices)


def _measure(
    choices: NodeChoices, size: tuple[int, int], references: list[Reference], counter: int
) -> tuple[Writer, Reference] | None:
    """None if the frame does not fit, or if it is better without its references."""
    alone = choices.error_from(None, choices.room)
    for tries in range(_MAX_TRIES):
        if references:
            nearest = references[0].picture.transpose(2, 0, 1)
            choices.error_from(wavelet.decompose(planes.from_colours(nearest)), choices.room)
            choices.price *= 3**tries
        writer = Writer()
        prediction = predict(writer, size, references, choices)
        if writer.spent > _PREDICTION_SHARE * choices.room:
            continue
        bits = choices.room - writer.spent - _TOP_BITS
        if (
            references
            and choices.error_from([first for first, *_ in prediction.guesses], bits) > alone
        ):
            return None
        choices.prepare(prediction, bits, 2 * tries * (not references))
        reference = rebuild(writer, prediction, counter, choices).reference
        if writer.spent <= choices.room:
            return writer, reference
    return None

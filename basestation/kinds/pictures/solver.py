"""Decoding a camera's frames in order, carrying its scene from one to the next."""

import functools
import logging
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from basestation.kinds.base import Frame, Job, Solved
from basestation.kinds.pictures.changes.chain import Chain
from basestation.kinds.pictures.changes.packing import pack_picture
from basestation.kinds.pictures.crop.colour import LEAST_COVER, seen_alone
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.recording import Decoded, record_picture
from basestation.kinds.pictures.settings import PictureSettings
from basestation.kinds.pictures.table import Picture
from basestation.pictures import Decoder, Reconstruction, Scene
from basestation.pictures.model import MANIFEST, SHIPPED
from basestation.support.picture_files import pixels_of
from node import changes
from node.errors import SparsefieldError

log = logging.getLogger(__name__)


_MOST_BEFORE_A_PREVIEW = 16


class PictureSolver:
    def solve(self, db: Connection, job: Job) -> Solved:
        decoder, scene = _present_decoder(job.settings), _scene(job)
        chains: dict[int, Chain] = {}
        results = []
        for frame in job.frames:
            if changes.is_change_packet(frame.packets[0]):
                chain = chains.setdefault(frame.stream_id, Chain(db, frame.stream_id))
                if job.preview and chain.lacks_more_than(_MOST_BEFORE_A_PREVIEW, frame):
                    continue
                results.append(_decode_change(decoder, chain, frame, job))
            else:
                result = decoder.decode(frame.packets, method=job.settings.method, scene=scene)
                scene = result.scene
                results.append(_as_stored(result, result.png(), result.picture, frame, job))
        references = [chain.prepare() for chain in chains.values()]

        def save(db: Connection) -> None:
            for decoded in results:
                record_picture(db, job.node_id, decoded)
            for each in references:
                each.save(db)

        return Solved(save, scene.to_bytes() if scene is not None and not job.preview else None)


def _decode_change(decoder: Decoder, chain: Chain, frame: Frame, job: Job) -> Decoded:
    result = decoder.decode_change(frame.packets, frame.sequence, chain.references(frame))
    assert result.reference
    chain.add(frame.sequence, frame.packets, result.reference)
    file = pack_picture(result.picture, result.description, sum(map(len, frame.packets)))
    # Regions are measured on what is stored, as one that is drawn later will be.
    return _as_stored(result, file, pixels_of(file), frame, job)


def _as_stored(
    result: Reconstruction, file: bytes, pixels: np.ndarray, frame: Frame, job: Job
) -> Decoded:
    row = Picture(
        *(frame.picture, result.method, result.model, round(result.error, 2), result.arrived),
        preview=job.preview,
        all_shown=bool(result.crop and result.crop.all_shown),
        detail=View.of(pixels).detail,
        file=file,
        sending=frame.id,
    )
    has_canopy = result.crop and result.crop.frame.cover >= LEAST_COVER
    return Decoded(row, pixels, result.crop, None if has_canopy else seen_alone(frame.packets))


def _present_decoder(settings: PictureSettings) -> Decoder:
    """A model that is trained again in the same folder is taken up at once."""
    written = ((settings.model or SHIPPED) / MANIFEST).stat().st_mtime_ns
    return _decoder(settings.model, settings.backend, settings.device, written)


@functools.lru_cache(maxsize=32)
def _decoder(model: Path | None, backend: str, device: str, written: int) -> Decoder:
    decoder = Decoder(model, backend=backend, device=device)
    log.info("picture model %s runs on %s", decoder.model_version, decoder.provider)
    return decoder


def _scene(job: Job) -> Scene | None:
    try:
        return Scene.from_bytes(job.memory) if job.memory else None
    except SparsefieldError as error:
        log.warning("%s: the scene is learnt afresh: %s", job.node, error)
        return None

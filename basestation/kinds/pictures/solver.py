"""Decoding a camera's frames in order, carrying its scene from one to the next."""

import functools
import logging
from pathlib import Path
from sqlite3 import Connection

from basestation.kinds.base import Job, Solved
from basestation.kinds.pictures.crop.views import View
from basestation.kinds.pictures.recording import Decoded, record_picture
from basestation.kinds.pictures.settings import PictureSettings
from basestation.kinds.pictures.table import Picture
from basestation.pictures import Decoder, Scene
from basestation.pictures.model import MANIFEST, SHIPPED
from node.errors import SparsefieldError

log = logging.getLogger(__name__)


class PictureSolver:
    def solve(self, db: Connection, job: Job) -> Solved:
        decoder, scene = _present_decoder(job.settings), _scene(job)
        results = []
        for frame in job.frames:
            result = decoder.decode(frame.packets, method=job.settings.method, scene=scene)
            scene, report = result.scene, result.crop
            row = Picture(
                *(
                    frame.picture,
                    result.method,
                    result.model,
                    round(result.error, 2),
                    result.arrived,
                ),
                *(job.preview, bool(report and report.all_shown)),
                *(View.of(result.picture).detail, result.png()),
                sending=frame.id,
            )
            results.append(Decoded(row, result.picture, report))

        def save(db: Connection) -> None:
            for decoded in results:
                record_picture(db, job.node_id, decoded)

        return Solved(save, scene.to_bytes() if scene is not None and not job.preview else None)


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

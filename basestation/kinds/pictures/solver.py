"""Decoding a camera's frames in order, carrying its scene from one to the next."""

import functools
import io
import logging
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from PIL import Image

from basestation.kinds.base import Job, Solved
from basestation.kinds.pictures.table import Picture, save_pictures
from basestation.pictures import Decoder, Scene
from node.errors import SparsefieldError

log = logging.getLogger(__name__)


class PictureSolver:
    def solve(self, db: Connection, job: Job) -> Solved:
        settings = job.settings
        decoder = _decoder(settings.model, settings.backend, settings.device)
        scene = _scene(job)
        pictures = []
        for frame in job.frames:
            result = decoder.decode(frame.packets, method=settings.method, scene=scene)
            scene = result.scene
            made_by = (result.method, decoder.model_version)
            png = _png(result.picture)
            pictures.append(Picture(frame.id, *made_by, result.arrived, job.preview, png))
        memory = scene.to_bytes() if scene is not None and not job.alone else None
        return Solved(functools.partial(save_pictures, pictures=pictures), memory)


@functools.lru_cache(maxsize=8)
def _decoder(model: Path | None, backend: str, device: str) -> Decoder:
    decoder = Decoder(model, backend=backend, device=device)
    log.info("picture model %s runs on %s", decoder.model_version, decoder.provider)
    return decoder


def _scene(job: Job) -> Scene | None:
    try:
        return Scene.from_bytes(job.memory) if job.memory else None
    except SparsefieldError as error:
        log.warning("%s: the scene is learnt afresh: %s", job.node, error)
        return None


def _png(picture: np.ndarray) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=3)
    return file.getvalue()

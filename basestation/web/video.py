"""A time-lapse as an MP4 file."""

import io
import itertools
import math
from collections.abc import Iterable

import av
from PIL import Image, ImageOps

_LEAST_SIDE = 256  # players blur or refuse anything much smaller
_RATES = (4, 25)


def encode_video(files: Iterable[bytes], count: int) -> bytes:
    images = (Image.open(io.BytesIO(each)) for each in files)
    first = next(images)
    scale = math.ceil(_LEAST_SIDE / min(first.size))
    width, height = (scale * side // 2 * 2 for side in first.size)
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as container:
        container.metadata["comment"] = "Reconstructions by sparsefield, not photographs"
        rate = min(max(_RATES[0], count // 10), _RATES[1])
        stream = container.add_stream("libx264", rate, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
        for image in itertools.chain([first], images):
            fitted = ImageOps.pad(image, (width, height))
            container.mux(stream.encode(av.VideoFrame.from_image(fitted)))
        container.mux(stream.encode())
    return file.getvalue()

"""Pictures as a source of frames. The work is in `node.cameras`."""

from collections.abc import Iterator

from node.cameras.settings import CameraSettings, add_options, options
from node.sources.base import PICTURE, Capture, Context, Source


def capture(settings: CameraSettings, context: Context) -> Iterator[Capture]:
    from node.cameras.frames import camera_frames

    return camera_frames(settings, context)


SOURCE = Source("camera", PICTURE, CameraSettings, add_options, options, capture)

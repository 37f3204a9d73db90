"""Pictures as a source of frames."""

from collections.abc import Iterator

from node.cameras.settings import CameraSettings, add_options, options
from node.protocol.envelope import PICTURE
from node.source import Capture, Context, Source


def capture(settings: CameraSettings, context: Context) -> Iterator[Capture]:
    from node.cameras.frames import camera_frames

    return camera_frames(settings, context)


CAMERA = Source("camera", PICTURE, CameraSettings, add_options, options, capture)

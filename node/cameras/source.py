"""Pictures as a source of frames."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from node.cameras.options import add_options, options
from node.protocol.envelope import PICTURE
from node.source import Capture, Context, Source

if TYPE_CHECKING:
    from node.cameras.control import CameraControl
    from node.cameras.settings import CameraSettings


def capture(settings: "CameraSettings", context: Context) -> Iterator[Capture]:
    from node.cameras.frames import camera_frames

    return camera_frames(settings, context)


def control(settings: "CameraSettings", *node: Any) -> "CameraControl":
    from node.cameras.control import CameraControl

    return CameraControl(settings, *node)


_SETTINGS = "node.cameras.settings:CameraSettings"
CAMERA = Source("camera", PICTURE, _SETTINGS, add_options, options, capture, control)

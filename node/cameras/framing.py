"""Which part of a picture is sent, and at what size."""

import dataclasses

from node.cameras.settings import CameraSettings
from node.settings import Sensing


def sensing_for(settings: CameraSettings, size: tuple[int, int]) -> Sensing:
    """For a cropped picture of `size`, as a frame that needs no other."""
    sensing = dataclasses.replace(settings.sensing, changes=False)
    return sensing if settings.source == "path" else sensing.in_shape_of(size)


def changes_for(
    settings: CameraSettings, size: tuple[int, int], on_radio: bool = False
) -> Sensing | None:
    """The same, if the picture goes as a change frame. None if the settings rule that out."""
    # A radio adds parity to a change frame by itself.
    sensing = dataclasses.replace(settings.sensing, expect_loss=0) if on_radio else settings.sensing
    changes = sensing.as_changes()
    return changes and changes.in_shape_of(size)

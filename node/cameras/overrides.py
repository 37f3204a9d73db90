"""A camera's settings, with its station's changes laid over those of its own file.

The later change of a key wins: an edit of the file ends the station's change to that key.
"""

import dataclasses
import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

from node.cameras.settings import CameraSettings
from node.crop.areas import Mask, write_area
from node.crop.boxes import overlap
from node.errors import SparsefieldError
from node.protocol import remote_keys as keys
from node.support.files import replacing

log = logging.getLogger(__name__)

FILE = "settings.json"
_FORMAT = 1
_SLACK = 1e-6


class Overrides:
    """`settings` are those in force."""

    def __init__(self, own: CameraSettings, state: Path) -> None:
        self.settings = self._own = own
        self.values: dict[str, Any] = {}
        self._path = state / FILE
        if not (own.remote and self._path.exists()):
            return
        try:
            stored, now = json.loads(self._path.read_bytes())["keys"], table_of(own)
            values = {key: value for key, (value, was) in stored.items() if now.get(key) == was}
            self.settings, self.values = self._with(values), values
            if len(values) < len(stored):
                log.info("the file now rules again: %s", ", ".join(stored.keys() - values))
                self._save(values)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            log.warning("%s: %s", self._path, error)
        except SparsefieldError as error:
            log.warning("the station's settings do not go with the node's own: %s", error)

    def change(self, values: dict[str, Any], check: Callable[[CameraSettings], None]) -> None:
        """All of them or none. A value of None gives the key back to the file."""
        for key in values:
            keys.read_value(key, None)
        wanted = {key: value for key, value in (self.values | values).items() if value is not None}
        check(settings := self._with(wanted))
        self._save(wanted)
        self.settings, self.values = settings, wanted
        log.info("the station has set %s", json.dumps(values))

    def _with(self, values: dict[str, Any]) -> CameraSettings:
        own = self._own
        camera: dict[str, Any] = {"regions": dict(own.regions)}
        sensing: dict[str, Any] = {}
        for key, given in values.items():
            value, name = keys.read_value(key, given), key.rpartition(".")[2]
            if key.startswith(keys.REGION):
                camera["regions"][key.removeprefix(keys.REGION)] = value
            else:
                (sensing if key in (keys.BYTES, keys.SIZE) else camera)[name] = value
        if "bytes" in sensing:
            sensing |= {"ratio": None, "seed": 0}
        if crop := camera.get("crop"):
            camera["crop"] = inside = overlap(crop, own.crop)
            if not inside or max(abs(a - b) for a, b in zip(inside, crop, strict=True)) > _SLACK:
                raise SparsefieldError(
                    f"{keys.CROP} must lie inside the crop in the node's own file, {list(own.crop)}"
                )
        sensing = {"sensing": dataclasses.replace(own.sensing, **sensing)}
        return dataclasses.replace(own, **camera, **sensing)

    def _save(self, values: dict[str, Any]) -> None:
        own = table_of(self._own)
        stored = {key: [value, own.get(key)] for key, value in values.items()}
        with replacing(self._path) as draft:
            draft.write_text(json.dumps({"format": _FORMAT, "keys": stored}))


def table_of(settings: CameraSettings) -> dict[str, Any]:
    """Those that a station may change, and that are not left to their defaults, for JSON."""
    sensing = settings.sensing
    table: dict[str, Any] = {
        keys.EVERY: settings.every,
        keys.HOURS: settings.hours,
        keys.BYTES: sensing.bytes,
        keys.SIZE: None if sensing.has_default_size else "{}x{}".format(*sensing.size),
        keys.CROP: list(settings.crop),
        keys.LEAF: settings.leaf and list(settings.leaf),
    }
    for name, area in settings.regions.items():
        table[keys.REGION + name] = "a mask" if isinstance(area, Mask) else write_area(area)
    return {key: value for key, value in table.items() if value is not None}

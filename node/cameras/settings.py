"""The `[camera]` table."""

import dataclasses
import functools
import re
import shlex
import urllib.parse
import zoneinfo
from pathlib import Path
from typing import Annotated, Literal

from node.crop import WHOLE, Area, Box, Layout, check_box
from node.crop.areas import Mask, area_setting
from node.crop.leaves import Taught
from node.errors import SparsefieldError
from node.hours import Hours
from node.packets.trailer import shows_all
from node.settings import Sensing
from node.support.toml_settings import check_range

_SHELL_WORD = re.compile(r"\|\|?|&&?|;|<|\d?>.*")


@dataclasses.dataclass(frozen=True)
class RpicamSettings:
    gains: tuple[float, float] | None = None
    focus_metres: float | None = None
    options: str = ""

    def __post_init__(self) -> None:
        for gain in self.gains or ():
            check_range("a gain", gain, 0.1, 32)
        check_range("focus_metres", self.focus_metres, 0.02)
        split_command(self.options, "options")


@dataclasses.dataclass(frozen=True)
class OriginalsSettings:
    path: Path | None = None
    megabytes: float = 4000.0

    def __post_init__(self) -> None:
        if self.megabytes:
            check_range("megabytes, if not 0,", self.megabytes, 0.5)


@dataclasses.dataclass(frozen=True)
class CameraSettings:
    source: Literal["path", "command", "url", "rpicam"] | None = None
    path: Path | None = None
    command: str | None = dataclasses.field(default=None, repr=False)
    url: str | None = dataclasses.field(default=None, repr=False)
    username: str | None = None
    password: str | None = dataclasses.field(default=None, repr=False)
    allow_plain_password: bool = False
    ca_file: Path | None = None
    every: float | None = None
    timeout: float = 60.0
    tries: int = 3
    hours: str | None = None
    timezone: str | None = None
    trust_clock: bool = False
    remote: bool = True
    crop: Box = WHOLE
    regions: dict[str, Annotated[Area, area_setting]] = dataclasses.field(default_factory=dict)
    leaf: Taught | None = None
    sensing: Sensing = dataclasses.field(default_factory=Sensing)
    rpicam: RpicamSettings = dataclasses.field(default_factory=RpicamSettings)
    originals: OriginalsSettings = dataclasses.field(default_factory=OriginalsSettings)

    def __post_init__(self) -> None:
        check_range("every", self.every, 0, 10_000_000)
        check_range("timeout", self.timeout, 0.1, 3600)
        check_range("tries", self.tries, 1, 100)
        self.layout  # noqa: B018 (it checks the crop, the regions and the rule)
        self.daylight()
        object.__setattr__(self, "source", self._source())
        if self.source == "command" and not split_command(self.command or "", "command"):
            raise SparsefieldError("command is empty")
        if self.source == "url":
            _check_url(self.url or "")
        if self.password is not None and self.username is None:
            raise SparsefieldError("password needs a username")

    @functools.cached_property
    def layout(self) -> Layout:
        """A mask's file is of the camera's whole picture, so it is cropped as that is."""
        check_box("crop", self.crop)
        regions = {
            name: area.within(self.crop) if isinstance(area, Mask) else area
            for name, area in self.regions.items()
        }
        return Layout(self.crop, regions, self.leaf or None)

    def misfit_of_masks(self, size: tuple[int, int]) -> str | None:
        for name, area in self.regions.items():
            if isinstance(area, Mask) and not shows_all(size, area.image.size):
                sizes = "{}x{}, but the picture is {}x{}".format(*area.image.size, *size)
                return f"the mask of region {name} is {sizes}: draw it on the whole picture"
        return None

    def zone(self) -> zoneinfo.ZoneInfo | None:
        try:
            return zoneinfo.ZoneInfo(self.timezone) if self.timezone else None
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise SparsefieldError(
                f'timezone {self.timezone!r} is unknown: write one such as "Europe/Berlin"'
            ) from None

    def daylight(self) -> Hours | None:
        zone = self.zone()
        return None if self.hours is None else Hours.parse(self.hours, zone)

    def _source(self) -> str:
        given = [key for key in ("path", "command", "url") if getattr(self, key) is not None]
        if self.source in (*given, "rpicam"):
            return self.source
        if self.source:
            raise SparsefieldError(f"camera.{self.source} is not set")
        if len(given) > 1:
            raise SparsefieldError(f"{' and '.join(given)} are set: keep one, or name it in source")
        if not given:
            raise SparsefieldError('camera.path is not set, nor command, url or source = "rpicam"')
        return given[0]


def split_command(text: str, name: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise SparsefieldError(f"{name}: {str(error).lower()}") from None
    if "\0" in text or any(map(_SHELL_WORD.fullmatch, words)):
        raise SparsefieldError(
            f"{name} is not run by a shell: for pipes and redirections, write sh -c '...'"
        )
    return words


def _check_url(url: str) -> None:
    """The address is not repeated: it may hold a secret."""
    try:
        parts = urllib.parse.urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not re.fullmatch("[!-~]+", url):
        raise SparsefieldError(
            "url must be http://HOST/PATH or https://HOST/PATH, with spaces and the like written"
            " as %20. For an RTSP stream, use ffmpeg as the command"
        )
    if "@" in parts.netloc:
        raise SparsefieldError("give username and password in the file, not in the url")

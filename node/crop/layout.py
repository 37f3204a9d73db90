"""All that decides what a camera's readings are of. A change to it is a break in their curves."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

from node.crop.areas import Area, Mask, check_area, read_area, write_area
from node.crop.boxes import WHOLE, Box, check_box
from node.crop.leaves import Taught, check_leaf
from node.errors import SparsefieldError

FRAME = "frame"
"""The name of the region that is the whole picture."""
MAX_REGIONS = 63
MAX_NAME_BYTES = 32

_SKETCH_PIXELS = 128


@dataclasses.dataclass(frozen=True)
class Layout:
    crop: Box = WHOLE
    regions: dict[str, Area] = dataclasses.field(default_factory=dict)
    """On the cropped picture."""
    leaf: Taught | None = None

    def __post_init__(self) -> None:
        check_box("crop", self.crop)
        check_regions(self.regions)
        check_leaf(self.leaf)

    def sketch(self) -> "Layout":
        """With its masks small enough to send."""
        regions = {
            name: area.shrunk(_SKETCH_PIXELS) if isinstance(area, Mask) else area
            for name, area in self.regions.items()
        }
        return dataclasses.replace(self, regions=regions)

    def to_table(self) -> dict[str, Any]:
        regions = {name: write_area(area) for name, area in self.regions.items()}
        return {"crop": list(self.crop), "regions": regions, "leaf": self.leaf and list(self.leaf)}

    @classmethod
    def from_table(cls, table: Any) -> "Layout":
        try:
            left, top, width, height = map(float, table["crop"])
            regions = {name: read_area(area) for name, area in table["regions"].items()}
            leaf = None if table["leaf"] is None else tuple(map(float, table["leaf"]))
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise SparsefieldError(f"it is not a camera's layout: {error!r}") from None
        return cls((left, top, width, height), regions, leaf)


class DatedLayout(NamedTuple):
    """A layout, and the first frame that was measured by it."""

    epoch: int
    sequence: int
    layout: Layout

    def to_table(self) -> dict[str, Any]:
        return {"epoch": self.epoch, "sequence": self.sequence, **self.layout.to_table()}

    @classmethod
    def from_table(cls, table: dict[str, Any]) -> "DatedLayout":
        first: list[Any] = [table.get(key) for key in ("epoch", "sequence")]
        if not all(type(each) is int and abs(each) < 2**63 for each in first):
            raise SparsefieldError("a layout lacks its epoch or its sequence number")
        return cls(first[0], first[1], Layout.from_table(table))


def check_region_name(name: str) -> None:
    if not name.strip():
        fault = "it needs a name"
    elif name == FRAME:
        fault = "that name stands for the whole picture, so choose another"
    elif not name.isprintable() or name != name.strip():
        fault = "a name is printable text with no space at its ends"
    elif len(name.encode()) > MAX_NAME_BYTES:
        fits = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
        fault = f"the name is too long. There is room for {len(fits)} of its letters"
    else:
        return
    raise SparsefieldError(f"region {name!r}: {fault}")


def check_regions(regions: Mapping[str, Area]) -> None:
    if len(regions) > MAX_REGIONS:
        raise SparsefieldError(f"there are {len(regions)} regions, and the limit is {MAX_REGIONS}")
    for name, area in regions.items():
        check_region_name(name)
        check_area(f"region {name}", area)

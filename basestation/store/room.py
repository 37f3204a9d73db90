"""Room on the store's disk."""

import shutil
from pathlib import Path

_RESERVE_BYTES = 100_000_000
_RESERVE_SHARE = 0.02


def lacks_room(folder: Path, reserves: int = 1) -> bool:
    disk = shutil.disk_usage(folder)
    return disk.free < reserves * min(_RESERVE_BYTES, _RESERVE_SHARE * disk.total)


def lack_of_room(folder: Path) -> str | None:
    free = shutil.disk_usage(folder).free
    return f"the disk is full ({free / 1e6:.1f} MB free)" if lacks_room(folder) else None


def check_room(folder: Path) -> None:
    """Some room is always left, for the system and for retention to work in."""
    if lack := lack_of_room(folder):
        raise OSError(lack)

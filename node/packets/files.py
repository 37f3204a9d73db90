"""A folder of packets, one a file, named `<frame>-<packet>.bin`."""

import re
from pathlib import Path


def packet_name(frame: int, index: int) -> str:
    return f"{frame:06d}-{index:03d}.bin"


def find_frames(folder: Path) -> dict[int, list[Path]]:
    """Each frame's files, by rising frame number. Files named otherwise are passed over."""
    frames: dict[int, list[Path]] = {}
    for path in sorted(folder.iterdir()):
        if match := re.fullmatch(r"(\d+)-\d+\.bin", path.name, re.IGNORECASE):
            frames.setdefault(int(match[1]), []).append(path)
    return dict(sorted(frames.items()))

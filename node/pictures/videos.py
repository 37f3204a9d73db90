"""Time-lapse cameras often write a video, which is not read."""

import shlex
from pathlib import Path

_SUFFIXES = {".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mts", ".mpg", ".wmv", ".h264"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def how_to_extract(video: Path) -> str:
    line = f"ffmpeg -i {shlex.quote(str(video))} -fps_mode passthrough -q:v 2 frames/%06d.jpg"
    return f"is a video. Extract its frames, and give their folder: mkdir frames && {line}"

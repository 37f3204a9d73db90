"""Noticing a camera, or the job that rewrites its file, that gives one picture over and over."""

import struct
import zlib

from node.source import Context

_NOTE = "unchanged"
_STATE = struct.Struct(">Id?")  # the file's CRC, when it was first seen, and whether it was told
_SECONDS = 3 * 3600


def watch_for_freeze(data: bytes, clock: float, context: Context) -> dict[str, bytes]:
    """Reports it once. Returns the note to keep with the frame."""
    crc, note = zlib.crc32(data), context.recall(_NOTE)
    before, since, told = _STATE.unpack(note) if note else (None, clock, False)
    if crc != before or clock < since:
        since, told = clock, False
    if not told and clock - since >= _SECONDS:
        context.failed(f"the camera has given the very same file for {_SECONDS // 3600} hours")
        told = True
    return {_NOTE: _STATE.pack(crc, since, told)}

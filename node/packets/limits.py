"""The limits of the picture protocol."""

MIN_SIDE = 32
MAX_SIDE = 640
MAX_PIXELS = 640 * 480
MIN_PACKET_BYTES = 24
MAX_PACKET_BYTES = 16384
MAX_FRAME_PACKETS = 1000
MAX_FRAME_BYTES = 200_000
MIN_CHANGE_BYTES = 48
MIN_RATIO = 2
MAX_RATIO = 1000

SIZE_RULE = f"sides of {MIN_SIDE} to {MAX_SIDE} pixels, and no more pixels than 640x480"


def size_is_allowed(size: tuple[int, int]) -> bool:
    return min(size) >= MIN_SIDE and max(size) <= MAX_SIDE and size[0] * size[1] <= MAX_PIXELS

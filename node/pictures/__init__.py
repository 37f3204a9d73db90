"""Users' picture files: finding them, dating them and reading them."""

from node.pictures.finding import list_pictures, no_pictures
from node.pictures.reading import (
    FORMATS,
    MAX_FILE_BYTES,
    decode_picture,
    fit_picture,
    load_picture,
    open_picture,
    read_file,
)

__all__ = [
    "FORMATS",
    "MAX_FILE_BYTES",
    "decode_picture",
    "fit_picture",
    "list_pictures",
    "load_picture",
    "no_pictures",
    "open_picture",
    "read_file",
]

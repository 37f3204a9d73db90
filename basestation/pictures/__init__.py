"""Pictures from packets. Arrays in, arrays out."""

from basestation.pictures.decoder import Decoder, Reconstruction
from basestation.pictures.scene import Scene

__all__ = ["Decoder", "Reconstruction", "Scene"]

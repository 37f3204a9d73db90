"""What runs on the sensor. All of its Python API is imported from here; see docs/api.md."""

from node.support.exports import export

__all__, __getattr__ = export(
    __name__,
    {
        "node.crop": ["Reading", "measure"],
        "node.encoder": ["Encoder"],
        "node.errors": ["PacketError", "SparsefieldError"],
        "node.packet": ["Packet", "parse"],
        "node.packets.trailer": ["CropReport"],
        "node.pictures": ["fit_picture", "load_picture", "open_picture"],
        "node.settings": ["Sensing"],
    },
)

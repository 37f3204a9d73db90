"""The errors that a user can act on."""


class SparsefieldError(Exception):
    """Bad input or a bad setting. The message names the file or setting, and the cause."""


class PacketError(SparsefieldError):
    """Bytes that are not a packet this version can read."""

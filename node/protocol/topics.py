"""Node names and MQTT topics. docs/protocol.md defines them."""

import re

from node.errors import SparsefieldError

DEFAULT_PREFIX = "sparsefield"
FRAME = "frame"
HEARTBEAT = "heartbeat"
CONFIRM = "confirm"

_NAME_RULE = (
    "up to 64 bytes of letters, digits, '_', '-' and '.', starting with neither '-' nor '.'"
)


def is_name(text: str) -> bool:
    """Whether `text` is safe as a topic level, a folder name and a broker's user name."""
    return bool(re.fullmatch(r"\w[\w.-]*", text)) and len(text.encode()) <= 64


def check_name(name: str) -> None:
    if not is_name(name):
        raise SparsefieldError(f"node name {name!r}: a name is {_NAME_RULE}")


def check_prefix(prefix: str) -> None:
    if not all(map(is_name, prefix.split("/"))):
        raise SparsefieldError(f"topic {prefix!r}: each part between slashes is {_NAME_RULE}")


def of_node(prefix: str, node: str, leaf: str) -> str:
    return f"{prefix}/{node}/{leaf}"


def ready(prefix: str) -> str:
    """Where a station says that it is listening, so that nodes resend at once."""
    return f"{prefix}/ready"


def alerts_topic(prefix: str) -> str:
    return f"{prefix}/alerts"

"""The text of mosquitto's configuration, password and ACL files."""

import base64
import dataclasses
import hashlib
import re
import secrets
from pathlib import Path
from typing import Literal

from node.protocol import topics
from node.protocol.envelope import MAX_MESSAGE_BYTES
from node.protocol.topics import alerts_topic

# mosquitto's own count. The passwords are 192 random bits, so more would add nothing.
_ITERATIONS = 101

_CONFIGURATION = """\
# Written by `sparsefield broker-config`, which replaces it when run again.
user {user}

listener {listener}
certfile {folder}/server.crt
keyfile {folder}/server.key
tls_version tlsv1.2
max_connections 10000

allow_anonymous false
password_file {folder}/passwords
acl_file {folder}/acl
# No client can take over the connection or the session of another.
use_username_as_clientid true

# Frames from nodes that ask for no confirmation wait here while their station is down.
persistence true
persistence_location {persistence}/
autosave_interval 30
max_queued_messages 1000000
max_queued_bytes 256000000
max_inflight_messages 200

max_packet_size {max_packet}
set_tcp_nodelay true
log_dest stderr
log_timestamp false
"""


Role = Literal["node", "station", "listener"]


@dataclasses.dataclass(frozen=True)
class Login:
    topic: str
    password_hash: str
    role: Role


def configuration(folder: Path, port: int, listen: str | None, persistence: Path, user: str) -> str:
    return _CONFIGURATION.format(
        folder=folder,
        listener=f"{port} {listen}" if listen else port,
        persistence=persistence,
        user=user,
        max_packet=MAX_MESSAGE_BYTES + 1024,
    )


def persistence_in(configuration: str) -> Path | None:
    found = re.search(r"^persistence_location (.+)", configuration, re.MULTILINE)
    return Path(found[1]) if found else None


def hash_password(password: str) -> str:
    """As mosquitto_passwd does: PBKDF2 with SHA-512."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ITERATIONS)
    return f"$7${_ITERATIONS}${base64.b64encode(salt).decode()}${base64.b64encode(digest).decode()}"


def password_file(accounts: dict[str, Login]) -> str:
    return "".join(f"{name}:{account.password_hash}\n" for name, account in accounts.items())


def acl_file(accounts: dict[str, Login]) -> str:
    lines = []
    for name, account in accounts.items():
        is_station = account.role == "station"
        node, up, down = ("+", "read", "write") if is_station else (name, "write", "read")
        lines += ["", f"user {name}"]
        if account.role != "node":
            lines.append(f"topic {down} {alerts_topic(account.topic)}")
        if account.role == "listener":
            continue
        lines += [
            f"topic {up} {topics.of_node(account.topic, node, topics.FRAME)}",
            f"topic {up} {topics.of_node(account.topic, node, topics.HEARTBEAT)}",
            f"topic {down} {topics.of_node(account.topic, node, topics.CONFIRM)}",
            f"topic {down} {topics.ready(account.topic)}",
        ]
    return "\n".join(lines) + "\n"

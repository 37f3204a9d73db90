"""A site's broker folder: mosquitto's files, and a ready configuration for each client."""

import contextlib
import dataclasses
import ipaddress
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path

from basestation.broker import certificates, mosquitto
from basestation.broker.mosquitto import Login, Role
from node.errors import SparsefieldError
from node.protocol import topics
from node.support.files import replacing
from node.support.service import hold_folder

FORMAT = 1
STATION_USER = "sparsefield"

_BROKER_TABLE = """
[broker]
url = "mqtts://{host}:{port}"
topic = "{topic}"
username = "{username}"
password = "{password}"
ca = '''
{ca}'''
"""
_NODE_HEAD = 'id = "{name}"\nstate = "/var/lib/sparsefield-node"\n'
_NODE_TAIL = """
[camera]
source = "rpicam"
"""
_STATION_HEAD = 'data = "/var/lib/sparsefield"\n'


@dataclasses.dataclass
class Site:
    """site.json is the record. The password and ACL files are written from it."""

    folder: Path
    host: str = ""
    station_host: str = "localhost"
    port: int = 0
    user: str = ""
    accounts: dict[str, Login] = dataclasses.field(default_factory=dict)

    def configure(
        self, hosts: list[str], port: int, listen: str | None, persistence: Path, user: str
    ) -> None:
        """The authority and the accounts are kept if they exist, so enrolled nodes carry on."""
        for host in [*hosts, *filter(None, [listen])]:
            _check_host(host)
        if not all(str(text).isprintable() for text in (self.folder, persistence, user)):
            raise SparsefieldError("mosquitto cannot read a control character in a path or a user")
        self.host, self.port, self.user = hosts[0], port, user
        self.station_host = "localhost" if listen in (None, "0.0.0.0", "::") else str(listen)
        self.folder.chmod(0o755)
        crt, key = self.folder / "ca.crt", self.folder / "ca.key"
        if not crt.exists():
            authority = certificates.new_authority()
            _write(key, authority.key)
            _write(crt, authority.certificate, public=True)
        authority = certificates.Pair(crt.read_text(), key.read_text())
        names = dict.fromkeys([*hosts, self.station_host, "localhost", "127.0.0.1"])
        server = certificates.issue(authority, list(names))
        _write(self.folder / "server.key", server.key, owner=user)
        _write(self.folder / "server.crt", server.certificate, public=True)
        if not persistence.exists():
            persistence.mkdir(parents=True, mode=0o750)
            _give(persistence, user)
        text = mosquitto.configuration(self.folder, port, listen, persistence.resolve(), user)
        _write(self.folder / "mosquitto.conf", text, public=True)

    def persistence(self) -> Path | None:
        """Where mosquitto has been told to keep its queue."""
        path = self.folder / "mosquitto.conf"
        return mosquitto.persistence_in(path.read_text()) if path.exists() else None

    def station_file(self, topic: str) -> Path:
        """The configuration of the station for `topic`, which is enrolled if it is new."""
        topics.check_prefix(topic)
        suffix = "" if topic == topics.DEFAULT_PREFIX else f"@{topic.replace('/', '+')}"
        path = self.folder / f"station{suffix}.toml"
        # No node's name has an @ in it.
        username = f"station@{topic.replace('/', '@')}"
        if username not in self.accounts:
            table = self._new_account(username, topic, self.station_host, role="station")
            _write(path, _STATION_HEAD + table, owner=STATION_USER)
        return path

    def enrol(self, names: list[str], topic: str, replace: bool, role: Role = "node") -> list[Path]:
        for name in names:
            topics.check_name(name)
            if name in self.accounts and not replace:
                raise SparsefieldError(
                    f"{name} is already enrolled. --replace gives it a new password,"
                    " and so locks out the node that has the old one"
                )
        self.station_file(topic)
        (self.folder / "nodes").mkdir(exist_ok=True, mode=0o700)
        paths = {name: self._node_file(name) for name in names}
        for name, path in paths.items():
            table = self._new_account(name, topic, self.host, role)
            whole = _NODE_HEAD.format(name=name) + table + _NODE_TAIL
            _write(path, whole if role == "node" else table)
        return list(paths.values())

    def revoke(self, names: list[str]) -> None:
        for name in names:
            if name not in self.accounts:
                raise SparsefieldError(f"{name!r} is not enrolled in {self.folder}")
        for name in set(names):
            del self.accounts[name]
            self._node_file(name).unlink(missing_ok=True)

    def save(self) -> None:
        record = dataclasses.asdict(self) | {"format": FORMAT}
        del record["folder"]
        _write(self.folder / "site.json", json.dumps(record, indent=1))
        _write(self.folder / "passwords", mosquitto.password_file(self.accounts), owner=self.user)
        _write(self.folder / "acl", mosquitto.acl_file(self.accounts), owner=self.user)

    def _node_file(self, name: str) -> Path:
        return self.folder / "nodes" / f"{name}.toml"

    def _new_account(self, username: str, topic: str, host: str, role: Role) -> str:
        """Returns its [broker] table, the only place where the password is kept."""
        password = secrets.token_urlsafe(24)
        self.accounts[username] = Login(topic, mosquitto.hash_password(password), role)
        return _BROKER_TABLE.format(
            host=f"[{host}]" if ":" in host else host,
            port=self.port,
            topic=topic,
            username=username,
            password=password,
            ca=(self.folder / "ca.crt").read_text(),
        )


@contextlib.contextmanager
def edit_site(folder: Path, create: bool = False) -> Iterator[Site]:
    path = folder / "site.json"
    if not create and not path.exists():
        raise SparsefieldError(f"{folder} holds no broker: run sparsefield broker-config first")
    with hold_folder(folder, "sparsefield command"):
        site = _load(path) if path.exists() else Site(folder.resolve())
        yield site
        site.save()


def _load(path: Path) -> Site:
    try:
        record = json.loads(path.read_bytes())
        if record.pop("format") != FORMAT:
            raise ValueError(f"it is not of format {FORMAT}")
        record["accounts"] = {name: Login(**each) for name, each in record["accounts"].items()}
        return Site(path.parent.resolve(), **record)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SparsefieldError(f"{path} cannot be read: {error}") from None


def _check_host(host: str) -> None:
    with contextlib.suppress(ValueError):
        if "%" not in host and ipaddress.ip_address(host):
            return
    if not re.fullmatch(r"[A-Za-z0-9-]{1,63}(\.[A-Za-z0-9-]{1,63})*", host):
        raise SparsefieldError(f"{host!r} is not a host name or an IP address")


def _write(path: Path, text: str, public: bool = False, owner: str | None = None) -> None:
    """Replace the file in one step. Unless `public`, others can at no moment read it."""
    with replacing(path, 0o600) as draft:
        draft.write_bytes(text.encode())
        if public:
            draft.chmod(0o644)
        if owner:
            _give(draft, owner)


def _give(path: Path, user: str) -> None:
    """A service that is started by root reads its files as its own user, if there is one."""
    if os.geteuid() == 0:
        with contextlib.suppress(LookupError):
            shutil.chown(path, user)

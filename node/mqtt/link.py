"""A connection to a broker that keeps itself up. Nodes and stations both use it."""

import dataclasses
import ipaddress
import logging
import socket
import ssl
import sys
import time
import urllib.parse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from node.errors import SparsefieldError
from node.mqtt.acknowledgements import Acknowledgements, hang_up
from node.protocol import topics
from node.support.service import SparingLog
from node.support.toml_settings import check_range

log = logging.getLogger(__name__)
# Of paho's own log, only exceptions in callbacks: `Link` tells of connections in its own words.
_paho_log = logging.getLogger("paho")
_paho_log.addFilter(lambda record: "exception" in str(record.msg))

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_SHORT_OUTAGE_SECONDS = 300


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@dataclasses.dataclass(frozen=True)
class BrokerSettings:
    url: str | None = None
    topic: str = topics.DEFAULT_PREFIX
    username: str | None = None
    password: str | None = dataclasses.field(default=None, repr=False)
    ca_file: Path | None = None
    ca: str | None = dataclasses.field(default=None, repr=False)
    allow_plain_password: bool = False
    keepalive: int = 60

    def __post_init__(self) -> None:
        topics.check_prefix(self.topic)
        check_range("keepalive", self.keepalive, 5, 65535)
        if self.password is not None and self.username is None:
            raise SparsefieldError("password needs a username")
        if self.url is None:
            return
        host, _, tls = self.address()
        if (self.ca or self.ca_file) and not tls:
            raise SparsefieldError("a certificate authority is set, so url must start mqtts://")
        if self.password and not (tls or is_loopback(host) or self.allow_plain_password):
            raise SparsefieldError(
                "the password would cross the network in the clear."
                " Use mqtts://, or set allow_plain_password on a link that is already private"
            )

    def address(self) -> tuple[str, int, bool]:
        """Host, port, and whether TLS is used."""
        if "@" in (self.url or ""):
            raise SparsefieldError("put username and password in the --config file, not in the url")
        try:
            parts = urllib.parse.urlsplit(self.url or "")
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
            host = (parts.hostname or "").encode("idna").decode()
            if host and port and parts.scheme in _PORTS and parts.path in ("", "/"):
                return host, port, parts.scheme == "mqtts"
        except (KeyError, ValueError):
            pass
        raise SparsefieldError(f"url {self.url!r}: write mqtt://HOST:PORT or mqtts://HOST:PORT")

    def tls_context(self) -> ssl.SSLContext:
        """Checks the broker's certificate and its host name."""
        try:
            return ssl.create_default_context(cafile=self.ca_file, cadata=self.ca)
        except (OSError, TypeError) as error:
            raise SparsefieldError(f"{self.ca_file or 'broker.ca'}: {error}") from None


class Link:
    """`on_ready` and `on_message` run on the network thread, so they must return at once."""

    def __init__(
        self,
        settings: BrokerSettings,
        client_id: str,
        subscriptions: list[tuple[str, int]],
        on_ready: Callable[[], None],
        on_message: Callable[[mqtt.MQTTMessage], None],
        durable: bool = False,
    ) -> None:
        """With `durable`, the broker keeps the session, and each QoS 1 message until it
        is given to `acknowledgements`.
        """
        self.settings = settings
        self.ready = False
        self.problem: str | None = None
        self._subscriptions = subscriptions
        self._on_ready, self._on_message = on_ready, on_message
        self._durable, self._answered = durable, False
        self._sparing = SparingLog(log)
        self._down_since = time.monotonic()
        self.client = client = mqtt.Client(
            CallbackAPIVersion.VERSION2, client_id, clean_session=not durable, manual_ack=durable
        )
        self.acknowledgements = Acknowledgements(client)
        if settings.username is not None:
            client.username_pw_set(settings.username, settings.password)
        if settings.address()[2]:
            client.tls_set_context(settings.tls_context())
        # An exception in a callback is logged; it must not end the network thread.
        client.suppress_exceptions = True
        client.enable_logger(_paho_log)
        client.on_socket_open = _send_without_delay
        client.on_connect = self._connected
        client.on_subscribe = self._subscribed
        client.on_connect_fail = self._failed
        client.on_disconnect = self._disconnected
        client.on_message = self._heard

    def start(self) -> None:
        host, port, _ = self.settings.address()
        self.client.reconnect_delay_set(1, 2)
        self.client.connect_async(host, port, self.settings.keepalive)
        self.client.loop_start()

    def is_alive(self) -> bool:
        thread = self.client._thread
        return thread is not None and thread.is_alive()

    def trouble(self) -> str | None:
        return None if self.ready else self.problem or f"not yet connected to {self.settings.url}"

    def close(self) -> None:
        self._down_since = float("inf")
        self.client.disconnect()
        # Not `loop_stop`, which would wait out a connection attempt.
        if thread := self.client._thread:
            thread.join(1)

    def _connected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        self._answered = True
        if reason.is_failure:
            self._report(f"it refused the connection: {reason}")
            return
        self.client.reconnect_delay_set(1, 2)
        self.client.subscribe(self._subscriptions)

    def _subscribed(self, _client: Any, _data: Any, _mid: int, reasons: Any, _more: Any) -> None:
        if any(reason.is_failure for reason in reasons):
            self._report(f"it refused a subscription under {self.settings.topic}/")
            hang_up(self.client)
            return
        if any(
            got.value < qos for got, (_, qos) in zip(reasons, self._subscriptions, strict=False)
        ):
            log.warning("%s grants only QoS 0, so it queues nothing for us", self.settings.url)
        log.info("connected to %s", self.settings.url)
        self.ready, self.problem = True, None
        self._on_ready()

    def _heard(self, _client: Any, _data: Any, message: mqtt.MQTTMessage) -> None:
        if self._durable and message.qos:
            self.acknowledgements.expect(message)
        try:
            self._on_message(message)
        except Exception:
            # Or it would come back for ever, and hold up the acknowledgement of all after it.
            self.acknowledgements.give(message)
            raise

    def _failed(self, _client: Any, _data: Any) -> None:
        # paho calls this while it handles the error, but does not pass it on.
        self._report(f"cannot connect: {sys.exception()}")

    def _disconnected(self, _client: Any, _data: Any, _flags: Any, reason: Any, _more: Any) -> None:
        was_ready, self.ready = self.ready, False
        answered, self._answered = self._answered, False
        self.acknowledgements.forget()
        if was_ready and reason.is_failure:
            self._down_since = time.monotonic()
            self._report("the connection was lost")
        elif not answered and reason.is_failure:
            # paho counts this as no failure to connect, and would try again in silence.
            self._report("it did not answer as a broker does. If it needs TLS, write mqtts://")

    def _report(self, problem: str) -> None:
        self.problem = f"broker {self.settings.url}: {problem}"
        self._sparing.warn(problem[:14], f"{self.problem}; trying again")
        if time.monotonic() - self._down_since > _SHORT_OUTAGE_SECONDS:
            self.client.reconnect_delay_set(30, 30)


def _send_without_delay(_client: Any, _data: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

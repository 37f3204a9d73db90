"""Getting word of alerts out. Each notice waits in the store until its destination has it."""

import dataclasses
import functools
import hashlib
import json
import logging
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from basestation.kinds.pictures.orders import close_ups
from basestation.store import notices
from basestation.store.alerts import Alert
from node.errors import SparsefieldError
from node.mqtt.link import Link
from node.protocol.topics import alerts_topic

if TYPE_CHECKING:
    from apprise import Apprise

log = logging.getLogger(__name__)

Send = Callable[[Connection, str], bool]

_MQTT = "mqtt"
_RETRY_SECONDS = (5, 300)


def add_notices(addresses: Sequence[str], db: Connection, alert: Alert) -> None:
    end = " dismissed" if alert.dismissed else " cleared" if alert.cleared else ""
    log.warning("alert%s: %s", end, alert.message)
    state = "cleared" if alert.cleared else "fired"
    text = json.dumps({"state": state, **dataclasses.asdict(alert)})
    notices.add(db, {_MQTT, *map(_key, addresses)}, text)


def add_photograph_notices(
    addresses: Sequence[str], db: Connection, incident: int, node: str, close_up: int
) -> None:
    """It follows the alert, which does not wait for it."""
    notice = {"id": incident, "message": f"A photograph from {node}.", "close_up": close_up}
    notices.add(db, set(map(_key, addresses)), json.dumps(notice))


class Notices:
    def __init__(self, link: Link, addresses: Sequence[str]) -> None:
        self._senders: dict[str, Send] = {_MQTT: functools.partial(_publish, link)}
        self._names = {_MQTT: "the broker"}
        for place, address in enumerate(addresses, 1):
            key = _key(address)
            self._names[key] = f"address {place} of alerts.notify"
            self._senders[key] = functools.partial(_notify, notifier(address, place))
        self._waits: dict[str, tuple[float, float]] = {}

    def deliver(self, db: Connection) -> None:
        for key, send in self._senders.items():
            due, wait = self._waits.get(key, (0, _RETRY_SECONDS[0]))
            if time.monotonic() < due:
                continue
            for id_, text in notices.waiting_for(db, key):
                if not send(db, text):
                    log.warning("%s did not take an alert; trying again", self._names[key])
                    self._waits[key] = time.monotonic() + wait, min(2 * wait, _RETRY_SECONDS[1])
                    break
                notices.remove(db, id_)
                self._waits.pop(key, None)


def _key(address: str) -> str:
    """An address holds a token, so neither the store nor the log has it."""
    return hashlib.sha256(address.encode()).hexdigest()[:16]


def _publish(link: Link, _: Connection, text: str) -> bool:
    if not link.ready:
        return False
    sent = link.client.publish(alerts_topic(link.settings.topic), text, qos=1)
    if not sent.rc:
        sent.wait_for_publish(10)
    return not sent.rc and sent.is_published()


def notifier(address: str, place: int) -> "Apprise":
    """`place` counts from 1 in `alerts.notify`."""
    import apprise

    # Its warnings quote the address.
    logging.getLogger("apprise").disabled = True
    service = apprise.Apprise()
    if not service.add(address):
        raise SparsefieldError(
            f"address {place} of alerts.notify is not one that Apprise knows,"
            " such as ntfys://HOST/TOPIC, or json://HOST/PATH for a web hook"
        )
    return service


def _notify(service: "Apprise", db: Connection, text: str) -> bool:
    from apprise import NotifyFormat, NotifyType

    alert = json.loads(text)
    if "close_up" in alert:
        return _send_photograph(service, alert, close_ups.file_of(db, alert["close_up"]))
    lead, end, level = "", "", NotifyType.WARNING
    if alert.get("dismissed"):
        lead, end, level = "Dismissed, and perhaps not over: ", " was dismissed", NotifyType.INFO
    elif alert["state"] == "cleared":
        lead, end, level = "Over: ", " has cleared", NotifyType.SUCCESS
    body, title = lead + alert["message"], f"sparsefield alert {alert['id']}{end}"
    return bool(service.notify(body, title, level, body_format=NotifyFormat.TEXT))


def _send_photograph(service: "Apprise", notice: dict[str, Any], avif: bytes | None) -> bool:
    """It is tried once, since a service that refuses files must not hold up later alerts."""
    if avif:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "photograph.jpg")).write_bytes(close_ups.converted(avif, "JPEG"))
            title = f"sparsefield alert {notice['id']}"
            if not service.notify(notice["message"], title, attach=str(file)):
                log.warning("the photograph for alert %d was not taken", notice["id"])
    return True

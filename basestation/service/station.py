"""The running station: its parts, started and stopped in order, and the loop that tends them."""

import contextlib
import dataclasses
import logging
import sqlite3
import threading

from basestation.broker.embedded import EmbeddedBroker
from basestation.config import Config
from basestation.data_folder import open_store
from basestation.ingest.inbox import Inbox
from basestation.ingest.lorawan.intake import LoRaWanIntake
from basestation.ingest.mqtt import MqttIntake
from basestation.ingest.redating import keep_time
from basestation.service.background_jobs import start_background_jobs
from basestation.service.retention import apply_retention
from basestation.store import nodes, queue
from basestation.store.database import connect, store_path
from basestation.store.label_history import take_up_settings
from basestation.support.vitals import Vitals
from basestation.web.app import make_app
from basestation.web.server import WebServer
from basestation.workers.pool import Pool
from node.errors import SparsefieldError
from node.support.service import SparingLog, hold_folder, tell_systemd

log = logging.getLogger(__name__)


def serve(config: Config, stop: threading.Event) -> None:
    with contextlib.ExitStack() as parts:
        station = Station(config, parts)
        tell_systemd("READY=1")
        while not stop.is_set():
            station.tend()
            stop.wait(1)
        tell_systemd("STOPPING=1")
    log.info("stopped")


class Station:
    def __init__(self, config: Config, parts: contextlib.ExitStack) -> None:
        """`parts` closes them in the reverse of the order here."""
        settings, store = config.station, store_path(config.data)
        self._config = config
        self._sparing = SparingLog(log)
        self._vitals = vitals = Vitals()
        parts.enter_context(hold_folder(config.data, "station"))
        self._db = parts.enter_context(open_store(config.data, create=True))
        queue.retry_failed(self._db)
        take_up_settings(self._db, config.site)

        web = WebServer(make_app(store, config, vitals), settings.http)
        parts.callback(web.close)
        self._pool = Pool(config, vitals, settings.workers)
        parts.callback(self._pool.close)

        broker, self._embedded = settings.broker, None
        if broker.url is None:
            self._embedded = EmbeddedBroker(settings.mqtt_port)
            parts.callback(self._embedded.close)
            broker = dataclasses.replace(broker, url=self._embedded.url, ca=None, ca_file=None)
        inbox = Inbox(store, settings.limits, vitals, self._pool.rota.add)
        station_id = nodes.station_id(self._db)
        durable = not self._embedded
        intake = MqttIntake(broker, station_id, inbox, durable, config.takes_from, connect(store))
        own = intake.link
        networks = [
            LoRaWanIntake(each, station_id, inbox, vitals, connect(store), config.takes_from)
            for each in settings.lorawan
        ]
        self._links = [own, *(each.link for each in networks)]
        ways_back = [intake.dispatch.offer_new_orders]
        ways_back += [each.downlinks.offer_new_orders for each in networks]
        inbox.start()
        for link in self._links:
            link.start()
            parts.callback(link.close)
            vitals.watch(link.trouble)
        parts.callback(inbox.close)

        web.start()
        jobs = start_background_jobs(config, own, ways_back, parts)
        self._threads = [inbox, web, *self._pool.threads, *jobs]
        log.info("page at %s, nodes at %s, data in %s", settings.http.url, broker.url, config.data)

    def tend(self) -> None:
        """A station that cannot put itself right exits, so that it can be started afresh."""
        ended = [thread.name for thread in self._threads if not thread.is_alive()]
        if ended or not all(link.is_alive() for link in self._links):
            raise SparsefieldError(f"the {', '.join(ended) or 'network'} thread has ended")
        if not self._vitals.stalled():
            tell_systemd("WATCHDOG=1")
        if self._embedded and not self._embedded.process.is_alive():
            log.error("the embedded broker has ended, and is replaced")
            self._vitals.restarts.labels("broker").inc()
            try:
                self._embedded.start()
            except SparsefieldError as error:
                self._sparing.warn("broker", str(error))
        try:
            keep_time(self._db)
            # For frames whose wait has run out, and those that another process has queued.
            self._pool.rota.add(queue.waiting(self._db))
            self._vitals.deleted.inc(apply_retention(self._db, self._config.station.retention))
        except sqlite3.OperationalError as error:
            self._sparing.warn("store", f"{store_path(self._config.data)}: {error}")

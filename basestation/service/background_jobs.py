"""The station's background jobs: alerts, their notices, new regions and Home Assistant."""

import contextlib
import functools
import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Sequence

from basestation.alerts.notices import Notices, add_notices
from basestation.alerts.watch import Watch
from basestation.config import Config
from basestation.home_assistant.bridge import Bridge
from basestation.kinds.pictures.crop.backlog import measure_backlog
from basestation.service.own_orders import give_own_orders
from basestation.store.database import connect, store_path
from node.mqtt.link import Link
from node.support.service import SparingLog

log = logging.getLogger(__name__)

_PAUSE_SECONDS = 1.0
_BUSY_PAUSE_SECONDS = 0.02
_MOST_OF_A_CORE = 0.1


def start_background_jobs(
    config: Config, link: Link, ways_back: Sequence[Callable[[], None]], parts: contextlib.ExitStack
) -> list[threading.Thread]:
    """Each has a thread and a connection of its own, so that a slow one holds up no other."""

    def store() -> sqlite3.Connection:
        return connect(store_path(config.data), durable=False)

    settings, stop = config.station, threading.Event()
    notices, outbox, regions = Notices(link, settings.alerts.notify), store(), store()
    tell = functools.partial(add_notices, settings.alerts.notify)
    jobs: dict[str, Callable[[], bool | None]] = {
        "alerts": Watch(store(), settings.alerts, tell).look,
        "notices": lambda: notices.deliver(outbox),
        "own orders": functools.partial(give_own_orders, store(), config),
        **{f"orders by link {place}": offer for place, offer in enumerate(ways_back, 1)},
        "regions": lambda: measure_backlog(regions),
    }
    if settings.home_assistant:
        bridge = Bridge(store(), config.site, settings.home_assistant, link.settings)
        parts.callback(bridge.close)
        jobs["Home Assistant"] = bridge.publish
    threads = [
        threading.Thread(target=_repeat, args=(name, job, stop), name=name, daemon=True)
        for name, job in jobs.items()
    ]
    for thread in threads:
        parts.callback(thread.join, 2)
        thread.start()
    parts.callback(stop.set)
    return threads


def _repeat(name: str, job: Callable[[], bool | None], stop: threading.Event) -> None:
    """A job returns True when it has more to do. Its failure must not stop frames coming in."""
    sparing, pause = SparingLog(log), _PAUSE_SECONDS
    while not stop.wait(pause):
        started = time.thread_time()
        try:
            busy = job()
        except Exception as error:
            busy = None
            sparing.warn(name, f"{name}: {error!r}; trying again")
        rest = max(_PAUSE_SECONDS, (time.thread_time() - started) / _MOST_OF_A_CORE)
        pause = _BUSY_PAUSE_SECONDS if busy else rest

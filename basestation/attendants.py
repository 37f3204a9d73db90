"""The station's background jobs."""

import contextlib
import threading

from basestation.config import Config
from basestation.vitals import Vitals
from node.transport.link import Link


def start_attendants(
    config: Config, vitals: Vitals, link: Link, parts: contextlib.ExitStack
) -> list[threading.Thread]:
    return []

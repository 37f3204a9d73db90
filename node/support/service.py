"""What a node and a station share as long-running services."""

import contextlib
import fcntl
import logging
import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from node.errors import SparsefieldError

_SYSLOG_LEVELS = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}


class FolderInUseError(SparsefieldError):
    pass


@contextlib.contextmanager
def hold_folder(folder: Path, holder: str) -> Iterator[None]:
    """Make `folder`, and keep other processes from holding it. The hold ends with the process."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o750)
    with (folder / "lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FolderInUseError(f"{folder} is in use by another {holder}") from None
        yield


def stop_on_signals() -> threading.Event:
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # On a thread, as the handler may have interrupted a call that holds the event's lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def tell_systemd(state: str) -> None:
    """sd_notify(3), such as READY=1 or WATCHDOG=1. Does nothing outside systemd."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as line, contextlib.suppress(OSError):
            line.setblocking(False)
            line.sendto(state.encode(), "\0" + address[1:] if address[0] == "@" else address)


class _JournalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = f"<{_SYSLOG_LEVELS.get(record.levelno, 3)}>"
        return "\n".join(prefix + line for line in super().format(record).splitlines())


def log_as_service() -> None:
    """journald adds the time and reads the priority from a prefix. Elsewhere, print both."""
    if "JOURNAL_STREAM" in os.environ:
        formatter: logging.Formatter = _JournalFormatter()
    else:
        formatter = logging.Formatter("%(asctime)s %(levelname)s: %(message)s", "%Y-%m-%d %X")
    logging.basicConfig()
    for handler in logging.getLogger().handlers:
        handler.setFormatter(formatter)


class SparingLog:
    """Logs each subject at most once a minute, so that a lasting fault cannot flood the log."""

    def __init__(self, log: logging.Logger) -> None:
        self._log = log
        self._quiet_until: dict[str, float] = {}

    def warn(self, subject: str, message: str) -> None:
        now = time.monotonic()
        if now >= self._quiet_until.get(subject, now):
            self._quiet_until[subject] = now + 60
            self._log.warning("%s", message)

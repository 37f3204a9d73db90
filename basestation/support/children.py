"""Child processes that cannot outlive their parent."""

import contextlib
import ctypes
import logging
import multiprocessing
import multiprocessing.connection
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from multiprocessing.process import BaseProcess
from typing import Any

from node.support.service import log_as_service

_PR_SET_PDEATHSIG = 1
_HELD_PORTS = 256 if sys.platform == "linux" else 0
_libc = ctypes.CDLL(None)
_port_holders: list[socket.socket] = []


def start_child(target: Callable[..., None], *arguments: Any) -> BaseProcess:
    """Run a function in a new interpreter. It dies with the calling thread."""
    # Workers run side by side, so each keeps its linear algebra to one core.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    spawn = multiprocessing.get_context("spawn")
    process = spawn.Process(target=_run_child, args=(target, arguments), daemon=True)
    process.start()
    return process


def end_child(process: BaseProcess) -> None:
    process.kill()
    process.join()


def start_program(line: Sequence[object], **options: Any) -> subprocess.Popen[bytes]:
    """Run a program. On Linux it dies with the calling thread."""
    return subprocess.Popen(list(map(str, line)), preexec_fn=_die_with_parent, **options)


def own_program(package: str, *arguments: object) -> list[object]:
    """The command line of `sparsefield` (package basestation) or `sparsefield-node` (node)."""
    code = f"import sys, {package}.cli; sys.exit({package}.cli.main())"
    return [sys.executable, "-P", "-c", code, *arguments]


def free_ports(count: int) -> list[int]:
    """Ports of the loopback address for servers that this process is going to start.

    Linux gives a port that is bound to nobody who asks for just any, yet lets a server name it
    while nothing listens there. So each stays bound, and survives its server's restarts too.
    """
    holders = [socket.socket() for _ in range(count)]
    for holder in holders:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
    ports = [holder.getsockname()[1] for holder in holders]
    _port_holders.extend(holders)
    while len(_port_holders) > _HELD_PORTS:
        _port_holders.pop(0).close()
    return ports


def allow_many_files() -> None:
    """Each node takes a file descriptor, and the usual soft limit is 1,024."""
    with contextlib.suppress(ValueError, OSError):
        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def _die_with_parent() -> None:
    if sys.platform == "linux":
        _libc.prctl(_PR_SET_PDEATHSIG, int(signal.SIGKILL))


def _run_child(target: Callable[..., None], arguments: tuple[Any, ...]) -> None:
    _die_with_parent()
    # For other systems, and for a parent that died before the line above.
    threading.Thread(target=_exit_after_parent, daemon=True).start()
    # Ctrl-C reaches the whole group, and the parent ends its children in its own order.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_as_service()
    logging.getLogger("basestation").setLevel(logging.INFO)
    target(*arguments)


def _exit_after_parent() -> None:
    if parent := multiprocessing.parent_process():
        multiprocessing.connection.wait([parent.sentinel])
        os._exit(1)

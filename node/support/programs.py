"""Running a user's program, which may hang or leave children behind."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from typing import IO, NamedTuple

_POLL_SECONDS = 0.05


class Ending(NamedTuple):
    fault: str | None
    """What went wrong, as words to follow the program's name."""
    killed: bool = False


def run_program(
    line: list[str],
    timeout: float,
    objection: Callable[[], str | None] = lambda: None,
    stdout: IO[bytes] | None = None,
    stderr: IO[bytes] | None = None,
    spare_children: bool = False,
) -> Ending:
    """Wait for it to end, until `timeout` or an `objection`; then kill all that it started.

    With `spare_children`, those of a program that ends by itself live on. Raises `OSError` if it
    cannot be started.
    """
    process = subprocess.Popen(
        line, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True
    )
    deadline = time.monotonic() + timeout
    try:
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                status = process.wait(_POLL_SECONDS)
                return Ending(f"ended with status {status}" if status else None)
            if time.monotonic() > deadline:
                return Ending(f"did not finish in {timeout:g} s", killed=True)
            if reason := objection():
                return Ending(reason, killed=True)
    finally:
        if process.returncode is None or not spare_children:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        process.wait()

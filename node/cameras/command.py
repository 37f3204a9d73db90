"""A picture from a program that writes one."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from node.errors import SparsefieldError
from node.pictures import MAX_FILE_BYTES, read_file

OUTPUT = "{output}"
_POLL_SECONDS = 0.05
_LOG_TAIL_BYTES = 4096
_ADDRESS = re.compile(r"(\w+://)\S+")


def run_capture(words: list[str], timeout: float, stop: threading.Event) -> tuple[bytes, str]:
    """What the program wrote to `OUTPUT`, or else to standard output; and what else it printed."""
    name = Path(words[0]).name
    # A new folder each time, so that an old picture cannot pass for a new one.
    with tempfile.TemporaryDirectory(prefix="sparsefield-") as scratch:
        picture, printed = Path(scratch, "picture.jpg"), Path(scratch, "printed")
        line = [word.replace(OUTPUT, str(picture)) for word in words]
        with printed.open("ab") as log, (picture if line == words else printed).open("ab") as out:
            try:
                process = subprocess.Popen(
                    line, stdin=subprocess.DEVNULL, stdout=out, stderr=log, start_new_session=True
                )
            except OSError as error:
                raise SparsefieldError(f"cannot run {name}: {error.strerror}") from None
        try:
            fault = _await(process, [picture, printed], timeout, stop)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if not (fault or _size(picture)):
            hint = f" to standard output, and its command has no {OUTPUT}" if line == words else ""
            fault = f"wrote no picture{hint}"
        said = _tail(printed)
        if fault:
            # Programs repeat the address that they were given, password and all.
            last = _ADDRESS.sub(r"\1...", said.strip().rpartition("\n")[2])[-200:]
            raise SparsefieldError(f"{name} {fault}" + (f": {last}" if last else ""))
        return read_file(picture), said


def _await(
    process: subprocess.Popen[bytes], files: list[Path], timeout: float, stop: threading.Event
) -> str | None:
    deadline = time.monotonic() + timeout
    while (status := process.poll()) is None:
        if sum(map(_size, files)) > MAX_FILE_BYTES:
            return f"wrote more than the limit of {MAX_FILE_BYTES // 10**6} MB"
        if time.monotonic() > deadline:
            return f"did not finish in {timeout:g} s"
        if stop.wait(_POLL_SECONDS):
            return "was stopped"
    return f"ended with status {status}" if status else None


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except FileNotFoundError:
        return 0


def _tail(path: Path) -> str:
    """Whole lines only: half an address would not be known for one."""
    with path.open("rb") as file:
        cut = file.seek(max(0, _size(path) - _LOG_TAIL_BYTES))
        text = file.read(_LOG_TAIL_BYTES).decode(errors="replace")
    return text.partition("\n")[2] if cut else text

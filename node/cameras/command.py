"""A picture from a program that writes one."""

import re
import tempfile
import threading
from pathlib import Path

from node.errors import SparsefieldError
from node.pictures import MAX_FILE_BYTES, read_file
from node.support.programs import run_program

OUTPUT = "{output}"
_LOG_TAIL_BYTES = 4096
_ADDRESS = re.compile(r"(\w+://)\S+")


def run_capture(words: list[str], timeout: float, stop: threading.Event) -> tuple[bytes, str]:
    """What the program wrote to `OUTPUT`, or else to standard output; and what else it printed."""
    name = Path(words[0]).name
    # A new folder each time, so that an old picture cannot pass for a new one.
    with tempfile.TemporaryDirectory(prefix="sparsefield-") as scratch:
        picture, printed = Path(scratch, "picture.jpg"), Path(scratch, "printed")
        line = [word.replace(OUTPUT, str(picture)) for word in words]

        def objection() -> str | None:
            if _size(picture) + _size(printed) > MAX_FILE_BYTES:
                return f"wrote more than the limit of {MAX_FILE_BYTES // 10**6} MB"
            return "was stopped" if stop.is_set() else None

        with printed.open("ab") as log, (picture if line == words else printed).open("ab") as out:
            try:
                fault = run_program(line, timeout, objection, out, log).fault
            except OSError as error:
                raise SparsefieldError(f"cannot run {name}: {error.strerror}") from None
        if not (fault or _size(picture)):
            hint = f" to standard output, and its command has no {OUTPUT}" if line == words else ""
            fault = f"wrote no picture{hint}"
        said = _tail(printed)
        if fault:
            # Programs repeat the address that they were given, password and all.
            last = _ADDRESS.sub(r"\1...", said.strip().rpartition("\n")[2])[-200:]
            raise SparsefieldError(f"{name} {fault}" + (f": {last}" if last else ""))
        return read_file(picture), said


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

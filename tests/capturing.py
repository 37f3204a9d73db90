"""A node's camera and spool, with no link."""

import argparse
import contextlib
import dataclasses
import threading
from pathlib import Path

from node.capturing import Capturing
from node.commands import run
from node.config import load_config
from node.protocol.envelope import Envelope
from node.transport.spool import Spool
from tests.processes import wait_for


@dataclasses.dataclass
class Captured:
    frames: list[Envelope]
    failures: int
    last_failure: str | None
    error: Exception | None


def configure(state: Path, *options, camera="", name="cam"):
    """`camera` is the text of the [camera] table."""
    file = state.with_suffix(".toml")
    file.write_text(f'[broker]\nurl = "mqtt://127.0.0.1:1"\n[camera]\n{camera}')
    file.chmod(0o600)
    parser = argparse.ArgumentParser()
    run.add_parser(parser.add_subparsers())
    line = ["run", "--config", file, "--id", name, "--state", state, *options]
    return load_config(parser.parse_args(map(str, line)))


def capture(state: Path, *options, until=None, **settings) -> Captured:
    """As with --once, or else until `until(spool)` holds. Returns all that the spool has."""
    config, stop = configure(state, *options, **settings), threading.Event()
    state.mkdir(exist_ok=True)
    with contextlib.closing(Spool(state, 10**8)) as spool:
        capturing = Capturing(config, spool, until is None, stop, threading.Event())
        capturing.start()
        try:
            if until:
                wait_for(lambda: capturing.finished or until(spool), "the camera", 60)
                stop.set()
            capturing.join(60)
        finally:
            stop.set()
        assert capturing.finished
        frames = [spool.envelope(sequence, False) for sequence in spool.oldest(10**6)]
        return Captured(frames, spool.counters().failures, capturing.last_failure, capturing.error)

"""Frames on disk until the station confirms them, thinned out when there are too many."""

import contextlib
import dataclasses
import logging
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from node.errors import PacketError, SparsefieldError
from node.protocol.envelope import (
    MAX_MESSAGE_BYTES,
    OVERHEAD_BYTES,
    Envelope,
    join_packets,
    split_packets,
)
from node.support.clock import Moment
from node.support.service import SparingLog
from node.transport.spool_file import SpoolFile

log = logging.getLogger(__name__)

MIN_BYTES = 50_000
_DISK_RESERVE_BYTES = 2_000_000


class Spool(SpoolFile):
    def __init__(self, folder: Path, max_bytes: int) -> None:
        super().__init__(folder)
        self._max_bytes = max_bytes
        self._sparing = SparingLog(log)

    def add(
        self,
        kind: int,
        packets: list[bytes],
        moment: Moment,
        notes: Mapping[str, bytes],
        fingerprint: bytes | None = None,
        picture: bytes | None = None,
    ) -> None:
        """Keep a frame and all that goes with it, or none of it.

        From `picture` the frame can be measured again when it is sent.
        """
        body = join_packets(packets)
        if len(body) + OVERHEAD_BYTES > MAX_MESSAGE_BYTES:
            raise SparsefieldError(f"a frame of {len(body)} bytes is past the limit of 1 MiB")
        with self._guard(), self._db:
            sequence = self.counters().sequence
            self._db.execute(
                "INSERT INTO frames VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (sequence, _rank(sequence), kind, *dataclasses.astuple(moment), body, fingerprint),
            )
            if picture:
                row = (sequence, _rank(sequence), picture)
                self._db.execute("INSERT INTO pictures VALUES (?, ?, ?)", row)
            self._db.execute("UPDATE counters SET sequence = sequence + 1")
            for key, value in notes.items():
                self._write_note(key, value)

    def thin(self) -> None:
        """Drop frames until the spool is within its size.

        Every second frame goes, oldest first, then every second of the rest, and so on. The
        newest quarter is spared. Before any frame goes, the pictures do, in the same order.
        """
        with self._guard(), self._db:
            limit = self._limit()
            while self.used_bytes() > limit and self._thin_pictures():
                pass
            if self.used_bytes() <= limit or len(self) < 2:
                return
            spared = self._number(
                "SELECT sequence FROM frames ORDER BY sequence DESC LIMIT 1 OFFSET ?",
                len(self) // 4,
            )
            dropped = 0
            while self.used_bytes() > limit and self._drop_one(spared):
                dropped += 1
            self._db.execute("UPDATE counters SET thinned = thinned + ?", (dropped,))
            total = self.counters().thinned
        self._sparing.warn("thin", f"the spool is full: {total} old frames thinned out so far")

    def remove(self, sequences: Iterable[int]) -> None:
        with self._guard(), self._db:
            self._db.executemany("DELETE FROM frames WHERE sequence = ?", zip(sequences))

    def oldest(self, count: int) -> list[int]:
        with self._guard():
            rows = self._db.execute("SELECT sequence FROM frames ORDER BY 1 LIMIT ?", (count,))
            return [sequence for (sequence,) in rows]

    def newest(self) -> int | None:
        with self._guard():
            return self._db.execute("SELECT max(sequence) FROM frames").fetchone()[0]

    def envelope(self, sequence: int, confirm: bool) -> Envelope | None:
        """The frame as it is to be sent now, unless it has been thinned out."""
        with self._guard():
            row = self._db.execute(
                "SELECT kind, clock, synced, boot, uptime, packets, fingerprint,"
                " (SELECT ?1 - max(sequence) FROM frames WHERE sequence < ?1)"
                " FROM frames WHERE sequence = ?1",
                (sequence,),
            ).fetchone()
        if row is None:
            return None
        kind, *when, body, fingerprint, back = row
        if not (packets := _whole_packets(body)):
            self.remove([sequence])
            self.report_damage(f"frame {sequence} lost: spool.db was damaged", 1)
            return None
        moment = Moment(*when)
        times = (moment.clock, moment.age(), bool(moment.synced))
        back = back if confirm and back else 0
        return Envelope(
            kind,
            self.epoch,
            sequence,
            packets,
            *times,
            confirm,
            back,
            fingerprint=fingerprint,
            guessed=moment.guessed,
        )

    def picture(self, sequence: int) -> bytes | None:
        with self._guard():
            query = "SELECT picture FROM pictures WHERE sequence = ?"
            row = self._db.execute(query, (sequence,)).fetchone()
        return row[0] if row else None

    def drop_picture(self, sequence: int) -> None:
        with self._guard(), self._db:
            self._db.execute("DELETE FROM pictures WHERE sequence = ?", (sequence,))

    def first_with_picture(self) -> int | None:
        with self._guard():
            return self._db.execute("SELECT min(sequence) FROM pictures").fetchone()[0]

    def is_full(self) -> bool:
        return self.used_bytes() >= self._limit() and self.newest() is not None

    def _limit(self) -> int:
        """The size asked for, or what a disk that is filling up leaves."""
        held = self._number("PRAGMA page_count") * self._number("PRAGMA page_size")
        room = max(0, shutil.disk_usage(self.path).free - _DISK_RESERVE_BYTES)
        return min(self._max_bytes, max(MIN_BYTES, int(0.95 * held) + room))

    def _thin_pictures(self) -> int:
        return self._db.execute(
            "DELETE FROM pictures WHERE sequence ="
            " (SELECT sequence FROM pictures ORDER BY rank, sequence LIMIT 1)"
        ).rowcount

    def _drop_one(self, spared: int) -> int:
        return self._db.execute(
            "DELETE FROM frames WHERE sequence = (SELECT sequence FROM frames INDEXED BY"
            " frames_by_rank WHERE sequence < ? ORDER BY rank, sequence LIMIT 1)",
            (spared,),
        ).rowcount


def _whole_packets(body: bytes) -> list[bytes] | None:
    """SQLite cannot tell if the last page of a long row is blank."""
    with contextlib.suppress(PacketError):
        if all(packets := split_packets(body)):
            return packets
    return None


def _rank(sequence: int) -> int:
    """How many halvings a frame outlasts: the trailing zero bits of its number."""
    return (sequence & -sequence).bit_length() - 1 if sequence else 64

"""Filing a checked frame under its stream and sequence number."""

from sqlite3 import Connection

from basestation.ingest.arrivals import Arrival
from basestation.ingest.timing import Earlier, capture_time
from basestation.kinds import KINDS
from basestation.kinds.base import Kind, Place
from basestation.store import traffic
from basestation.store.schema import QUEUED
from node.protocol.envelope import Envelope, join_packets, split_packets
from node.protocol.radio_tags import EPOCHS

_LONGEST_GAP = 1_000_000


class Filing:
    def __init__(self, db: Connection, partial_seconds: float) -> None:
        self._db, self._partial_seconds = db, partial_seconds

    def store(
        self, node_id: int, arrival: Arrival, envelope: Envelope, places: dict[bytes, Place]
    ) -> str:
        """Returns what became of it: stored, merged or duplicate."""
        streams = self._db.execute(
            "SELECT s.id AS stream_id, f.id, f.kind, p.packets FROM streams s"
            " LEFT JOIN frames f ON f.stream_id = s.id AND sequence = ?"
            " LEFT JOIN payloads p ON frame_id = f.id"
            " WHERE s.node_id = ? AND epoch = ? ORDER BY s.id DESC LIMIT 4",
            (envelope.sequence, node_id, envelope.epoch),
        ).fetchall()
        if not streams and self._learn_epoch(node_id, envelope.epoch):
            return self.store(node_id, arrival, envelope, places)
        for row in streams:
            if row["kind"] == envelope.kind:
                held = split_packets(row["packets"])
                if places.keys() <= set(held):
                    self._stop_awaiting(row["stream_id"], envelope)
                    return "duplicate"
                if merged := _merged(KINDS[envelope.kind], held, places):
                    self._extend(node_id, row["id"], arrival, held, merged)
                    return "merged"
        # Another frame under a number already used: the node's state was restored from a copy.
        fresh = not streams or streams[0]["id"] is not None
        stream_id = self._new_stream(node_id, envelope) if fresh else streams[0]["stream_id"]
        self._insert(node_id, stream_id, arrival, envelope, places)
        self._stop_awaiting(stream_id, envelope)
        return "stored"

    def _learn_epoch(self, node_id: int, epoch: int) -> bool:
        """A radio tells only an epoch's low bits. The node's card, or MQTT, brings the rest."""
        query = "UPDATE streams SET epoch = ? WHERE node_id = ? AND epoch = ?"
        return self._db.execute(query, (epoch, node_id, epoch % EPOCHS)).rowcount > 0

    def _new_stream(self, node_id: int, envelope: Envelope) -> int | None:
        self._db.execute(
            "UPDATE frames SET awaits = NULL WHERE awaits IS NOT NULL"
            " AND stream_id = (SELECT id FROM streams WHERE node_id = ? ORDER BY number DESC)",
            (node_id,),
        )
        return self._db.execute(
            "INSERT INTO streams SELECT NULL, ?1, ifnull(max(number), 0) + 1, ?2"
            " FROM streams WHERE node_id = ?1",
            (node_id, envelope.epoch),
        ).lastrowid

    def _insert(
        self,
        node_id: int,
        stream_id: int | None,
        arrival: Arrival,
        envelope: Envelope,
        places: dict[bytes, Place],
    ) -> None:
        before = self._db.execute(
            "SELECT sequence, captured, clock FROM frames WHERE stream_id = ? AND sequence < ?"
            " ORDER BY sequence DESC LIMIT 1",
            (stream_id, envelope.sequence),
        ).fetchone()
        earlier = Earlier(before["captured"], before["clock"]) if before else None
        captured, timing = capture_time(envelope, arrival.received, earlier)
        awaits = envelope.sequence - envelope.back if envelope.back else None
        query = "SELECT 1 FROM frames WHERE stream_id = ? AND sequence = ?"
        if awaits is not None and self._db.execute(query, (stream_id, awaits)).fetchone():
            awaits = None
        count = next(iter(places.values())).count
        row = {
            "node_id": node_id,
            "stream_id": stream_id,
            "sequence": envelope.sequence,
            "kind": envelope.kind,
            "captured": captured,
            "timing": timing,
            "clock": envelope.clock,
            "received": arrival.received,
            "bytes": sum(map(len, places)),
            "packets": len({place.index for place in places.values()}),
            "expected": count,
            "awaits": awaits,
            "due": self._due(arrival),
        }
        self.count_traffic(
            node_id, arrival, list(places), count * self._advance(stream_id, envelope)
        )
        frame_id = self._db.execute(
            f"INSERT INTO frames ({', '.join(row)}) VALUES (:{', :'.join(row)})", row
        ).lastrowid
        self._db.execute("INSERT INTO payloads VALUES (?, ?)", (frame_id, join_packets(places)))
        self._db.execute(
            "INSERT OR IGNORE INTO memories (node_id, kind) VALUES (?, ?)", (node_id, envelope.kind)
        )
        self._db.execute(
            "UPDATE nodes SET frames = frames + 1, bytes = bytes + ? WHERE id = ?",
            (row["bytes"], node_id),
        )

    def _extend(
        self, node_id: int, frame_id: int, arrival: Arrival, held: list[bytes], merged: list[bytes]
    ) -> None:
        added = sum(map(len, merged)) - sum(map(len, held))
        self._db.execute(
            "UPDATE payloads SET packets = ? WHERE frame_id = ?", (join_packets(merged), frame_id)
        )
        self._db.execute(
            f"UPDATE frames SET packets = ?, bytes = bytes + ?, due = ?, state = {QUEUED},"
            " previewed = 0, attempts = 0 WHERE id = ?",
            (len(merged), added, self._due(arrival), frame_id),
        )
        self._db.execute("UPDATE nodes SET bytes = bytes + ? WHERE id = ?", (added, node_id))
        self.count_traffic(node_id, arrival, merged[len(held) :], expected=0)

    def _advance(self, stream_id: int | None, envelope: Envelope) -> int:
        """How many frames the node has made since the newest that is stored."""
        query = "SELECT max(sequence) FROM frames WHERE stream_id = ?"
        (newest,) = self._db.execute(query, (stream_id,)).fetchone()
        return 1 if newest is None else min(max(0, envelope.sequence - newest), _LONGEST_GAP)

    def count_traffic(
        self, node_id: int, arrival: Arrival, packets: list[bytes], expected: int
    ) -> None:
        if arrival.over_link:
            # What the node is to send again is only late, not lost.
            if arrival.lost is not None or not arrival.is_one_way:
                expected = len(packets) + (arrival.lost or 0)
            traffic.add(self._db, node_id, arrival.received, packets, expected, arrival.airtime)

    def _stop_awaiting(self, stream_id: int | None, envelope: Envelope) -> None:
        """The node holds no frame between this one and the one that it points back to."""
        after = envelope.sequence - envelope.back if envelope.back else -1
        self._db.execute(
            "UPDATE frames SET awaits = NULL WHERE stream_id = ? AND awaits > ? AND awaits <= ?",
            (stream_id, after, envelope.sequence),
        )

    def _due(self, arrival: Arrival) -> float:
        return arrival.received + (arrival.wait_seconds or self._partial_seconds)


def same_frame(one: Place, other: Place) -> bool:
    return (one.count, one.label) == (other.count, other.label)


def _merged(kind: Kind, held: list[bytes], new: dict[bytes, Place]) -> list[bytes] | None:
    """The two sets of packets together, if they can be of one frame."""
    places = {packet: kind.check(packet) for packet in held} | new
    first = places[held[0]]
    distinct = len({place.index for place in places.values()}) == len(places)
    fits = distinct and all(same_frame(place, first) for place in places.values())
    return list(places) if fits else None

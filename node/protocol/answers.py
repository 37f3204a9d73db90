"""What a station says to a node over MQTT. The first byte tells them apart."""

import enum
import struct
from collections.abc import Iterable
from typing import NamedTuple

from node.errors import PacketError
from node.protocol.envelope import Receipt
from node.protocol.orders import Instruction

PROTOCOL = 2
"""A node whose heartbeat gives this or more understands every answer here."""

_RECEIPT = struct.Struct(">qqH")
_CONFIRMATION, _GREETING, _LACKING, _INSTRUCTION = 1, 2, 3, 4


class Takes(enum.IntFlag):
    """What a station takes, beyond what the first release did."""

    EXTENDED_ENVELOPES = 1
    CHANGE_FRAMES = 2
    REPLIES = 4


class Confirmation(NamedTuple):
    receipts: list[Receipt]

    def to_bytes(self) -> bytes:
        return _with_receipts(_CONFIRMATION, self.receipts)


class Lacking(NamedTuple):
    """These change frames were not stored, as the station lacks what they refer to."""

    receipts: list[Receipt]

    def to_bytes(self) -> bytes:
        return _with_receipts(_LACKING, self.receipts)


class Greeting(NamedTuple):
    """The answer to a heartbeat."""

    takes: Takes

    def to_bytes(self) -> bytes:
        return bytes([_GREETING, self.takes])


Answer = Confirmation | Lacking | Greeting


def write_instruction(instruction: Instruction) -> bytes:
    return bytes([_INSTRUCTION]) + instruction.to_bytes()


def read_answer(data: bytes) -> Answer | Instruction:
    kind, body = int.from_bytes(data[:1]), data[1:]
    if kind == _INSTRUCTION:
        return Instruction.from_bytes(body)
    if kind == _GREETING and body:
        return Greeting(Takes(body[0]))
    if kind not in (_CONFIRMATION, _LACKING) or len(body) % _RECEIPT.size:
        raise PacketError("it is not an answer that this version knows")
    receipts = [Receipt(*values) for values in _RECEIPT.iter_unpack(body)]
    return Confirmation(receipts) if kind == _CONFIRMATION else Lacking(receipts)


def _with_receipts(kind: int, receipts: Iterable[Receipt]) -> bytes:
    return bytes([kind]) + b"".join(_RECEIPT.pack(*receipt) for receipt in receipts)

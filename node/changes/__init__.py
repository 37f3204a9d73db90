"""Change frames: y = Φ·select·wavelet(x − prediction), as docs/protocol-changes.md defines them.

The prediction comes from frames that the station has confirmed. Arrays and bytes go in and out.
"""

from node.changes.codec import decode, encode
from node.changes.framing import Part, Summary, is_change_packet, named_by, parse, summarise
from node.changes.pool import REACH, Pool, is_still_needed, may_be_named, worth_keeping
from node.changes.rebuilding import Decoded
from node.changes.reference import Reference, WrongReferenceError

__all__ = [
    "REACH",
    "Decoded",
    "Part",
    "Pool",
    "Reference",
    "Summary",
    "WrongReferenceError",
    "decode",
    "encode",
    "is_change_packet",
    "is_still_needed",
    "may_be_named",
    "named_by",
    "parse",
    "summarise",
    "worth_keeping",
]

"""MQTT 5 clients on amqtt, which knows only 3.1.1. Home Assistant speaks nothing else.

Each packet is rewritten on its way in or out. Section numbers are those of the OASIS standard.
Subscription identifiers are kept. Other properties and subscription options are dropped, and
the client is told that its session ends with its connection.
"""

import asyncio
import io
import secrets

from amqtt.adapters import StreamReaderAdapter, StreamWriterAdapter
from paho.mqtt.client import topic_matches_sub
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import MalformedPacket, MQTTException, Properties, VariableByteIntegers

_VERSION_5, _VERSION_311 = b"\0\4MQTT\5", b"\0\4MQTT\4"
_CLEAN, _WILL = 0x02, 0x04
_QOS_IN_HEADER, _QOS_IN_OPTIONS = 0x06, 0x03
_LEAVE_WITH_WILL = b"\4"
_ACKNOWLEDGEMENTS = range(PacketTypes.PUBACK, PacketTypes.PUBCOMP + 1)
# 3.1.1's return codes of a CONNACK, as reason codes (3.2.2.2).
_REASONS = (0x00, 0x84, 0x85, 0x88, 0x86, 0x87)


def adapt(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> tuple[StreamReaderAdapter, StreamWriterAdapter]:
    """A connection of either version, as amqtt wants it."""
    translator = _Translator()
    return _Reader(reader, translator), _Writer(writer, translator)


class _Fields(io.BytesIO):
    """A packet's body, read from the front."""

    def take(self, count: int) -> bytes:
        if len(data := self.read(count)) < count:
            raise MalformedPacket("it ends too soon")
        return data

    def string(self) -> bytes:
        """With its length."""
        length = self.take(2)
        return length + self.take(int.from_bytes(length))

    def number(self) -> int:
        data = self.take(1)
        while data[-1] & 0x80 and len(data) < 4:
            data += self.take(1)
        return VariableByteIntegers.decode(data)[0]

    def properties(self) -> bytes:
        """With their length."""
        length = self.number()
        return VariableByteIntegers.encode(length) + self.take(length)

    def has_more(self) -> bool:
        return self.tell() < len(self.getbuffer())


class _Translator:
    def __init__(self) -> None:
        self.is_needed: bool | None = None
        """None until the first packet has told."""
        self._assigned_name: str | None = None
        self._identifiers: dict[str, int] = {}
        self._unsubscribing: dict[bytes, int] = {}

    def inward(self, header: int, body: bytes) -> bytes:
        kind, fields = header >> 4, _Fields(body)
        if self.is_needed is None:
            self.is_needed = kind == PacketTypes.CONNECT and body.startswith(_VERSION_5)
            body = self._connect(fields) if self.is_needed else body
        elif kind == PacketTypes.PUBLISH:
            body = fields.string() + fields.take(2 if header & _QOS_IN_HEADER else 0)
            fields.properties()
            body += fields.read()
        elif kind == PacketTypes.SUBSCRIBE:
            body = self._subscribe(fields)
        elif kind == PacketTypes.UNSUBSCRIBE:
            body = self._unsubscribe(fields)
        elif kind in _ACKNOWLEDGEMENTS:
            body = fields.take(2)
        elif kind == PacketTypes.DISCONNECT:
            if body.startswith(_LEAVE_WITH_WILL):
                raise ConnectionResetError
            body = b""
        return _packet(header, body)

    def outward(self, packet: bytes) -> bytes:
        header, fields = packet[0], _Fields(packet[1:])
        kind = header >> 4
        fields.number()
        if kind == PacketTypes.CONNACK:
            properties = Properties(kind)
            properties.SessionExpiryInterval = properties.SharedSubscriptionAvailable = 0
            if self._assigned_name:
                properties.AssignedClientIdentifier = self._assigned_name
            body = bytes([0, _REASONS[fields.take(2)[1]]]) + properties.pack()
        elif kind == PacketTypes.PUBLISH:
            topic, properties = fields.string(), Properties(kind)
            for wanted, identifier in self._identifiers.items():
                if topic_matches_sub(wanted, _text(topic)):
                    properties.SubscriptionIdentifier = identifier  # Each is added to a list.
            number = fields.take(2 if header & _QOS_IN_HEADER else 0)
            body = topic + number + properties.pack() + fields.read()
        elif kind == PacketTypes.SUBACK:
            body = fields.take(2) + b"\0" + fields.read()
        elif kind == PacketTypes.UNSUBACK:
            number = fields.take(2)
            body = number + b"\0" + bytes(self._unsubscribing.pop(number, 0))
        else:
            return packet
        return _packet(header, body)

    def _connect(self, fields: _Fields) -> bytes:
        fields.take(len(_VERSION_5))
        flags, keepalive = fields.take(1)[0], fields.take(2)
        fields.properties()
        name = fields.string()
        if not _text(name):
            self._assigned_name = secrets.token_hex(11)
            name = len(self._assigned_name).to_bytes(2) + self._assigned_name.encode()
        if flags & _WILL:
            fields.properties()
        return _VERSION_311 + bytes([flags | _CLEAN]) + keepalive + name + fields.read()

    def _subscribe(self, fields: _Fields) -> bytes:
        body = fields.take(2)
        properties, _ = Properties(PacketTypes.SUBSCRIBE).unpack(fields.properties())
        while fields.has_more():
            wanted = fields.string()
            body += wanted + bytes([fields.take(1)[0] & _QOS_IN_OPTIONS])
            self._identifiers.pop(_text(wanted), None)
            for identifier in getattr(properties, "SubscriptionIdentifier", ()):
                self._identifiers[_text(wanted)] = identifier
        return body

    def _unsubscribe(self, fields: _Fields) -> bytes:
        number, filters = fields.take(2), []
        fields.properties()
        while fields.has_more():
            filters.append(fields.string())
            self._identifiers.pop(_text(filters[-1]), None)
        self._unsubscribing[number] = len(filters)
        return number + b"".join(filters)


class _Reader(StreamReaderAdapter):
    def __init__(self, reader: asyncio.StreamReader, translator: _Translator) -> None:
        super().__init__(reader)
        self._translator = translator
        self._translated = bytearray()

    async def read(self, n: int = -1) -> bytes:
        if self._translator.is_needed is False and not self._translated:
            return await super().read(n)
        if n and not self._translated:
            self._translated += await self._next_packet()
        data = bytes(self._translated[:n])
        del self._translated[:n]
        return data

    async def _next_packet(self) -> bytes:
        head = await super().read(2)
        while head[-1] & 0x80 and len(head) < 5:
            head += await super().read(1)
        try:
            body = await super().read(_Fields(head[1:]).number())
            return self._translator.inward(head[0], body)
        except (MQTTException, LookupError, ValueError) as error:
            # amqtt then ends the connection, as the standard asks for a malformed packet.
            raise ConnectionResetError from error


class _Writer(StreamWriterAdapter):
    def __init__(self, writer: asyncio.StreamWriter, translator: _Translator) -> None:
        super().__init__(writer)
        self._translator = translator

    def write(self, data: bytes) -> None:
        """amqtt writes one whole packet at a time."""
        super().write(self._translator.outward(data) if self._translator.is_needed else data)


def _packet(header: int, body: bytes) -> bytes:
    return bytes([header]) + VariableByteIntegers.encode(len(body)) + body


def _text(string: bytes) -> str:
    return string[2:].decode()

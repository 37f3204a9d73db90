"""A RAK3172 modem on a serial port, by the AT commands of its RUI3 firmware."""

import contextlib
import re
import termios
import threading
import time
from collections.abc import Iterator

import serial

from node.radio.base import NotSentError, RadioError, TooLongError
from node.radio.settings import RadioSettings

_BANDS = {"IN865": 3, "EU868": 4, "US915": 5, "AU915": 6, "AS923": 8}
_WITH_SUB_BANDS = ("US915", "AU915")
_REPLY_SECONDS = 5
_EVENT_SECONDS = 30  # the uplink, and both receive windows at their latest
_LONGEST_LINE = 4096
_STATUS = re.compile(r"OK|AT_[A-Z_]+")
_DOWNLINK = re.compile(r"\+EVT:RX_\w:-?\d+:-?\d+:UNICAST:(\d+):((?:[0-9a-fA-F]{2})+)")


class Rak3172:
    """No line to or from the modem is put into a message, since it may hold the key."""

    listens = True

    def __init__(self, settings: RadioSettings, stop: threading.Event) -> None:
        self._settings, self._stop = settings, stop
        self._name = f"modem {settings.modem}"
        self._port: serial.Serial | None = None
        self._heard = b""
        self._must_join = False
        self._received: list[tuple[int, bytes]] = []
        self._stored_rate: int | None = None

    def rate(self) -> int | None:
        if self._port is None:
            self._open()
        if self._must_join or self._get("NJS") != "1":
            return None
        band, present = self._settings.band, self._rate()
        rates = band.without_dwell or band.rates
        # With ADR off the setting rules. With it on, only a rate of unknown airtime is overruled.
        wanted = self._settings.data_rate
        wanted = min(max(present, min(rates)), max(rates)) if wanted is None else wanted
        return wanted if wanted == present or self._try_rate(wanted) else present

    def is_dwell_lifted(self) -> bool:
        """No command tells, but under the limit the slowest rates are refused."""
        present, too_slow = self._rate(), min(self._settings.band.rates) - 1
        if present <= too_slow:
            return True
        if is_lifted := self._try_rate(too_slow):
            self._ask(f"AT+DR={present}")
        return is_lifted

    def join(self, rate: int) -> bool:
        # After a join it goes to the rate in its flash, which is not the one that it reports.
        if self._stored_rate != rate:
            self._ask(f"AT+DR={rate}")
            self._stored_rate = rate
        self._ask("AT+JOIN=1:0:10:0")  # one attempt, and none at power-up: the node counts them
        self._must_join = self._await("+EVT:JOIN") != "+EVT:JOINED"
        return not self._must_join

    def send(self, port: int, payload: bytes) -> None:
        try:
            self._ask(f"AT+SEND={port}:{payload.hex()}")
        except NotSentError as error:
            if "AT_PARAM_ERROR" in str(error):
                raise TooLongError(f"{self._name}: {len(payload)} bytes are too many") from None
            raise
        # It has taken the uplink, whatever happens now.
        with contextlib.suppress(RadioError):
            self._await("+EVT:TX_DONE")
            self._ask("AT")  # A downlink's event follows that one, and so comes before this OK.

    def received(self) -> list[tuple[int, bytes]]:
        received, self._received = self._received, []
        return received

    def close(self) -> None:
        port, self._port, self._stored_rate = self._port, None, None
        if port:
            with contextlib.suppress(OSError):
                port.close()

    def _open(self) -> None:
        settings = self._settings
        with self._guard():
            self._port = serial.Serial(
                str(settings.modem), settings.baud, timeout=0.2, write_timeout=5, exclusive=True
            )
        session = {
            "NWM": 1,  # LoRaWAN, not point to point. A change restarts the modem.
            "BAND": _BANDS[settings.region],
            "MASK": f"{1 << settings.sub_band - 1:04X}"
            if settings.region in _WITH_SUB_BANDS
            else None,
            "NJM": 1,
            "DEVEUI": settings.dev_eui,
            "APPEUI": settings.join_eui,
            "APPKEY": settings.app_key,
        }
        try:
            # Ends half a command that an earlier run may have left.
            with contextlib.suppress(NotSentError):
                self._ask("AT")
            for name, value in session.items():
                if value is not None and self._set(name, value):
                    self._must_join = True
            self._set("CFM", 0)
            self._set("ADR", int(settings.data_rate is None))
        except RadioError:
            self.close()
            raise

    def _rate(self) -> int:
        if not (text := self._get("DR")).isdecimal():
            raise self._fault("its data rate is not a number")
        return int(text)

    def _try_rate(self, rate: int) -> bool:
        try:
            self._ask(f"AT+DR={rate}")
        except NotSentError as error:
            if "AT_PARAM_ERROR" not in str(error):
                raise
            return False
        self._stored_rate = None
        return True

    def _set(self, name: str, value: object) -> bool:
        """Returns whether it changed. The modem writes each setting to its flash."""
        if changed := self._get(name).upper() != str(value):
            self._ask(f"AT+{name}={value}")
        return changed

    def _get(self, name: str) -> str:
        """Some firmware gives the bare value, and some repeats the command before it."""
        lines = self._ask(f"AT+{name}=?")
        values = [line for line in lines if re.fullmatch(rf"(AT\+{name}=)?\w+", line, re.I)]
        return values[-1].rpartition("=")[2] if values else ""

    def _ask(self, command: str) -> list[str]:
        """The lines before OK."""
        assert self._port
        name, lines = command.partition("=")[0], list[str]()
        with self._guard():
            *earlier, self._heard = (self._heard + self._port.read(self._port.in_waiting)).split(
                b"\n"
            )
            for each in earlier:
                self._read(each)
            # Half an event is worth finishing. Anything else is left over from an earlier run.
            self._heard *= self._heard.startswith(b"+")
            self._port.write(f"{command}\r\n".encode())
        for line in self._lines(_REPLY_SECONDS):
            if line == "OK":
                return lines
            if _STATUS.fullmatch(line):
                wait = re.search(r"Restricted_Wait_(\d{1,9})_ms", " ".join(lines))
                reason = f"{self._name}: it answered {name} with {line}"
                raise NotSentError(reason, int(wait[1]) / 1000 if wait else 0)
            lines.append(line)
        raise self._fault(
            f"no answer to {name}. Is it a RAK3172 with RUI3, at {self._settings.baud} baud?"
        )

    def _await(self, event: str) -> str | None:
        lines = self._lines(_EVENT_SECONDS, stoppable=True)
        return next((line for line in lines if line.startswith(event)), None)

    def _lines(self, seconds: float, stoppable: bool = False) -> Iterator[str]:
        assert self._port
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not (stoppable and self._stop.is_set()):
            line, ended, rest = self._heard.partition(b"\n")
            if ended:
                self._heard = rest
                yield self._read(line)
                continue
            with self._guard():
                self._heard = line[-_LONGEST_LINE:] + self._port.read(self._port.in_waiting or 1)

    def _read(self, data: bytes) -> str:
        """A downlink is noted, whenever it comes."""
        line = data.decode("ascii", "ignore").strip()
        if downlink := _DOWNLINK.fullmatch(line):
            self._received.append((int(downlink[1]), bytes.fromhex(downlink[2])))
        return line

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except (OSError, termios.error, ValueError) as error:
            raise self._fault(str(error)) from None

    def _fault(self, reason: str) -> RadioError:
        """The port is opened afresh next time, as after the modem was unplugged."""
        self.close()
        return RadioError(f"{self._name}: {reason}")

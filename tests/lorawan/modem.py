"""A RAK3172 on a pseudo-terminal, written from RUI3's AT command manual and firmware source."""

import contextlib
import os
import re
import select
import threading
import tty

EU868, US915, AU915, AS923 = "4", "5", "6", "8"
# By AT+BAND and AT+DR, as the firmware has them. 0 is a rate that it refuses.
LIMITS = {
    EU868: [51, 51, 51, 115, 242, 242],
    US915: [11, 53, 125, 242, 242, 0],
    AU915: [51, 51, 51, 115, 242, 242],
    AS923: [51, 51, 115, 115, 242, 242],
}
UNDER_DWELL = [0, 0, 11, 53, 125, 242]
JOINS_AT = {US915: 0, AU915: 2, AS923: 2}  # whatever AT+DR says
FORMS = {
    "NWM": "[012]",
    "BAND": "[4568]",
    "MASK": "[0-9A-F]{4}",
    "NJM": "[01]",
    "CFM": "[01]",
    "ADR": "[01]",
    "DR": "[0-5]",
    "DEVEUI": "[0-9A-F]{16}",
    "APPEUI": "[0-9A-F]{16}",
    "APPKEY": "[0-9A-F]{32}",
}
KEY = "00112233445566778899AABBCCDDEEF0"


class Modem:
    """`path` is a link that comes and goes, as one in /dev/serial/by-id does."""

    def __init__(self, path, echo=False):
        self.path, self.echo = path, echo
        self.flash = dict.fromkeys(FORMS, "0") | {"NWM": "1", "BAND": "4", "MASK": "00FF"}
        self.commands, self.uplinks, self.joins = [], [], []
        self.heard_up_to = 5
        """The fastest data rate at which the gateway hears it."""
        self.adr = True
        """Whether the network answers an uplink by raising the rate as far as it can hear."""
        self.lifts_dwell = False
        self.mac_answers = []
        """Bytes of MAC answers that wait for each of the next uplinks."""
        self.downlinks = []
        """Port and payload. One follows each uplink that is heard."""
        self.unheard = []
        self.replies = []
        """What the next AT+SEND commands get in place of being sent."""
        self.on_uplink = lambda port, payload: None
        self.plug()

    def plug(self):
        self.joined, self.dwell, self.rate = False, True, int(self.flash["DR"])
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        self.path.symlink_to(os.ttyname(self._theirs))
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        self.path.unlink(missing_ok=True)
        self._thread.join()

    def _serve(self):
        pending = b""
        with contextlib.suppress(OSError):
            while self.path.is_symlink():
                if select.select([self._ours], [], [], 0.02)[0]:
                    *lines, pending = re.split(b"[\r\n]", pending + os.read(self._ours, 4096))
                    for line in map(bytes.decode, filter(None, lines)):
                        self.commands.append(line)
                        answer = [line] * self.echo + self._answer(line)
                        os.write(self._ours, "".join(f"{each}\r\n" for each in answer).encode())
        os.close(self._ours)
        os.close(self._theirs)

    def _answer(self, line):
        name, _, value = line.removeprefix("AT+").partition("=")
        if line == "AT":
            return ["OK"]
        if name == "JOIN":
            return self._join()
        if name == "SEND":
            return self._send(*value.split(":"))
        if line == "AT+NJS=?":
            return [f"AT+NJS={self.joined:d}", "OK"]
        if name not in FORMS:
            return ["AT_COMMAND_NOT_FOUND"]
        if value == "?":
            return [f"AT+{name}={self.rate if name == 'DR' else self.flash[name]}", "OK"]
        if not re.fullmatch(FORMS[name], value):
            return ["AT_PARAM_ERROR"]
        if name == "DR":
            if not self._limits()[int(value)]:
                return ["AT_PARAM_ERROR"]
            self.rate = int(value)
        self.flash[name] = value
        return ["OK"]

    def _limits(self):
        band = self.flash["BAND"]
        return UNDER_DWELL if self.dwell and band in (AU915, AS923) else LIMITS[band]

    def _join(self):
        self.dwell, stored = True, int(self.flash["DR"])
        self.rate = JOINS_AT.get(self.flash["BAND"], stored)
        self.joins.append(self.rate)
        right = (self.flash["APPKEY"], self.flash["NJM"]) == (KEY, "1")
        self.joined = right and self.rate <= self.heard_up_to
        if self.joined and self._limits()[stored]:
            self.rate = stored
        return ["OK", "+EVT:JOINED" if self.joined else "+EVT:JOIN_FAILED_RX_TIMEOUT"]

    def _send(self, port, digits):
        if not self.joined:
            return ["AT_NO_NETWORK_JOINED"]
        if self.replies:
            return self.replies.pop(0)
        uplink = int(port), bytes.fromhex(digits)
        mac_bytes = self.mac_answers.pop(0) if self.mac_answers else 0
        if len(uplink[1]) + mac_bytes > self._limits()[self.rate]:
            return ["AT_PARAM_ERROR", "+EVT:TX_DONE"]  # It sends an empty uplink.
        if self.rate > self.heard_up_to:
            self.unheard.append(uplink)
            return ["OK", "+EVT:TX_DONE"]
        received = [f"+EVT:RX_1:-70:8:UNICAST:{at}:{data.hex()}" for at, data in self.downlinks[:1]]
        del self.downlinks[:1]
        self.uplinks.append(uplink)
        self.on_uplink(*uplink)
        self.dwell &= not self.lifts_dwell
        if self.adr and self.flash["ADR"] == "1":
            self.rate = min(self.heard_up_to, 3 if self.flash["BAND"] == US915 else 5)
        return ["OK", "+EVT:TX_DONE", *received]

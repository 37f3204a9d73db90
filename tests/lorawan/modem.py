"""A RAK3172 on a pseudo-terminal, written from RUI3's AT command manual and firmware source."""

import contextlib
import os
import re
import select
import threading
import tty

# By AT+BAND and AT+DR, as the firmware has them.
LIMITS = {"4": [51, 51, 51, 115, 242, 242], "5": [11, 53, 125, 242, 242]}
FORMS = {
    "NWM": "[012]",
    "BAND": "[45]",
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
        """The fastest data rate at which the gateway hears a join."""
        self.replies = []
        """What the next AT+SEND commands get in place of being sent."""
        self.on_uplink = lambda port, payload: None
        self.plug()

    def plug(self):
        self.joined = False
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
            return [f"AT+{name}={self.flash[name]}", "OK"]
        if not re.fullmatch(FORMS[name], value):
            return ["AT_PARAM_ERROR"]
        self.flash[name] = value
        return ["OK"]

    def _join(self):
        self.joins.append(rate := int(self.flash["DR"]))
        right = (self.flash["APPKEY"], self.flash["NJM"]) == (KEY, "1")
        self.joined = right and rate <= self.heard_up_to
        return ["OK", "+EVT:JOINED" if self.joined else "+EVT:JOIN_FAILED_RX_TIMEOUT"]

    def _send(self, port, digits):
        if not self.joined:
            return ["AT_NO_NETWORK_JOINED"]
        if self.replies:
            return self.replies.pop(0)
        payload = bytes.fromhex(digits)
        if len(payload) > LIMITS[self.flash["BAND"]][int(self.flash["DR"])]:
            return ["AT_PARAM_ERROR", "+EVT:TX_DONE"]  # It sends an empty uplink.
        self.uplinks.append((int(port), payload))
        self.on_uplink(int(port), payload)
        return ["OK", "+EVT:TX_DONE"]

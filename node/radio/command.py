"""Any other radio, behind a command that sends one uplink."""

import os
import signal
import subprocess

from node.radio.base import NotSentError, RadioError
from node.radio.settings import RadioSettings

_TIMEOUT_SECONDS = 60


class CommandRadio:
    """Messages give only the program's name, since its arguments may hold a key."""

    def __init__(self, settings: RadioSettings) -> None:
        self._line, self._rate = settings.words, settings.data_rate

    def rate(self) -> int | None:
        return self._rate

    def join(self, rate: int) -> bool:
        return True

    def send(self, port: int, payload: bytes) -> None:
        name = f"radio command {self._line[0]}"
        line = [
            word.replace("{port}", str(port)).replace("{hex}", payload.hex()) for word in self._line
        ]
        try:
            process = subprocess.Popen(line, stdin=subprocess.DEVNULL, start_new_session=True)
        except (OSError, ValueError) as error:
            raise NotSentError(f"{name}: {error}") from None
        try:
            status = process.wait(_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            raise RadioError(f"{name} was stopped after {_TIMEOUT_SECONDS} s") from None
        if status:
            raise NotSentError(f"{name} ended with status {status}")

    def close(self) -> None:
        pass

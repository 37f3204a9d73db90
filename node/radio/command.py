"""Any other radio, behind a command that sends one uplink."""

from node.radio.base import NotSentError, RadioError
from node.radio.settings import RadioSettings
from node.support.programs import run_program

_TIMEOUT_SECONDS = 60


class CommandRadio:
    """Messages give only the program's name, since its arguments may hold a key."""

    listens = False

    def __init__(self, settings: RadioSettings) -> None:
        self._line, self._rate = settings.words, settings.data_rate
        self._is_dwell_lifted = settings.band.needs_lifting(settings.data_rate or 0)

    def rate(self) -> int | None:
        return self._rate

    def is_dwell_lifted(self) -> bool:
        return self._is_dwell_lifted

    def join(self, rate: int) -> bool:
        return True

    def send(self, port: int, payload: bytes) -> None:
        name = f"radio command {self._line[0]}"
        line = [
            word.replace("{port}", str(port)).replace("{hex}", payload.hex()) for word in self._line
        ]
        try:
            # The command may start a helper that holds the radio.
            fault, killed = run_program(line, _TIMEOUT_SECONDS, spare_children=True)
        except (OSError, ValueError) as error:
            raise NotSentError(f"{name}: {error}") from None
        if fault:
            raise (RadioError if killed else NotSentError)(f"{name} {fault}")

    def received(self) -> list[tuple[int, bytes]]:
        return []

    def close(self) -> None:
        pass

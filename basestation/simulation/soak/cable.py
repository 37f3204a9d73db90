"""A link between nodes and a loopback broker that can be cut."""

import contextlib
import socket
import socketserver
import threading
import time
from typing import Any


class Cable(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, broker_port: int) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.url = f"mqtt://127.0.0.1:{self.server_address[1]}"
        self._broker_port = broker_port
        self._swallowing = False
        self._ends: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def cut(self, seconds: float) -> None:
        """Lose all that is sent for a while, as a fading link does, then drop the connections."""
        self._swallowing = True
        time.sleep(seconds)
        for end in self._ends.copy():
            _hang_up(end)
        self._swallowing = False

    def close(self) -> None:
        self.shutdown()
        self.cut(0)
        self.server_close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        broker = ("127.0.0.1", self._broker_port)
        with contextlib.suppress(OSError), socket.create_connection(broker) as far:
            self._ends.add(request)
            threading.Thread(target=self._carry, args=(far, request), daemon=True).start()
            self._carry(request, far)
            self._ends.discard(request)

    def _carry(self, source: socket.socket, sink: socket.socket) -> None:
        lost = False
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                # TCP never delivers what follows a loss.
                lost = lost or self._swallowing
                if not lost:
                    sink.sendall(data)
        _hang_up(sink)


def _hang_up(end: socket.socket) -> None:
    with contextlib.suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)

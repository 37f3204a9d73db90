"""A broker for one machine: amqtt on the loopback address, in a process of its own."""

import asyncio
import contextlib
import logging
import multiprocessing
from multiprocessing.connection import Connection

from basestation.support.children import allow_many_files, end_child, start_child
from node.errors import SparsefieldError

HOST = "127.0.0.1"


class EmbeddedBroker:
    def __init__(self, port: int) -> None:
        self.url = f"mqtt://{HOST}:{port}"
        self._port = port
        self.start()

    def start(self) -> None:
        """Returns once it listens."""
        ours, theirs = multiprocessing.Pipe(duplex=False)
        self.process = start_child(_serve, self._port, theirs)
        theirs.close()
        problem = "it ended as it started"
        with ours, contextlib.suppress(EOFError):
            problem = ours.recv()
        if problem:
            self.close()
            raise SparsefieldError(
                f"the embedded broker cannot listen on {HOST}:{self._port}: {problem}."
                " Choose another --mqtt-port (mqtt_port in the settings),"
                " or give --broker to use a broker that is running"
            )

    def close(self) -> None:
        end_child(self.process)


def _serve(port: int, parent: Connection) -> None:
    # amqtt logs a traceback for each client that drops its connection.
    for name in ("amqtt", "transitions", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    allow_many_files()
    asyncio.run(_listen(port, parent))


async def _listen(port: int, parent: Connection) -> None:
    from amqtt.errors import BrokerError

    from basestation.broker.indexed import IndexedBroker

    settings = {
        "listeners": {"default": {"type": "tcp", "bind": f"{HOST}:{port}"}},
        "plugins": {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}},
        "session_expiry_interval": 60,
        "timeout_disconnect_delay": 30,
    }
    try:
        await IndexedBroker(settings).start()
    except BrokerError as error:
        parent.send(getattr(error.__cause__, "strerror", None) or str(error))
        return
    parent.send(None)
    await asyncio.Event().wait()

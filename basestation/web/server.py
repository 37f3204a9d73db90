"""The web server, on a thread of the station."""

import logging
import socket
import threading

import uvicorn
from fastapi import FastAPI

from basestation.config import Http
from node.errors import SparsefieldError
from node.support.secret_files import check_private


class WebServer(threading.Thread):
    def __init__(self, app: FastAPI, http: Http) -> None:
        super().__init__(name="web", daemon=True)
        logging.getLogger("uvicorn").setLevel(logging.ERROR)
        settings = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            limit_concurrency=500,
            timeout_graceful_shutdown=2,
            ssl_certfile=http.certificate,
            ssl_keyfile=http.key,
        )
        try:
            if http.key:
                check_private(http.key)
            settings.load()
        except (OSError, SparsefieldError) as error:
            raise SparsefieldError(f"http.certificate and http.key: {error}") from None
        self._server = uvicorn.Server(settings)
        family = socket.AF_INET6 if ":" in http.host else socket.AF_INET
        try:
            self._socket = socket.create_server((http.host, http.port), family=family)
        except OSError as error:
            raise SparsefieldError(
                f"cannot serve {http.url}: {error.strerror}. Choose another --http-port"
            ) from None

    def run(self) -> None:
        self._server.run([self._socket])

    def close(self) -> None:
        self._server.should_exit = True
        if self.is_alive():
            self.join(5)
        self._socket.close()

"""Who may use the HTTP port."""

import asyncio
import base64
import contextlib
import hmac
import urllib.parse

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from node.mqtt.link import is_loopback

_WRONG_PASSWORD_SECONDS = 0.5


class Access:
    """With a password, Basic authentication under any user name. Without, this machine only."""

    def __init__(self, app: ASGIApp, password: str | None) -> None:
        self._app = app
        self._password = password
        self._one_guess_at_a_time = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else await self._refusal(scope)
        await (refusal or self._app)(scope, receive, send)

    async def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "localhost")
        # Another site's page must not change things through its visitor's browser.
        changes = scope.get("method") not in ("GET", "HEAD")
        if changes and headers.get("origin", f"//{host}").partition("//")[2] != host:
            return PlainTextResponse("requests from other sites are refused\n", 403)
        if self._password is None:
            # Nor may it read them, by pointing its own name at this machine.
            with contextlib.suppress(ValueError):
                if is_loopback(urllib.parse.urlsplit(f"//{host}").hostname or ""):
                    return None
            return PlainTextResponse("set http.password to use a name other than localhost\n", 403)
        if "authorization" in headers:
            async with self._one_guess_at_a_time:
                if hmac.compare_digest(_given(headers["authorization"]), self._password.encode()):
                    return None
                await asyncio.sleep(_WRONG_PASSWORD_SECONDS)
        challenge = {"WWW-Authenticate": 'Basic realm="sparsefield", charset="UTF-8"'}
        return PlainTextResponse("a password is needed\n", 401, challenge)


def _given(authorization: str) -> bytes:
    scheme, _, encoded = authorization.partition(" ")
    try:
        return base64.b64decode(encoded).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""

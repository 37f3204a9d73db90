"""A picture from a camera's HTTP snapshot address."""

import base64
import hashlib
import http.client
import ssl
import time
import urllib.request
from collections.abc import Callable
from typing import Any
from urllib.parse import urljoin, urlsplit

from node.cameras.settings import CameraSettings
from node.errors import SparsefieldError
from node.mqtt.link import is_loopback

MAX_BYTES = 64_000_000
_MAX_REQUESTS = 8


def origin(url: str) -> str:
    """All of an address that may be shown: its path or query may hold a secret."""
    parts = urlsplit(url)
    port = parts.port or (443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{parts.hostname}:{port}"


def fetch_snapshot(settings: CameraSettings) -> bytes:
    url = settings.url or ""
    try:
        return _fetch(url, settings, time.monotonic() + settings.timeout)
    except SparsefieldError as error:
        cause = str(error)
    except OSError as error:
        cause = str(getattr(error, "reason", error))
    except (http.client.HTTPException, ValueError) as error:
        cause = f"its answer cannot be read ({type(error).__name__})"
    raise SparsefieldError(f"{origin(url)}: {cause}")


def _fetch(url: str, settings: CameraSettings, deadline: float) -> bytes:
    # With no other handlers there is no proxy, and each redirect and login is ours to decide.
    opener = urllib.request.OpenerDirector()
    if urlsplit(url).scheme == "https":
        trust = ssl.create_default_context(cafile=settings.ca_file)
        opener.add_handler(urllib.request.HTTPSHandler(context=trust))
    else:
        opener.add_handler(urllib.request.HTTPHandler())
    login: dict[str, str] = {}
    for _ in range(_MAX_REQUESTS):
        request = urllib.request.Request(url, headers={"Cache-Control": "no-cache"} | login)
        with opener.open(request, timeout=settings.timeout) as answer:
            if answer.status == 200:
                return _body(answer, deadline)
            if answer.status == 401 and not login:
                challenges = answer.headers.get_all("WWW-Authenticate", [])
                login = {"Authorization": authorization(request, challenges, settings)}
            elif answer.status == 401:
                raise SparsefieldError("it refuses the username and password")
            elif 300 < answer.status < 400 and "Location" in answer.headers:
                url, login = urljoin(url, answer.headers["Location"]), {}
                if origin(url) != origin(request.full_url):
                    raise SparsefieldError(f"it redirects to {origin(url)}, which is not followed")
            else:
                raise SparsefieldError(f"it answers with status {answer.status}")
    raise SparsefieldError("it redirects without end")


def authorization(
    request: urllib.request.Request, challenges: list[str], settings: CameraSettings
) -> str:
    if settings.username is None:
        raise SparsefieldError("it asks for a login: set camera.username and camera.password")
    username, password = settings.username, settings.password or ""
    offers = [challenge.strip().partition(" ") for challenge in challenges]
    for scheme, _, text in offers:
        if scheme.lower() == "digest" and (answer := _Digest(username, password).to(request, text)):
            return f"Digest {answer}"
    if not any(scheme.lower() == "basic" for scheme, _, _ in offers):
        raise SparsefieldError("its login is neither Basic nor Digest with MD5 or SHA-256")
    parts = urlsplit(request.full_url)
    if not (
        parts.scheme == "https"
        or settings.allow_plain_password
        or is_loopback(parts.hostname or "")
    ):
        raise SparsefieldError(
            "it asks for the password in the clear: use Digest or https, or set"
            " camera.allow_plain_password"
        )
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


class _Digest(urllib.request.AbstractDigestAuthHandler):
    """urllib's arithmetic without its retries: cameras lock out after a few wrong passwords."""

    def __init__(self, username: str, password: str) -> None:
        super().__init__(urllib.request.HTTPPasswordMgrWithDefaultRealm())
        self._login = username, password

    def to(self, request: urllib.request.Request, challenge: str) -> str | None:
        self.add_password(None, request.full_url, *self._login)  # type: ignore[attr-defined]
        items = filter(None, urllib.request.parse_http_list(challenge))
        try:
            return self.get_authorization(request, urllib.request.parse_keqv_list(list(items)))
        except (KeyError, ValueError, IndexError):
            return None

    def get_algorithm_impls(self, algorithm: str) -> tuple[Callable[..., Any], Callable[..., Any]]:
        function = {"MD5": hashlib.md5, "SHA-256": hashlib.sha256}[algorithm.upper()]

        def digest(*texts: str) -> str:
            return function(":".join(texts).encode()).hexdigest()

        return digest, digest


def _body(answer: http.client.HTTPResponse, deadline: float) -> bytes:
    if answer.headers.get_content_maintype() in ("multipart", "video"):
        raise SparsefieldError("it sends a stream: give the address of a still, or use ffmpeg")
    body = bytearray()
    while max(len(body), answer.length or 0) <= MAX_BYTES:
        if time.monotonic() > deadline:
            raise SparsefieldError("timed out")
        if not (chunk := answer.read1(1 << 16)):
            if answer.length:
                raise SparsefieldError(f"it broke off after {len(body)} bytes")
            return bytes(body)
        body += chunk
    raise SparsefieldError(f"it sends more than the limit of {MAX_BYTES // 10**6} MB")

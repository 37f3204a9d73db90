import base64
import contextlib
import hashlib
import http.server
import logging
import ssl
import threading
import time
import urllib.request

import pytest

from basestation.broker.certificates import issue, new_authority
from node.cameras.settings import CameraSettings
from node.cameras.snapshot import authorization
from node.errors import SparsefieldError
from tests.capturing import capture, configure

LOGIN = 'username = "admin"\npassword = "hunter2"\n'


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(login := self.headers.get("Authorization", ""))
        kind, picture = self.path.split("?")[0].strip("/"), self.server.picture
        if kind in ("MD5", "SHA-256") and not self.digest_is_right(kind, login):
            challenge = f'Digest realm="cam, 1", qop="auth", nonce="abc", algorithm={kind}'
            self.answer(401, b"", {"WWW-Authenticate": challenge})
        elif kind in ("basic", "away") and login[6:] != base64.b64encode(b"admin:hunter2").decode():
            self.answer(401, b"", {"WWW-Authenticate": 'Basic realm="cam"'})
        elif kind in ("away", "moved", "loop"):
            places = {"away": self.server.elsewhere, "moved": "/MD5", "loop": "/loop"}
            self.answer(302, b"", {"Location": places[kind]})
        elif kind == "slow":
            self.answer(200, b"", {"Content-Length": 9999})
            with contextlib.suppress(OSError):
                for _ in range(200):
                    self.wfile.write(b"x")
                    time.sleep(0.05)
        else:
            headers = {
                "cut": {"Content-Length": len(picture) + 1},
                "huge": {"Content-Length": 10**9},
                "stream": {"Content-Type": "multipart/x-mixed-replace; boundary=a"},
            }
            self.answer(404 if kind == "missing" else 200, picture, headers.get(kind, {}))

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def digest_is_right(self, algorithm, login):
        """RFC 7616, section 3.4.1."""

        def h(text):
            return hashlib.new(algorithm.replace("-", "").lower(), text.encode()).hexdigest()

        got = urllib.request.parse_keqv_list(urllib.request.parse_http_list(login[7:]))
        middle = f"abc:{got.get('nc')}:{got.get('cnonce')}:auth"
        return got.get("response") == h(
            f"{h('admin:cam, 1:hunter2')}:{middle}:{h(f'GET:{self.path}')}"
        )

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(picture, tls=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.seen, server.elsewhere, server.picture = [], None, picture.read_bytes()
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def camera(photo):
    with serving(photo) as server:
        yield server


@pytest.mark.parametrize("path", ["open", "basic", "MD5?channel=1", "SHA-256", "moved"])
def test_a_snapshot_is_fetched_with_the_login_that_is_asked_for(path, camera, state, photo):
    done = capture(state, "--camera", f"{camera.url}/{path}", camera=LOGIN)
    assert (len(done.frames), done.error, camera.seen[0]) == (1, None, "")
    assert next((state / "originals").glob("*.jpg")).read_bytes() == photo.read_bytes()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("missing", "status 404"),
        ("cut", "broke off"),
        ("huge", "limit of 64 MB"),
        ("stream", "sends a stream"),
        ("slow", "timed out"),
        ("loop", "without end"),
        ("basic", "set camera.username"),
    ],
)
def test_a_bad_answer_is_reported_without_the_address(path, cause, camera, state, caplog):
    caplog.set_level(logging.DEBUG)
    settings = f'url = "{camera.url}/{path}?password=hunter2"\ntries = 1\ntimeout = 1'
    done = capture(state, camera=settings)
    assert cause in done.last_failure and not done.frames
    assert "hunter2" not in f"{done}{caplog.text}"


def test_https_needs_a_certificate_that_is_trusted(state, photo, tmp_path):
    pair = issue(authority := new_authority(), ["127.0.0.1"])
    (tmp_path / "ca.pem").write_text(authority.certificate)
    (tmp_path / "camera.pem").write_text(pair.certificate + pair.key)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "camera.pem")
    with serving(photo, tls) as camera:
        settings = f'url = "{camera.url}/basic"\ntries = 1\n{LOGIN}'
        assert "CERTIFICATE" in capture(state, camera=settings).last_failure
        assert capture(state, camera=f'{settings}ca_file = "ca.pem"').frames


def test_a_wrong_password_is_tried_once(camera, state):
    settings = LOGIN.replace("hunter2", "wrong") + "tries = 1"
    assert (
        "refuses" in capture(state, "--camera", f"{camera.url}/MD5", camera=settings).last_failure
    )
    assert len(camera.seen) == 2


def test_a_login_goes_to_no_other_server_or_proxy(camera, state, photo, monkeypatch):
    with serving(photo) as other:
        camera.elsewhere = f"{other.url}/basic"
        monkeypatch.setenv("http_proxy", other.url)
        monkeypatch.setenv("no_proxy", "")
        done = capture(state, "--camera", f"{camera.url}/away", camera=LOGIN)
    assert "not followed" in done.last_failure and other.seen == []


def test_a_password_crosses_a_network_in_the_clear_only_if_allowed():
    request = urllib.request.Request(url := "http://camera.invalid/still")
    login = {"url": url, "username": "admin", "password": "hunter2"}
    with pytest.raises(SparsefieldError, match="in the clear"):
        authorization(request, ['Basic realm="a"'], CameraSettings(**login))
    allowed = CameraSettings(**login, allow_plain_password=True)
    assert authorization(request, ['Basic realm="a"'], allowed) == "Basic YWRtaW46aHVudGVyMg=="
    both = ['Basic realm="a"', 'Digest realm="a", nonce="b"']
    assert authorization(request, both, allowed).startswith("Digest ")


def test_a_password_is_kept_off_the_command_line_and_out_of_open_files(state, command):
    with pytest.raises(SparsefieldError, match=r"not in the url$"):
        configure(state, "--camera", "http://admin:hunter2@127.0.0.1:1/")
    assert "hunter2" not in repr(configure(state, "--rpicam", camera=LOGIN))
    (file := state.with_suffix(".toml")).chmod(0o644)
    assert "chmod" in command("sparsefield-node", "run", "--config", file, status=1).stderr

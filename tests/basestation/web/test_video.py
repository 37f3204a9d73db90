import contextlib
import socket
import threading

from PIL import Image

from basestation.config import load_config
from basestation.store.database import store_path
from basestation.support.vitals import Vitals
from basestation.web import video
from basestation.web.app import make_app
from basestation.web.server import WebServer
from benchmarks.interfaces.season import write_season
from tests.processes import free_ports, wait_for
from tests.scenes import bed_picture


def test_a_video_is_given_up_when_its_viewer_has_gone(tmp_path, monkeypatch):
    Image.fromarray(bed_picture()).save(tmp_path / "bed.png")
    write_season(data := tmp_path / "data", 1, 100, tmp_path / "bed.png")
    encode, taken, ended = video.encode_video, [], threading.Event()

    def counted(files, count):
        try:
            return encode((taken.append(file) or file for file in files), count)
        finally:
            ended.set()

    monkeypatch.setattr(video, "encode_video", counted)
    config = load_config(None, {"http": {"port": (port := free_ports(1)[0])}})
    server = WebServer(make_app(store_path(data), config, Vitals()), config.station.http)
    with contextlib.closing(server):
        server.start()
        with socket.create_connection(("127.0.0.1", port)) as viewer:
            path = b"/api/nodes/bed-1/timelapse.mp4?count=9000"
            viewer.sendall(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path)
            wait_for(lambda: taken, "the first picture")
        assert ended.wait(120) and len(taken) < 9000

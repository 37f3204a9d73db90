import csv
import io
import json
import urllib.error
import urllib.request
import zipfile

import av
import numpy as np
import pytest
from PIL import Image

from node.crop import measure
from tests.processes import wait_for
from tests.wire import Sender, envelope_of

POT = "pot, <i>1"


def table(site, path):
    return list(csv.DictReader(io.StringIO(site.get(f"/api/{path}")[1].decode())))


def change(site, method, path, body=None, **headers):
    headers = {"Content-Type": "application/json", **headers}
    data = json.dumps(body).encode()
    request = urllib.request.Request(f"{site.url}api/{path}", data, headers, method=method)
    try:
        with urllib.request.urlopen(request) as response:
            return response.status, ""
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def test_the_tidy_table_has_the_nodes_readings_with_labels_times_and_flags(site):
    rows = [row for row in table(site, "crop.csv") if row["region"] == POT]
    for row, original in zip(rows, site.originals, strict=True):
        true = measure(original, (0, 0, 0.5, 0.5))
        assert float(row["cover_percent"]) == pytest.approx(true.cover, abs=0.11)
        assert float(row["gcc"]) == pytest.approx(true.gcc, abs=0.00013)
    assert [(row["usable"], row["flags"]) for row in rows[:2]] == [("0", "dark"), ("1", "")]
    expected = {
        "measured_on": "original",
        "plot": "-4",
        "treatment": "'=HYPERLINK(1), <b>wet</b>",
        "replicate": "2",
        "time_utc": "2026-06-01T06:00:00Z",
        "time_local": "2026-06-01T11:30:00+05:30",
        "model": site.json("nodes/bed")["picture"]["model"],
    }
    assert rows[1].items() >= expected.items()


def test_daily_summaries_leave_out_the_dark_and_agree_everywhere(site, command, tmp_path):
    rows = [row for row in table(site, "crop-daily.csv") if row["region"] == "frame"]
    assert [(row["frames"], row["left_out"]) for row in rows] == [("2", "1")] * 4
    gcc = np.percentile([measure(original).gcc for original in site.originals[1:3]], 90)
    assert float(rows[0]["gcc_90"]) == pytest.approx(gcc, abs=0.0002)
    assert all(float(row["growth_points_a_day"]) > 2 for row in rows)
    last_day = site.json("nodes/bed/curve?since=1780531200")["days"]
    assert [f"{day['growth_points_a_day']:.3f}" for day in last_day] == [
        rows[3]["growth_points_a_day"]
    ]
    command("sparsefield", "dump", "--data", site.data, "--out", tmp_path)
    for name in ("crop.csv", "crop-daily.csv"):
        assert (tmp_path / name).read_bytes() == site.get(f"/api/{name}")[1]


def test_a_drawn_region_is_measured_on_old_and_new_pictures_alike(site):
    region = {"name": "a/b?", "box": [0.5, 0, 0.5, 1]}
    assert change(site, "POST", "nodes/bed/regions", region)[0] == 204
    wait_for(lambda: not site.json("nodes/bed/regions")[-1]["pending"], "the old pictures")
    site.photograph(2)
    rows = [row for row in table(site, "crop.csv?node=bed") if row["region"] == "a/b?"]
    rows = [row for row in rows if row["measured_on"] == "reconstruction"]
    for row, original in zip(rows, site.originals, strict=True):
        if row["usable"] == "1":
            assert abs(float(row["cover_percent"]) - measure(original, region["box"]).cover) < 2
    assert change(site, "DELETE", "nodes/bed/regions?name=a/b%3F")[0] == 204
    assert [each["name"] for each in site.json("nodes/bed/regions")] == ["frame", POT]


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        (("POST", "nodes/bed/regions", {"name": POT, "box": [0, 0, 1, 1]}), 400, "already has"),
        (("POST", "nodes/bed/regions", {"name": "x", "box": [0, 0, 9, 9]}), 400, "inside"),
        (("POST", "nodes/bed/regions", {"name": "x"}), 422, "box"),
        (("POST", "nodes/soil/regions", {"name": "x", "box": [0, 0, 1, 1]}), 400, "camera"),
        (("POST", "nodes/soil/calibrations", {"state": "full", "wait": float("nan")}), 422, "wait"),
        (("DELETE", "alerts/9"), 404, "not an open one"),
        (("DELETE", "nodes/bed/regions?name=frame"), 404, "no drawn region"),
        (("GET", "nodes/nobody"), 404, "nobody"),
        (("GET", "crop.csv?node=nobody"), 400, "nobody"),
        (("GET", "nodes/bed/curve?since=nan"), 422, "since"),
        (("GET", "nodes/soil/pictures/1.png"), 404, "no picture"),
        (("GET", "nodes/bed/timelapse.mp4?until=5"), 404, "no picture"),
        (("GET", "nodes/bed/tomogram"), 404, "no tomogram"),
    ],
)
def test_a_bad_request_is_told_why(site, request_, status, cause):
    answer, text = change(site, *request_)
    assert answer == status and cause in text


def test_another_sites_page_cannot_draw_a_region(site):
    region = {"name": "x", "box": [0, 0, 1, 1]}
    assert change(site, "POST", "nodes/bed/regions", region, Origin="http://other.test")[0] == 403


def test_pictures_and_video_can_be_downloaded(site):
    archive = zipfile.ZipFile(io.BytesIO(site.get("/api/nodes/bed/pictures.zip")[1]))
    listed = list(csv.DictReader(io.StringIO(archive.read("pictures.csv").decode())))
    assert len(listed) == len(site.originals)
    assert "not a photograph" in Image.open(archive.open(listed[0]["file"])).info["Description"]
    with av.open(io.BytesIO(site.get("/api/nodes/bed/timelapse.mp4")[1])) as video:
        frames = [frame.to_image() for frame in video.decode(video=0)]
    assert len(frames) == len(site.json("nodes/bed/pictures")) < len(site.originals)
    assert measure(frames[-1]).cover == pytest.approx(measure(site.originals[-1]).cover, abs=6)


def test_a_node_that_sends_no_readings_is_measured_here_and_its_loss_counted(site):
    with Sender(site.broker, "plain") as sender:
        for sequence in (0, 1, 3):
            sender.send(envelope_of(sequence, confirm=False))
        wait_for(lambda: len(table(site, "crop.csv?node=plain")) == 3, "its readings")
    assert site.json("nodes/plain/regions")[0]["measured_on"] == "reconstruction"
    node = site.json("nodes/plain")
    assert node["loss"] == pytest.approx(0.25) and node["bytes_today"] == node["bytes"]

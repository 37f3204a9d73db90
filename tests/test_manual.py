"""The manual's examples run, and its links lead somewhere."""

import contextlib
import csv
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import pytest
from PIL import Image

from basestation import commands as station_commands
from basestation import psnr
from basestation.config import load_config
from basestation.simulation.bed import Bed
from basestation.support.children import own_program
from basestation.support.vitals import Vitals
from basestation.web.app import make_app
from export import commands as export_commands
from node import commands as node_commands
from node import config as node_config
from node.crop import cropped
from node.support.command_line import make_parser
from tests.examples import ROOT, command_lines, commands, fenced, run, write_files
from tests.processes import Station, end_program, start_program, wait_for
from tests.scenes import bed_picture

PAGES = sorted(
    [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("basestation/models/*/*.md")]
)
PACKAGES = {
    "sparsefield": station_commands,
    "sparsefield-node": node_commands,
    "sparsefield-export": export_commands,
}


def blocks_of(page, language):
    return fenced(page.read_text(encoding="utf-8"), language)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("photos").mkdir()
    for day in range(1, 4):
        picture = Bed().picture(day / 4, day).crop((0, 0, 384, 288))
        picture.save(f"photos/IMG_2026060{day}_120000.jpg")


def test_a_tray_is_watched_as_getting_started_says(photos, command, tmp_path):
    serve, node, dump = commands("getting-started.md", "Watch a tray from a folder of photographs")
    with Station(tmp_path, *serve[2:]) as station:  # on spare ports
        station.data = Path("station")
        command(*node, "--broker", station.broker)
        wait_for(lambda: station.count("pictures") == 3, "the pictures")
        run(dump)
        grid = {"name": "pot", "box": [0, 0, 1, 1], "rows": 2, "columns": 2}
        drawing = f"{station.url}api/nodes/tray/regions/grid", json.dumps(grid).encode()
        urlopen(Request(*drawing, {"Content-Type": "application/json"})).close()
        wait_for(lambda: station.count("orders"), "the regions to be offered to the node")
        command(*node, "--broker", station.broker)
        write_files("getting-started.md", heading := "Compare two treatments")
        run(*commands("getting-started.md", heading))
    with Path("result/means.csv").open(encoding="utf-8") as file:
        means = [(row["treatment"], row["n"]) for row in csv.DictReader(file)]
    assert means == [("drought", "2")] * 3 + [("watered", "2")] * 3
    with Path("results/crop-daily.csv").open(encoding="utf-8") as file:
        days = [
            (row["date"], float(row["growth_points_a_day"]) > 5) for row in csv.DictReader(file)
        ]
    assert days == [(f"2026-06-0{day}", True) for day in (1, 2, 3)]
    assert Image.open(min(Path("results/tray").glob("*.png"))).size == (341, 256)


def test_a_close_up_comes_over_the_mock_radio_as_the_manual_says(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    original = Bed().picture(0.7, 1)
    original.save("leaf.jpg", quality=95)
    write_files("commands.md", heading := "Try it on a mock radio")
    chmod, serve, bench, node, close_up = commands("commands.md", heading)
    subprocess.run(chmod, check=True)
    station, file = Station(tmp_path, *serve[2:], "--workers", 1), Path(serve[-1])
    file.write_text(file.read_text().replace("mqtt://127.0.0.1:1883", station.broker))
    mock = [sys.executable, *bench[1:], "--modem", tmp_path / "modem", "--broker", station.broker]
    with station, contextlib.ExitStack() as running:
        running.callback(end_program, start_program(mock, cwd=ROOT))
        wait_for(Path("modem").exists, "the modem")
        # Frames that are quick to make, since a close-up goes only while none waits.
        line = own_program("node", *node[1:], "--every", 3, "--no-changes")
        running.callback(end_program, start_program(line))
        settings = "/api/nodes/bed-1/settings"
        wait_for(lambda: json.loads(station.get(settings)[1]).get("takes_commands"), "the node")
        wait_for(lambda: station.count("pictures"), "a picture")
        run(close_up)
    spot = Image.open("spot.png")
    middle = cropped(original, (0.3, 0.3, 0.4, 0.4)).resize(spot.size)
    assert psnr(np.asarray(middle), np.asarray(spot)) > 28


def test_a_link_is_tried_as_getting_started_says(photos):
    for line in commands("getting-started.md", "See what a link would give"):
        run(line)
    assert len(list(Path("pictures").iterdir())) == 3 and list(Path("plan").glob("*.png"))


def test_the_python_examples_of_the_api_page_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(bed_picture()).save("bed.png")
    names = {}
    exec("\n".join(blocks_of(ROOT / "docs" / "api.md", "python")), names)
    assert len(names["scores"]) == 10


def test_the_api_page_lists_just_the_routes_that_there_are(tmp_path):
    paths = make_app(tmp_path, load_config(None), Vitals()).openapi()["paths"]
    served = {
        f"{method.upper()} {path.removeprefix('/api/nodes/{node}')}".strip()
        for path in paths
        for method in paths[path]
    }
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`((?:GET|PUT|POST|PATCH|DELETE)[^`]*)`", page)) == served


def test_every_command_line_in_the_manual_parses():
    lines = command_lines("".join(block for page in PAGES for block in blocks_of(page, "sh")))
    assert len(lines) > 20
    for program, *arguments in lines:
        assert make_parser(program, "", PACKAGES[program]).parse_args(arguments).run


@pytest.mark.parametrize("name", ["configuration", "monitoring", "alerts", "cameras"])
def test_the_settings_in_the_manual_load(name, tmp_path):
    (file := tmp_path / "settings.toml").touch(0o600)
    node = [
        "run",
        "--config",
        str(file),
        "--id",
        "n",
        "--state",
        "s",
        "--broker",
        "mqtt://localhost",
    ]
    blocks = [
        b for b in blocks_of(ROOT / "docs" / f"{name}.md", "toml") if not b.startswith("command")
    ]
    for block in blocks:
        file.write_text(block, encoding="utf-8")
        if "camera" in tomllib.loads(block):
            args = make_parser("", "", node_commands).parse_args([*node, "--rpicam"])
            assert node_config.load_config(args).source.name == "camera"
        else:
            assert load_config(file).station
    assert blocks


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"

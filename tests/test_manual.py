"""The manual's examples run, and its links lead somewhere."""

import csv
import re
import tomllib
from pathlib import Path

import pytest
from PIL import Image

from basestation import commands as station_commands
from basestation.config import load_config
from basestation.simulation.bed import Bed
from basestation.support.vitals import Vitals
from basestation.web.app import make_app
from export import commands as export_commands
from node import commands as node_commands
from node import config as node_config
from node.support.command_line import make_parser
from tests.examples import ROOT, command_lines, commands, fenced, run
from tests.processes import Station, wait_for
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
    with Path("results/crop-daily.csv").open(encoding="utf-8") as file:
        days = [
            (row["date"], float(row["growth_points_a_day"]) > 5) for row in csv.DictReader(file)
        ]
    assert days == [(f"2026-06-0{day}", True) for day in (1, 2, 3)]
    assert Image.open(min(Path("results/tray").glob("*.png"))).size == (341, 256)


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


@pytest.mark.parametrize("name", ["configuration", "monitoring", "cameras"])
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


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"

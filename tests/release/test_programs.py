"""Whatever follows a release's manual still works."""

import argparse
import csv
import pkgutil
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests import examples
from tests.release.old_site import PICTURES, write_photos
from tests.release.reports import losses

SETTINGS = Path(__file__).with_name("settings")
FOR_DEVELOPERS = ("architecture.md", "benchmarks.md")


@pytest.fixture(scope="module")
def manual(release):
    pages = [release.tree / "README.md", *release.tree.glob("*/models/*/README.md")]
    pages += [page for page in release.tree.glob("docs/*.md") if page.name not in FOR_DEVELOPERS]
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """The working folder, with the files that the manual's reader is taken to have."""
    monkeypatch.chdir(tmp_path)
    write_photos(Path("photos"), PICTURES[:3])
    Image.fromarray(PICTURES[0]).save("bed.png")
    return tmp_path


def run_python(release, page):
    text = (release.tree / "docs" / page).read_text(encoding="utf-8")
    exec("\n".join(examples.fenced(text, "python")), names := {})
    return names


def run_section(release, page, heading):
    examples.write_files(page, heading, root=release.tree)
    for line in examples.commands(page, heading, release.tree):
        examples.run(line)
        outputs = re.findall(r"--(?:out|summary) (\S+)", " ".join(line))
        assert all(Path(each).exists() for each in outputs)


def test_a_tray_is_watched(release, today, desk):
    heading = "Watch a tray from a folder of photographs"
    serve, node, dump = examples.commands("getting-started.md", heading, release.tree)
    with today.station(desk, "", *serve[2:]) as station:  # on spare ports
        today.run(*node, "--broker", station.broker)
        station.solved(tray=3)
        examples.run(dump)
    assert len(list(csv.DictReader(Path("results/crop.csv").read_text().splitlines()))) == 3
    assert Image.open(min(Path("results/tray").glob("*.png"))).size == (74, 55)


def test_a_link_is_tried(release, desk):
    run_section(release, "getting-started.md", "See what a link would give")
    assert len(list(Path("pictures").iterdir())) == 3 and list(Path("plan").glob("*.png"))


def test_the_python_for_pictures_runs(release, today, desk):
    assert len(run_python(release, "api.md")["scores"]) == 10
    for version in (release, today):
        version.run("reference.py")


def test_tomograms_are_made_by_command_and_from_python(release, desk):
    for heading in ("Capacitance tomography", "A basis of your own", "Your own soil column"):
        run_section(release, "ect.md", heading)
    result = run_python(release, "ect.md")["result"]
    assert result.permittivity == pytest.approx(np.load("tomograms.npy"), abs=1e-3)


def test_every_import_path_leads_somewhere(manual):
    paths = set(re.findall(r"`((?:node|basestation|export)(?:\.\w+)+)", manual)) - {"node.toml"}
    assert len(paths) >= 5
    for path in paths:
        pkgutil.resolve_name(path)


def test_every_command_line_of_the_manual_and_the_units_parses(release, manual, monkeypatch):
    class Parsed(BaseException):
        pass

    def only_parse(*arguments, parse=argparse.ArgumentParser.parse_args):
        raise Parsed(parse(*arguments))

    units = [*release.tree.glob("deploy/*.service"), *release.tree.glob("deploy/*.conf")]
    starts = re.findall(r"^ExecStart=.*\n", "".join(map(Path.read_text, units)), re.M)
    lines = examples.command_lines("".join(examples.fenced(manual, "sh") + starts))
    assert len(lines) > 20 and starts
    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", only_parse)
    for line in lines:
        with pytest.raises(Parsed):
            examples.run(line)


def test_every_command_option_and_choice_is_still_there(release, today, manual):
    def options(version, keep=lambda flag: True):
        entries = [f"{name}={entry}" for name, entry in version.scripts.items()]
        return {
            command: {flag: dict.fromkeys(own[flag]) for flag in own if keep(flag)}
            for command, own in version.json("options.py", *entries).items()
        }

    shown = options(release, set(re.findall(r"--[a-z][\w-]*", manual)).__contains__)
    assert "engecs" in shown["sparsefield reconstruct"]["--method"]
    assert losses(shown, options(today)) == []


def test_the_files_that_the_manual_has_users_install_are_still_there(manual):
    paths = set(re.findall(r"deploy/[\w/.-]*\w", manual))
    assert paths and [path for path in paths if not (examples.ROOT / path).exists()] == []


def test_the_settings_here_have_every_key_of_the_manuals_tables(manual):
    tables = re.findall(r"^\| [^|]*\b[Kk]ey\b.*\n((?:\|.*\n)+)", manual, re.M)
    cells = "".join(row.split("|")[1] for table in tables for row in table.splitlines())
    shown = {key for name in re.findall(r"`\[?([a-z_.]+)", cells) for key in name.split(".") if key}
    ours = "".join(path.read_text() for path in SETTINGS.iterdir())
    assert len(shown) > 70 and shown - set(re.findall(r"(\w+)(?= =|\.|\])", ours)) == set()


def test_every_settings_key_and_example_loads(today, manual, desk):
    def private(text):
        (file := desk / "settings.toml").touch(0o600)
        file.write_text(text.replace("PORT", str(station.mqtt_port)), encoding="utf-8")
        return file

    def load_for_station(text):
        examples.run(["sparsefield", "status"], "--config", private(text), "--data", station.data)

    def load_for_node(text, *options):
        """Its state cannot be made, so it stops after loading, and before any link or device."""
        line = ("run", "--config", private(text), "--id", "bed", "--state", "file/state", *options)
        assert "file/state" in today.run("sparsefield-node", *line, status=1).stderr

    shutil.copytree(SETTINGS, desk, dirs_exist_ok=True)
    Path("file").touch()
    np.save("sensitivity.npy", np.random.default_rng(0).uniform(size=(6, 64)))
    for name in ("model", "bed-1-model"):
        Path(name).mkdir()
        Path(name, "model.json").write_text('{"format": 1, "version": "0"}')
    with today.station(desk / "station", "", "--workers", 0) as station:
        pass

    load_for_station((SETTINGS / "station.toml").read_text())
    for path in SETTINGS.glob("node-*.toml"):
        load_for_node(path.read_text())
    for block in examples.fenced(manual, "toml"):
        if block.startswith("command"):  # alternatives for one key of [camera]
            block = f"[camera]\n{block.splitlines()[0]}"
        table = tomllib.loads(block)
        if "shape" in table:
            Path("sensor.toml").write_text(block, encoding="utf-8")
            load_for_station('capacitance.sensor = "sensor.toml"')
        elif table.keys() & {"camera", "radio"}:
            link = () if "radio" in table else ("--broker", station.broker)
            has_source = table.get("camera", {}).keys() & {"source", "command"}
            load_for_node(block, *link, *(() if has_source else ("--camera", "photos")))
        else:
            load_for_station(block)

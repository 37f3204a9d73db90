import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


@pytest.mark.parametrize(
    ("name", "exposure"),
    [
        ("sparsefield.service", 20),
        ("sparsefield-node.service", 20),
        ("sparsefield-broker.service", 25),
    ],
)
def test_systemd_accepts_the_unit_and_finds_it_hardened(
    name, exposure, tmp_path, mosquitto_program
):
    program = shutil.which("systemd-analyze") or pytest.skip("needs systemd-analyze")
    text = (DEPLOY / name).read_text()
    unit = tmp_path / name
    text = text.replace("/usr/sbin/mosquitto", mosquitto_program)
    unit.write_text(text.replace("/opt/sparsefield/bin", str(Path(sys.executable).parent)))
    checked = subprocess.run([program, "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and name not in checked.stderr, checked.stderr
    # In tenths, on systemd's scale of 0 to 10.
    line = [program, "security", "--offline=true", f"--threshold={exposure}", unit]
    scored = subprocess.run(line, capture_output=True, text=True)
    assert scored.returncode == 0, scored.stdout


def test_systemd_accepts_the_one_shot_timer_and_the_node_its_options(command, tmp_path):
    program = shutil.which("systemd-analyze") or pytest.skip("needs systemd-analyze")
    (tmp_path / "sparsefield-node.service.d").mkdir()
    units = ["sparsefield-node.service", "sparsefield-node.timer"]
    for name in [*units, "sparsefield-node.service.d/one-shot.conf"]:
        text = (DEPLOY / Path(name).name).read_text()
        text = text.replace("/opt/sparsefield/bin", str(Path(sys.executable).parent))
        (tmp_path / name).write_text(text)
    line = [program, "verify", *(tmp_path / name for name in units)]
    checked = subprocess.run(line, capture_output=True, text=True)
    assert checked.returncode == 0 and "sparsefield" not in checked.stderr, checked.stderr
    usage = command("sparsefield-node", "run", "--help").stdout
    assert all(f"{option} " in usage for option in re.findall(r"--\w+", text))


def test_the_compose_file_and_the_dockerfile_fit_the_repository(command):
    dockerfile = (DEPLOY / "Dockerfile").read_text()
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    for service in services.values():
        assert f" AS {service['build']['target']}\n" in dockerfile
    copied = {
        name for line in re.findall(r"^COPY (\w.*) \S+$", dockerfile, re.M) for name in line.split()
    }
    allowed = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.M)
    build = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]
    assert set(build["targets"]["wheel"]["packages"]) <= copied == set(allowed)
    assert all((ROOT / name).exists() for name in copied)
    default = json.loads(re.findall(r"^CMD (.*)", dockerfile, re.M)[-1])
    usage = command("sparsefield", "serve", "--help").stdout
    for line in (services["station"]["command"], default):
        assert line[:2] == ["sparsefield", "serve"] and f"{line[2]} " in usage


def test_every_dependency_of_node_and_station_has_an_aarch64_wheel():
    locked = {}
    for package in tomllib.loads((ROOT / "uv.lock").read_text())["package"]:
        locked.setdefault(package["name"], []).append(package)
    needed, to_visit = set(), [("sparsefield", None), ("sparsefield", "cpu")]
    while to_visit:
        name, extra = visit = to_visit.pop()
        if visit not in needed:
            needed.add(visit)
            for package in locked[name]:
                extras = package.get("optional-dependencies", {})
                for each in extras[extra] if extra else package.get("dependencies", []):
                    to_visit += [(each["name"], more) for more in (None, *each.get("extra", []))]
    names = {name for name, _ in needed} - {"sparsefield"}
    fits = re.compile(r"none-any\.whl|(cp311-cp311|abi3|py3-none)-manylinux.*aarch64")
    wheels = {name: [w["url"] for p in locked[name] for w in p.get("wheels", [])] for name in names}
    assert {"numpy", "onnxruntime", "llvmlite"} <= names
    assert [name for name in names if not any(map(fits.search, wheels[name]))] == []

"""The Dockerfile under buildah, and the compose files under docker-compose with podman's engine."""

import contextlib
import json
import os
import ssl
import subprocess
import urllib.request

import pytest

from tests.examples import ROOT, blocks
from tests.field import shell, supplies
from tests.field.shell import run
from tests.processes import end_program, start_program, wait_for, write_pictures

BASE = "docker.io/library/python:3.11-slim-bookworm"
TRUSTED = "/run/authorities.pem"
# What the Dockerfile needs of that image: Python with pip, free to install into.
BASE_RECIPE = f"""FROM scratch
COPY . /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin
ENV SSL_CERT_FILE={TRUSTED} PIP_CERT={TRUSTED}
RUN apt-get install --yes --no-install-recommends python3-pip && apt-get clean \\
    && rm /usr/lib/python3.11/EXTERNALLY-MANAGED
"""


@pytest.fixture(scope="module")
def compose(need):
    need("micromamba", root=False)
    return supplies.conda("docker-compose") / "bin" / "docker-compose"


def test_the_gpu_file_adds_a_gpu_to_the_station_alone(compose):
    files = ("-f", "compose.yaml", "-f", "compose.gpu.yaml")
    printed = run(compose, *files, "config", "--format", "json", cwd=ROOT / "deploy")
    station, broker = map(json.loads(printed)["services"].get, ["station", "broker"])
    assert station["build"]["args"] == {"EXTRA": "gpu"} and station["build"]["target"] == "station"
    assert station["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    assert "deploy" not in broker


def store_in(folder):
    # podman takes no long path for this one.
    running = f"/run/sparsefield-{folder.name}"
    return ["--root", folder / "root", "--runroot", running, "--storage-driver", "overlay"]


def build(folder, *options):
    """It installs from the registries, and trusts the authorities that this machine trusts."""
    volume = f"--volume={ssl.get_default_verify_paths().cafile}:{TRUSTED}:ro"
    line = ["buildah", *store_in(folder), "build", "--pull-never", "--isolation=chroot", volume]
    run(*line, *options, cwd=ROOT)


@supplies.kept
def images(folder, recipe, sources):
    """A store of our own, with the images as compose names them. `sources` is only its key."""
    folder.mkdir()
    (folder / "recipe").write_text(recipe)
    build(folder, "-f", folder / "recipe", "-t", BASE, supplies.debian())
    for target in ("broker", "station"):
        named = ("--target", target, "-t", f"docker.io/library/sparsefield-{target}")
        build(folder, "--layers", "-f", "deploy/Dockerfile", *named, ".")


@pytest.fixture(scope="module")
def store(need, debian):
    need("buildah", "podman", "runc", "catatonit", "ip")
    copied = ("deploy/Dockerfile", "pyproject.toml", "uv.lock", "node", "basestation", "export")
    sources = [run("git", *line, *copied, cwd=ROOT) for line in (("ls-files", "-s"), ("diff",))]
    folder = images(BASE_RECIPE, sources)
    yield store_in(folder)
    run("umount", folder / "root/overlay", status=None)


@pytest.fixture
def docker(store, compose, tmp_path):
    """Runs a script in which `docker compose` is docker-compose, and "the host" has no network."""
    supplies.copy_clone(tmp_path)
    # podman's own limits are higher than some hosts allow.
    limits = {"ulimits": {"nproc": 4096, "nofile": 16384}}
    override = {"services": dict.fromkeys(["broker", "station"], limits)}
    (tmp_path / "deploy/compose.override.yaml").write_text(json.dumps(override))
    podman = ["podman", *store, "--tmpdir", "/run/sparsefield-podman", "--runtime=runc"]
    podman += ["--cgroup-manager=cgroupfs", "--events-backend=file"]
    address = f"unix://{tmp_path}/engine"
    own = {"DOCKER_HOST": address, "DOCKER_CONFIG": str(tmp_path), "PATH": os.environ["PATH"]}

    def sh(script):
        alias = f'docker() {{ shift; {compose} "$@"; }}\n'
        options = {"cwd": tmp_path, "env": own, "stdin": subprocess.DEVNULL}
        return run("bash", "-eo", "pipefail", "-c", alias + script, **options)

    with shell.namespace() as name, shell.entered(name):
        engine = start_program([*podman, "system", "service", "--time=0", address])
        try:
            wait_for((tmp_path / "engine").exists, "podman")
            yield sh
        finally:
            end_program(engine)
            run(*podman, "rm", "--all", "--force")


def page(path):
    with contextlib.suppress(OSError):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return opener.open(f"http://127.0.0.1:8080{path}").read()


def test_the_manuals_containers_take_pictures_and_keep_them(docker, command, tmp_path):
    (script,) = blocks("deployment.md", "sh", "Containers")
    docker(script.replace("station.local", "127.0.0.1"))
    wait_for(lambda: page("/healthz"), "the station", 300)
    docker(
        "cd deploy; docker compose run --rm broker sparsefield enrol bed-2\n"
        "docker compose kill -s HUP broker\n"
        "docker compose run --rm -T broker cat /etc/sparsefield/broker/nodes/bed-2.toml"
        " | install -m 600 /dev/stdin bed-2.toml"
    )
    photos = write_pictures(tmp_path / "photos", 2)
    for name in ("bed-1", "bed-2"):
        node = ("--config", tmp_path / "deploy" / f"{name}.toml", "--state", tmp_path / name)
        command("sparsefield-node", "run", *node, "--camera", photos, "--once", "--wait", 120)
        wait_for(lambda name=name: page(f"/api/nodes/{name}/latest.png"), "its picture", 300)
    docker("cd deploy; docker compose down; docker compose up -d")
    wait_for(lambda: page("/healthz"), "the new containers", 300)
    assert json.loads(page("/api/nodes/bed-1"))["frames"] == 2

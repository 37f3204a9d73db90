"""Fetching what the field tests run: from Debian, PyPI and conda-forge, by their own clients."""

import fcntl
import functools
import shutil
import zlib

from tests.examples import ROOT, project
from tests.field.shell import run

TOOLS = ROOT / ".tools"
UV, PIP = TOOLS / "bin" / "uv", TOOLS / "bin" / "pip"
MIRROR, SUITE, PYTHON = "http://deb.debian.org/debian", "bookworm", "3.11"


def kept(fetch):
    """`fetch(folder, *arguments)` fills a folder. That is done once for each set of arguments."""

    @functools.wraps(fetch)
    def folder_of(*arguments):
        folder = TOOLS / "field" / f"{fetch.__name__}-{zlib.crc32(repr(arguments).encode()):08x}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with folder.with_suffix(".done").open("a") as done:
            fcntl.flock(done, fcntl.LOCK_EX)
            if not folder.with_suffix(".done").read_text():
                shutil.rmtree(folder, ignore_errors=True)
                fetch(folder, *arguments)
                done.write("whole")
        return folder

    return folder_of


@kept
def debian(folder):
    """A small Debian that boots. What the manual installs is downloaded, but not installed."""
    base = "systemd,systemd-sysv,libnss-systemd,dbus,ca-certificates,curl,kmod,procps"
    # What it mounts then goes away with it, even if it is killed.
    private = ("unshare", "--mount")
    run(*private, "debootstrap", "--variant=minbase", f"--include={base}", SUITE, folder, MIRROR)
    for line in ("clean", "update", "install --yes --download-only python3-venv mosquitto"):
        run("chroot", folder, "apt-get", *line.split())


def station_requirements():
    extras = project()["optional-dependencies"]
    wanted = [*project()["dependencies"], *extras["station"], *extras["cpu"]]
    return [each for each in wanted if not each.startswith("sparsefield")]


@kept
def wheels(folder, *requirements):
    """The newest that fit, as pip would choose for a user."""
    fitting = ("--python-version", PYTHON, "--only-binary", ":all:")
    run(PIP, "download", "--dest", folder, *fitting, *requirements)


@kept
def arm_system(folder):
    """Debian's Python for arm64, unpacked. It takes no privilege, and leaves the host alone."""
    apt = folder / "apt"
    for part in ("lists/partial", "archives/partial", "none"):
        (apt / part).mkdir(parents=True)
    (apt / "status").touch()
    (apt / "sources.list").write_text(f"deb {MIRROR} {SUITE} main\n")
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": apt,
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Dir::Etc::SourceList": apt / "sources.list",
        "Dir::Etc::SourceParts": apt / "none",
    }
    line = ["apt-get", "--yes", *(f"-o{key}={value}" for key, value in settings.items())]
    run(*line, "update")
    run(*line, "install", "--download-only", "--no-install-recommends", "python3", "libstdc++6")
    for package in apt.glob("archives/*.deb"):
        run("dpkg-deb", "--extract", package, folder)
    shutil.rmtree(apt)


def locked(*options):
    """Requirements as uv.lock has them."""
    plain = ("--frozen", "--no-dev", "--no-hashes", "--no-emit-project", "--no-header")
    return run(UV, "export", *plain, "--no-annotate", *options, cwd=ROOT)


@kept
def arm_packages(folder, requirements):
    target = ("--python-version", PYTHON, "--python-platform", "aarch64-manylinux_2_36")
    line = ("pip", "install", "--target", folder, *target, "--no-build", "--compile-bytecode")
    run(UV, *line, "--requirement", "-", input=requirements)


@kept
def conda(folder, *packages):
    run("micromamba", "create", "--yes", "--prefix", folder, "--channel", "conda-forge", *packages)


# Home Assistant would install these as it starts, but it is given no network.
_NEEDS_OF_INTEGRATIONS = """
import json, pathlib
from homeassistant import bootstrap, components, const
seen, left = set(), ["mqtt", *const.BASE_PLATFORMS, *bootstrap.DEFAULT_INTEGRATIONS]
while left:
    if (name := left.pop()) not in seen:
        seen.add(name)
        file = pathlib.Path(components.__file__).with_name(name) / "manifest.json"
        manifest = json.loads(file.read_text())
        print(*manifest.get("requirements", []), sep="\\n")
        left += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
"""


@kept
def home_assistant(folder):
    run(UV, "venv", "--python", conda("python=3.14") / "bin" / "python", folder)
    install = (UV, "--no-config", "pip", "install", "--python", folder)
    run(*install, "homeassistant")
    needs = run(folder / "bin" / "python", "-c", _NEEDS_OF_INTEGRATIONS)
    (pins,) = folder.glob("lib/*/site-packages/homeassistant/package_constraints.txt")
    run(*install, "--constraint", pins, "--requirement", "-", input=needs)


def copy_clone(target):
    """The files of this clone as they now are, without what git ignores."""
    for name in run("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, target / name)

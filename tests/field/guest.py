"""A Debian machine with a disk of its own, booted by systemd-nspawn."""

import contextlib
import fcntl
import os
import sqlite3
import struct
import subprocess
from pathlib import Path

import psutil

from tests.field.shell import run
from tests.field.supplies import copy_clone
from tests.processes import wait_for

# EXT4_IOC_SHUTDOWN with EXT4_GOING_FLAGS_NOLOGFLUSH: what is not yet on the disk never gets there.
_SHUTDOWN, _WITHOUT_FLUSHING = 0x8004587D, struct.pack("I", 2)
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


class Guest:
    def __init__(self, folder, debian, wheels, network):
        self.root, self._disk, self._network = folder / "root", folder / "disk", network
        self._wheels, self._log, self._nspawn = wheels, folder / "console.log", None
        self.root.mkdir(parents=True)
        run("mkfs.ext4", "-q", "-d", debian, self._disk, "4G")
        self._mount()

    def furnish(self):
        copy_clone(self.root / "root/clone")
        self.write("etc/pip.conf", "[global]\nno-index = true\nfind-links = /wheels\n")
        self.write("etc/apt/apt.conf.d/yes", 'APT::Get::Assume-Yes "true";\n')
        self.write("etc/machine-id", f"{os.urandom(16).hex()}\n")
        self.write("etc/resolv.conf", "")

    def write(self, name, text, mode=0o644):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        path.chmod(mode)

    def boot(self):
        if not self._is_mounted:
            self._mount()
        own = [f"--network-namespace-path=/run/netns/{self._network}", "--resolv-conf=off"]
        own += [f"--machine={self._network}", "--register=no", "--keep-unit", "--link-journal=no"]
        line = ["systemd-nspawn", "--boot", "-D", self.root, f"--bind-ro={self._wheels}:/wheels"]
        with self._log.open("ab") as log:
            self._nspawn = subprocess.Popen(
                [*line, *own, "--console=read-only"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=self._enter_own_cgroups,
            )
        self._init = wait_for(self._find_init, "systemd to start")
        state = "systemctl is-system-running"
        wait_for(lambda: self.sh(state, None).strip() in ("running", "degraded"), "the boot", 600)

    def sh(self, script, status=0):
        """As root, in the clone. It stops at the first command that fails."""
        assert self._init.is_running(), "its number may by now be a process of the host"
        enter = ["nsenter", "--all", "--target", self._init.pid, "env", "-i", _PATH, "HOME=/root"]
        shell = ["DEBIAN_FRONTEND=noninteractive", "bash", "-ec", f"cd /root/clone\n{script}"]
        return run(*enter, *shell, status=status, stdin=subprocess.DEVNULL)

    def show(self, unit, name):
        return self.sh(f"systemctl show --value --property {name} {unit}").strip()

    def query(self, file, sql):
        with contextlib.closing(
            sqlite3.connect(f"file:{self.root / file}?mode=ro", uri=True)
        ) as db:
            return db.execute(sql).fetchall()

    def reboot(self):
        self.sh("systemctl reboot", None)
        self._nspawn.wait(300)
        self.boot()

    def cut_power(self):
        assert self.root.is_mount(), "it would stop the host's own disk"
        root = os.open(self.root, os.O_RDONLY)
        fcntl.ioctl(root, _SHUTDOWN, _WITHOUT_FLUSHING)
        os.close(root)
        self._stop()
        # Other mount namespaces still hold the stopped file system, and mount would find that.
        run("cp", "--sparse=always", self._disk, copy := self._disk.with_suffix(".copy"))
        copy.replace(self._disk)

    def close(self):
        self._stop()
        self._disk.unlink()
        for group in filter(Path.exists, self._cgroups()):
            for folder, _, _ in os.walk(group, topdown=False):
                Path(folder).rmdir()

    def _stop(self):
        if self._nspawn and self._nspawn.poll() is None:
            for child in psutil.Process(self._nspawn.pid).children():
                child.kill()
            self._nspawn.wait(60)
        if self._is_mounted:
            run("umount", self.root)
            self._is_mounted = False

    def _mount(self):
        run("mount", "-o", "loop", self._disk, self.root)
        self._is_mounted = True

    def _find_init(self):
        assert self._nspawn.poll() is None, self._log.read_text()[-1000:]
        with contextlib.suppress(psutil.NoSuchProcess):
            children = psutil.Process(self._nspawn.pid).children()
            return next((each for each in children if each.name() == "systemd"), None)

    def _cgroups(self):
        """Two guests in one cgroup would take each other's services for their own."""
        top = Path("/sys/fs/cgroup")
        trees = [top] if (top / "cgroup.procs").exists() else [top / "systemd", top / "unified"]
        return [tree / self._network for tree in trees if tree.exists()]

    def _enter_own_cgroups(self):
        for group in self._cgroups():
            group.mkdir(exist_ok=True)
            (group / "cgroup.procs").write_text("0")

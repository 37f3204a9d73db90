"""docs/deployment.md, command by command, on two machines that a cable joins.

The tests are one story, in order. The camera is a script in place of rpicam-still.
"""

import contextlib
import json
import shlex
import shutil
import time
import tomllib

import pytest

from basestation.simulation.bed import Bed
from node.protocol.radio_tags import PICTURE_PORT, Tag
from tests.examples import blocks
from tests.field import shell, supplies
from tests.field.guest import Guest
from tests.lorawan.messages import chirpstack
from tests.processes import wait_for
from tests.wire import packets_of

STORE = "var/lib/private/sparsefield/station.db"
STATE = "var/lib/private/sparsefield-node"
CONFIG = "--config /etc/sparsefield/station.toml"
CAMERA = """#!/bin/sh
case "$*" in *--metadata*) printf 'ColourGains=[ 2.2, 1.5 ]\\nColourTemperature=5600\\n';; esac
while [ "$1" != --output ]; do shift; done
cp "$(ls /srv/scenes/* | shuf -n 1)" "$2"
"""
NVIDIA_MODPROBE = '#!/bin/sh\necho "$(id -u) $*" >> /run/nvidia-modprobe\n'


def manual(heading, page="deployment.md"):
    return "".join(blocks(page, "sh", heading))


@pytest.fixture(scope="module")
def machines(need, debian, tmp_path_factory):
    need("systemd-nspawn", "mkfs.ext4", "nsenter", "ip")
    wheels = supplies.wheels(*supplies.station_requirements(), "hatchling")
    with contextlib.ExitStack() as stack:
        networks = [stack.enter_context(shell.namespace()) for _ in range(2)]
        shell.join(dict(zip(networks, ["192.0.2.1", "192.0.2.2"], strict=True)))
        guests = []
        for network in networks:
            guest = Guest(tmp_path_factory.mktemp("guest"), debian, wheels, network)
            guests.append(stack.enter_context(contextlib.closing(guest)))
            guest.furnish()
            guest.write("etc/hosts", "127.0.0.1 localhost\n192.0.2.1 station.local\n")
            guest.boot()
        yield guests


@pytest.fixture(scope="module")
def station(machines):
    guest = machines[0]
    guest.write("usr/local/bin/nvidia-modprobe", NVIDIA_MODPROBE, 0o755)
    guest.printed = guest.sh(manual("Set up the station"))
    return guest


@pytest.fixture(scope="module")
def pi(machines, station):
    guest = machines[1]
    guest.write("usr/local/bin/rpicam-still", CAMERA, 0o755)
    (scenes := guest.root / "srv/scenes").mkdir()
    for number in range(8):
        Bed().picture(0.3 + number / 20, number).save(scenes / f"{number}.jpg")
    shutil.copy(station.root / "etc/sparsefield/broker/nodes/bed-1.toml", guest.root / "root/clone")
    guest.sh(manual("Set up a camera node"))
    return guest


def count(station, rows):
    return station.query(STORE, f"SELECT count(*) FROM {rows}")[0][0]


def wait_for_frames(station, more):
    wanted = count(station, "frames") + more
    wait_for(lambda: count(station, "frames") >= wanted, f"{more} more frames", 300)


def status_of(station, name):
    nodes = json.loads(station.sh(f"sparsefield status --json {CONFIG}"))["nodes"]
    return next(node for node in nodes if node["name"] == name)


def set_pace(pi, seconds):
    edit = f"/^every/d; s/^source.*/&\\nevery = {seconds}/"
    pi.sh(f"sed -i '{edit}' /etc/sparsefield/node.toml; sync; systemctl restart sparsefield-node")


def test_the_first_picture_reaches_the_page(station, pi):
    assert "certificate is good" in station.printed and "ok      store" in station.printed
    assert (pi.root / "root/clone/preview.jpg").exists()
    wait_for(lambda: count(station, "pictures"), "the picture", 300)
    station.sh("curl -fo latest.png http://127.0.0.1:8080/api/nodes/bed-1/latest.png")
    assert (station.root / "root/clone/latest.png").read_bytes().startswith(b"\x89PNG")
    pi.sh("curl http://station.local:8080/", status=7)  # Refused: it is for its own machine.


def test_the_services_are_sandboxed(station, pi):
    for guest, unit in [(station, "sparsefield"), (pi, "sparsefield-node")]:
        main = guest.show(unit, "MainPID")
        facts = dict(line.split(":") for line in guest.sh(f"cat /proc/{main}/status").splitlines())
        assert int(facts["Uid"].split()[0]) > 60000 and int(facts["Seccomp"]) == 2
        assert int(facts["CapEff"], 16) == 0
        guest.sh(f"nsenter --mount --target {main} touch /var/lib/{unit}/lock")
        for forbidden in ("touch /opt/sparsefield/x", "touch /etc/x", "ls /root/clone/deploy"):
            guest.sh(f"! nsenter --mount --target {main} {forbidden}")
    broker = station.show("sparsefield-broker", "MainPID")
    assert station.sh(f"ps -o user= {broker}").strip() == "mosquitto"
    assert station.sh("cat /run/nvidia-modprobe").splitlines() == ["0 -c 0 -c 255", "0 -u -c 0"]


def test_the_watchdog_restarts_a_service_that_hangs_and_no_other(station, pi):
    services = [(station, "sparsefield"), (pi, "sparsefield-node")]
    time.sleep(130)  # Longer than WatchdogSec.
    for guest, unit in services:
        assert guest.show(unit, "NRestarts") == "0"
        guest.sh(f"kill -STOP {guest.show(unit, 'MainPID')}")
    for guest, unit in services:
        wait_for(lambda g=guest, u=unit: g.show(u, "NRestarts") == "1", "the watchdog", 400)
        assert "Watchdog timeout" in guest.sh(f"journalctl -u {unit}")
    wait_for(lambda: count(station, "pictures") >= 2, "the restarted node's picture", 900)


def test_a_login_is_added_and_another_withdrawn(station):
    def send(name, status):
        line = f"--config {name}.toml --state /tmp/{name} --camera latest.png --once --wait 20"
        return station.sh(f"/opt/sparsefield/bin/sparsefield-node run {line} 2>&1", status)

    station.sh("cp /etc/sparsefield/broker/nodes/bed-2.toml .")
    station.sh(manual("Logins") + "cp /etc/sparsefield/broker/nodes/bed-3.toml .")
    send("bed-3", 0)
    assert "Not authorized" in send("bed-2", 75)


def test_both_machines_carry_on_after_a_reboot(station, pi):
    set_pace(pi, 2)
    for guest in (station, pi):
        guest.reboot()
        assert guest.sh("systemctl --failed --no-legend") == ""
        wait_for_frames(station, 3)
    assert status_of(station, "bed-1")["gaps"] == []


@pytest.mark.parametrize("victim", ["station", "pi", "station", "pi"])
def test_a_power_cut_in_the_middle_of_writing_loses_no_frame(victim, station, pi):
    guest, file = (station, STORE) if victim == "station" else (pi, f"{STATE}/spool.db")
    wait_for_frames(station, 5)
    journal = guest.root / f"{file}-wal"
    written = journal.stat().st_mtime_ns
    while journal.stat().st_mtime_ns == written:
        time.sleep(0.0005)
    guest.write("unsynced", "this shows that the cut loses what a real one would")
    guest.cut_power()
    guest.boot()
    assert guest.sh("cat /unsynced", None) == ""
    wait_for_frames(station, 5)
    wait_for(lambda: not status_of(station, "bed-1")["gaps"], "the frames that waited", 300)
    assert station.query(STORE, "PRAGMA integrity_check") == [("ok",)]
    assert count(station, "streams JOIN nodes ON nodes.id = node_id WHERE name = 'bed-1'") == 1
    assert count(station, "rejects") == 0 and not list((pi.root / STATE).rglob("*.damaged"))


def test_originals_are_kept_on_another_disk_and_its_absence_is_told(station, pi):
    pi.sh("mkdir /mnt/disk; mount -t tmpfs -o mode=755 disk /mnt/disk")
    pi.sh(manual("Keep originals on another disk"))
    wait_for(lambda: pi.sh("ls /mnt/disk/originals/*.jpg", None), "an original")
    for fault, cause in [
        ("chown -R root /mnt/disk/originals", "may not write there"),
        ("mv /mnt/disk/originals /mnt/disk/gone", "read-only"),
    ]:
        pi.sh(f"{fault}; systemctl restart sparsefield-node")
        wait_for(lambda c=cause: c in pi.sh("journalctl -u sparsefield-node"), cause)
        wait_for_frames(station, 2)
    pi.sh("sed -i '/camera.originals/,$d' /etc/sparsefield/node.toml")


def test_the_timer_takes_a_picture_at_each_turn_and_after_a_reboot(station, pi):
    pi.sh("sed -i '/^every/d' /etc/sparsefield/node.toml")
    pi.write(
        "etc/systemd/system/sparsefield-node.timer.d/soon.conf", "[Timer]\nOnUnitActiveSec=20\n"
    )
    pi.sh(manual("Boards that sleep", "cameras.md"))
    wait_for_frames(station, 2)
    pi.reboot()
    wait_for_frames(station, 2)
    wait_for(lambda: pi.show("sparsefield-node", "ActiveState") == "inactive", "a run to end")
    assert pi.show("sparsefield-node", "Result") == "success"
    pi.sh("systemctl stop sparsefield-node.timer sparsefield-node")


def test_roots_commands_and_a_restore_leave_the_station_working(station, pi):
    wait_for(lambda: not count(station, "frames WHERE state = 0"), "all to be solved", 600)
    assert count(station, "frames WHERE state != 1") == 0
    assert "bed-1" in station.sh(manual("Running it"))
    assert list((station.root / "root/clone/results/bed-1").glob("*.png"))
    frames = count(station, "frames")
    station.sh(manual("Restore a backup"))
    assert count(station, "frames") == frames
    pi.sh("systemctl start sparsefield-node")
    assert count(station, "frames") == frames + 1
    wait_for(lambda: not count(station, "frames WHERE state != 1"), "all to be solved", 600)


def test_chirpstacks_ports_and_broker_are_left_to_it(station):
    station.sh("systemctl stop sparsefield")
    station.sh("systemd-run -p Type=exec python3 -m http.server 8080 --directory /srv")
    wait_for(lambda: station.sh("curl -s http://127.0.0.1:8080/", None), "the other program")
    assert "Set another http.port" in station.sh(f"sparsefield doctor {CONFIG}", status=1)
    settings = blocks("lorawan.md", "toml", "4. The station")[0]
    station.sh(f"echo {shlex.quote(settings)} >> /etc/sparsefield/station.toml")
    station.sh(manual("Losing nothing in a restart", "lorawan.md"))
    station.sh("systemctl start sparsefield")
    health = f"curl -fs http://127.0.0.1:{tomllib.loads(settings)['http']['port']}/healthz"
    wait_for(lambda: station.sh(health, None), "both brokers to be connected")

    frames = count(station, "frames")
    station.sh("systemctl stop sparsefield")
    uplink = chirpstack(PICTURE_PORT, Tag(1, 0, 0, False).to_bytes() + packets_of(0)[0], 0)
    code = f"import paho.mqtt.publish as p; p.single(*{uplink!r}, qos=1, hostname='127.0.0.1')"
    station.sh(f"/opt/sparsefield/bin/python -c {shlex.quote(code)}")
    station.reboot()
    wait_for(lambda: count(station, "frames") == frames + 1, "the uplink that waited")

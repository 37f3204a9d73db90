"""Backups, dumps and commands, when the user or the disk gets in the way."""

import resource
import shutil

import pytest

from basestation.admin.backup import back_up
from basestation.admin.dump import dump_store
from basestation.cli import main
from node.errors import SparsefieldError
from tests.basestation.season.rig import DAY, Camera, photo


def test_after_a_restore_a_backup_spares_frames_that_only_the_old_one_holds(rig, tmp_path):
    camera, monday, friday = Camera(rig, "cam"), tmp_path / "monday", tmp_path / "friday"
    camera.film([photo(0)])
    back_up(rig.data, monday)
    lost = camera.capture(photo(1))
    camera.deliver(lost)
    back_up(rig.data, friday)
    rig.restore(monday)
    camera.film(map(photo, range(2, 6)))
    with pytest.raises(SparsefieldError, match=r"1 frames that this one lacks.*new folder"):
        back_up(rig.data, friday)
    camera.deliver(lost)
    assert back_up(rig.data, friday) == 6
    camera.film([photo(6)], every=9 * DAY)
    assert rig.retain(days=5) == 6 and back_up(rig.data, friday) == 1


def test_each_node_gets_a_folder_of_its_own_on_any_disk(rig, tmp_path):
    names = ["crop.csv", "Crop-Daily.CSV", "bed", "Bed", "bed.", "pot"]
    for name in names:
        Camera(rig, name).film([photo(0)])
    assert dump_store(rig.db, tmp_path / "out") == dict.fromkeys(names, 1)
    found = {path.parent.name for path in tmp_path.glob("out/*/*.png")}
    assert found == {"crop.csv+1", "Crop-Daily.CSV+2", "bed", "Bed+4", "bed.+5", "pot"}
    assert (tmp_path / "out/crop.csv").read_text().count("\n") == 7


def test_on_a_full_disk_a_stopped_station_can_be_read_and_the_rest_names_the_cause(
    rig, monkeypatch, capsys
):
    Camera(rig, "cam").film([photo(0)])
    rig.stop()
    full = shutil.disk_usage(rig.data)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: full)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, usual[1]))
    try:
        codes = [main([name, "--data", str(rig.data)]) for name in ("status", "earlier", "rebuild")]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    said = capsys.readouterr()
    assert codes == [0, 0, 1] and "cam" in said.out and "the disk is full" in said.err

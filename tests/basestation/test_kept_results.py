import shutil

import pytest

from basestation.admin.kept_results import list_earlier
from basestation.cli import main
from basestation.data_folder import open_store
from basestation.store.queue import queued_count
from tests.processes import Station, wait_for
from tests.wire import Sender, envelope_of

OLD = b"made by an older model"


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    with Station(tmp_path_factory.mktemp("earlier"), "--workers", 1) as station:
        with Sender(station.broker, "bed") as node:
            node.deliver(*map(envelope_of, range(3)))
        wait_for(lambda: not station.count("frames WHERE state = 0"), "the frames to be solved")
    return station.data


@pytest.fixture
def data(solved, tmp_path):
    with open_store(shutil.copytree(solved, tmp_path / "data")) as db:
        db.execute("UPDATE pictures SET file = ?", (OLD,))
    return tmp_path / "data"


def run(data, *line):
    return main([*map(str, line), "--data", str(data)])


def stored(data):
    with open_store(data) as db:
        return {png for (png,) in db.execute("SELECT file FROM pictures")}, queued_count(db)


def test_rebuild_keeps_the_earlier_results_until_they_are_dropped(data, tmp_path, capsys):
    (data / "earlier" / ".partial" / "of-a-killed-run").mkdir(parents=True)
    assert run(data, "rebuild") == 0
    (kept,) = list_earlier(data)
    assert sorted(path.name for path in kept.iterdir()) == ["bed", "crop-daily.csv", "crop.csv"]
    assert [path.read_bytes() for path in kept.glob("bed/*.png")] == [OLD] * 3
    assert OLD not in stored(data)[0]

    assert run(data, "earlier") == 0 and kept.name in capsys.readouterr().out
    assert run(data, "backup", "--out", tmp_path / "copy") == 0
    assert run(data, "earlier", "--drop", kept.name, "..") == 1 and kept.exists()
    assert run(data, "earlier", "--drop", kept.name) == 0
    assert [path.name for path in (data / "earlier").iterdir()] == ["lock"]
    assert len(list((tmp_path / "copy").glob(f"earlier/{kept.name}/bed/*.png"))) == 3


def test_nothing_is_rebuilt_if_the_disk_is_too_full_to_keep_the_results(data, monkeypatch, capsys):
    nearly_full = shutil.disk_usage(data)._replace(total=10**10, free=150 * 10**6)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: nearly_full)
    monkeypatch.setattr("basestation.admin.kept_results._STEPS_BETWEEN_CHECKS", 50)
    assert run(data, "rebuild") == 1 and "too full" in capsys.readouterr().err
    assert stored(data) == ({OLD}, 0)
    assert [path.name for path in (data / "earlier").iterdir()] == ["lock"]

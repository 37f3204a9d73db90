from PIL import Image

from basestation.alerts.settings import AlertSettings
from basestation.alerts.watch import Watch
from basestation.data_folder import open_store
from basestation.store import judging
from benchmarks.interfaces.season import write_season
from tests.scenes import bed_picture


def test_the_watch_does_not_rest_until_a_backlog_is_judged_and_misses_nothing_in_it(tmp_path):
    Image.fromarray(bed_picture()).save(tmp_path / "bed.png")
    write_season(tmp_path / "data", 1, 3, tmp_path / "bed.png")
    with open_store(tmp_path / "data") as db:
        db.execute("UPDATE frames SET unjudged = sequence >= 180")
        db.execute("UPDATE readings SET cover = iif(frame_id BETWEEN 370 AND 400, 5, 50)")
        told = []
        watch = Watch(db, AlertSettings(), lambda _, alert: told.append(alert))
        assert watch.look()
        while watch.look():
            pass
        assert not judging.waiting(db)
    assert [bool(alert.cleared) for alert in told if alert.kind == "fall"] == [False, True]

"""Packed days are only a short cut: every table is the same without them."""

import contextlib
import shutil

import pytest
from PIL import Image

from basestation.data_folder import open_store
from basestation.kinds.pictures.crop.packs import pack_some
from basestation.kinds.pictures.crop.readings import read_curve
from basestation.kinds.pictures.crop.tables import daily_csv, frames_csv
from basestation.store.labels import SiteLabels
from benchmarks.interfaces.season import write_season
from tests.scenes import bed_picture

SOME = "BETWEEN 400 AND 403"
PACKED = "SELECT count(curve) FROM packs"


@pytest.fixture(scope="module")
def season(tmp_path_factory):
    folder = tmp_path_factory.mktemp("season")
    Image.fromarray(bed_picture()).save(folder / "bed.png")
    write_season(folder / "data", 1, 6, folder / "bed.png")
    return folder / "data"


@pytest.fixture
def db(season, tmp_path):
    with contextlib.ExitStack() as stack:
        yield stack.enter_context(open_store(shutil.copytree(season, tmp_path / "data")))


def tables(db):
    return ["".join(table(db, SiteLabels("Asia/Kolkata"))) for table in (frames_csv, daily_csv)]


@pytest.mark.parametrize(
    "change",
    [
        f"UPDATE readings SET cover = 1 WHERE frame_id {SOME}",
        f"UPDATE readings SET captured = captured + 86401 WHERE frame_id {SOME}",
        f"UPDATE readings SET captured = -frame_id WHERE frame_id {SOME}",
        "REPLACE INTO readings SELECT region_id, captured, frame_id, 1, 1, 1, 0, 1, 1, 1"
        f" FROM readings WHERE frame_id {SOME}",
        f"DELETE FROM frames WHERE id {SOME}",
        f"UPDATE frames SET timing = 'guess' WHERE id {SOME}",
        f"UPDATE pictures SET model = 'site, é' WHERE frame_id {SOME}",
    ],
)
def test_a_change_to_a_packed_day_shows_at_once(db, change):
    before, (packed,) = tables(db), db.execute(PACKED).fetchone()
    db.execute(change)
    assert 1 <= db.execute(PACKED).fetchone()[0] < packed
    at_once = tables(db)
    while pack_some(db):
        pass
    assert db.execute(PACKED).fetchone()[0] >= packed and tables(db) == at_once != before
    db.execute("UPDATE packs SET curve = NULL, sources = NULL")
    assert tables(db) == at_once
    assert at_once[0].count("\n") == 1 + db.execute("SELECT count(*) FROM readings").fetchone()[0]


def test_a_span_ends_where_it_should_in_packed_days_and_others(db):
    times = [time for (time,) in db.execute("SELECT captured FROM readings ORDER BY 1")]
    for first, last in ((0, 863), (1, 300), (300, 301), (500, 862)):
        curve = read_curve(db, [1], times[first], times[last])
        assert curve["captured"].tolist() == times[first : last + 1]

import pytest
from PIL import Image

from basestation.admin.status import unfinished
from basestation.data_folder import open_store
from basestation.kinds.pictures.crop import drawing, regions
from basestation.kinds.pictures.crop.backlog import measure_backlog
from basestation.kinds.pictures.recording import Decoded, record_picture
from basestation.kinds.pictures.table import Picture
from basestation.store.database import transaction
from benchmarks.interfaces.season import write_season
from node.packets.trailer import CropReport
from tests.scenes import bed_picture


def test_regions_drawn_one_after_another_each_get_every_picture_in_one_pass(tmp_path):
    Image.fromarray(bed_picture()).save(tmp_path / "bed.png")
    write_season(tmp_path / "data", 1, 7, tmp_path / "bed.png")
    with open_store(tmp_path / "data") as db:
        for name in "abc":
            drawing.draw_regions(db, 1, {name: (0, 0, 0.5, 1)})
            assert measure_backlog(db)
        assert len(unfinished(db)) == 1
        steps = len(list(iter(lambda: measure_backlog(db), False)))
        counts = db.execute("SELECT count(*) FROM readings GROUP BY region_id").fetchall()
        assert [count for (count,) in counts] == [7 * 144] * 4 and steps <= 6
        assert not unfinished(db)
        assert not any(region.pending for region in regions.list_regions(db, 1))


@pytest.mark.parametrize("step", [6, 144], ids=["hourly", "daily"])
@pytest.mark.parametrize(("detail", "days"), [(0.03, 3), (0.005, 6)], ids=["smoother", "blank"])
def test_a_smoother_view_is_flagged_for_three_days_and_a_blank_for_good(
    tmp_path, step, detail, days
):
    Image.fromarray(picture := bed_picture()).save(tmp_path / "bed.png")
    write_season(tmp_path / "data", 1, 14, tmp_path / "bed.png")
    report = CropReport.of(Image.fromarray(picture), {}, (64, 64))
    with open_store(tmp_path / "data") as db, transaction(db):
        db.execute("DELETE FROM frames WHERE sequence % ?", (step,))
        for (frame,) in db.execute("SELECT id FROM frames ORDER BY id").fetchall():
            row = Picture(frame, "auto", "", 9, 1, False, True, 0.1, b"")
            row = row._replace(detail=detail) if frame > 8 * 144 else row
            record_picture(db, 1, Decoded(row, picture, report))
        flagged = [frame for (frame,) in db.execute("SELECT frame_id FROM readings WHERE flags")]
    assert flagged[0] == 8 * 144 + 1 and days <= len(flagged) * step / 144 <= days + 1

from PIL import Image

from basestation.crop import regions
from basestation.crop.recording import measure_backlog
from basestation.data_folder import open_store
from benchmarks.interfaces.season import write_season
from tests.scenes import bed_picture


def test_regions_drawn_one_after_another_each_get_every_picture_in_one_pass(tmp_path):
    Image.fromarray(bed_picture()).save(tmp_path / "bed.png")
    write_season(tmp_path / "data", 1, 7, tmp_path / "bed.png")
    with open_store(tmp_path / "data") as db:
        for name in "abc":
            regions.draw_region(db, 1, name, (0, 0, 0.5, 1))
            assert measure_backlog(db)
        steps = len(list(iter(lambda: measure_backlog(db), False)))
        counts = db.execute("SELECT count(*) FROM readings GROUP BY region_id").fetchall()
        assert [count for (count,) in counts] == [7 * 144] * 4 and steps <= 6
        assert not any(region.pending for region in regions.list_regions(db, 1))

import csv

from PIL import Image

from basestation.simulation.demo.scenery import Scenery
from tests.processes import write_pictures


def test_the_demo_writes_each_original_beside_its_reconstructions(command, tmp_path):
    said = command("sparsefield", "demo", "--frames", 3, "--out", tmp_path).stdout
    assert str(tmp_path / "comparison") in said
    with (tmp_path / "comparison" / "scores.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["node"] for row in rows] == ["dense", "shaped", "changes"] * 3
    assert all(float(row["psnr_db"]) > 20 and int(row["bytes"]) < 700 for row in rows)
    assert Image.open(tmp_path / "comparison" / "000002.png").width > 4 * 256
    with (tmp_path / "soil" / "summary.csv").open() as file:
        water = [float(row["water_ml"]) for row in csv.DictReader(file)]
    assert len(water) == 3 and water == sorted(water)
    assert len(list((tmp_path / "soil").glob("*.png"))) == 3


def test_a_broken_picture_is_named_and_the_others_shown(tmp_path, caplog):
    pictures = write_pictures(tmp_path / "in", 4)
    (pictures / "0001.png").write_text("broken")
    scenery = Scenery(tmp_path / "camera")
    scenery.show(pictures, 2)
    assert [path.resolve().name for path in sorted(scenery.folder.iterdir())] == [
        "0000.png",
        "0002.png",
    ]
    assert scenery.unreadable == 1 and "0001.png" in caplog.text

"""What users change in mid-season leaves a true record."""

import dataclasses

import numpy as np
import pytest
from PIL import Image

from basestation.config import load_config
from basestation.kinds.pictures.crop import drawing
from basestation.kinds.pictures.crop.backlog import measure_backlog
from basestation.kinds.pictures.crop.regions import list_regions
from basestation.store import queue
from basestation.store.events import Event, add_event
from basestation.store.label_history import change_labels, take_up_settings
from basestation.store.removal import delete_node
from node.crop import Layout, measure
from node.crop.areas import Polygon
from tests.basestation.season.rig import DAY, HOUR, Camera, Sensor
from tests.pots import THIRDS, pots

LEFT, RIGHT = THIRDS["pot-1"], THIRDS["pot-3"]


def growing(day):
    return pots(10 + 3 * day, 25 + 3 * day, 50 + 3 * day)


def column(rows, name):
    return [float(row[name]) if row[name] else None for row in rows]


def catch_up(rig):
    rig.settle()
    while measure_backlog(rig.db):
        pass


@pytest.mark.parametrize(
    ("change", "region", "cause"),
    [
        ({"regions": {"a": RIGHT, "b": LEFT}}, "a", "a was moved"),
        ({"crop": (2 / 3, 0, 1 / 3, 1)}, "frame", "the crop was changed"),
        ({"regions": {"a": RIGHT, "b": LEFT}}, "b", ""),
    ],
)
def test_no_slope_crosses_a_change_on_the_node(rig, change, region, cause):
    camera = Camera(rig, "bed", layout=Layout(regions={"a": LEFT, "b": LEFT}))
    camera.film(map(growing, range(4)), DAY)
    camera.layout = dataclasses.replace(camera.layout, **change)
    camera.film(map(growing, range(4, 8)), DAY)
    days = rig.days("bed", region)
    assert column(days, "growth_points_a_day") == pytest.approx([3] * 8, abs=0.2)
    assert [day["break_cause"] for day in days] == [""] * 4 + [cause] + [""] * 3
    assert column(rig.rows("bed", region), "curve_part") == [1] * 4 + [1 + bool(cause)] * 4
    assert rig.alerts() == []


def test_a_view_that_shifts_and_is_put_back_has_a_break_at_each(rig):
    picture = pots(20, 40, 60)
    Camera(rig, "bed").film([picture] * 11 + [np.roll(picture, 12, 1)] * 5 + [picture] * 4)
    assert column(rig.rows("bed"), "curve_part") == [1] * 11 + [2] * 5 + [3] * 4


def test_a_drawn_region_keeps_its_old_place_before_a_move_even_through_a_rebuild(rig):
    Camera(rig, "bed").film(map(growing, range(6)), DAY)
    drawing.draw_regions(rig.db, 1, {"pot": LEFT})
    catch_up(rig)
    before, drawn = column(rig.days("bed", "pot"), "cover_percent"), list_regions(rig.db, 1)[1]
    triangle = Polygon(((0.7, 0), (1, 0), (1, 1)))
    drawing.move_region(rig.db, 1, drawn, triangle, rig.clock.now - 2.5 * DAY)
    drawing.rename_region(rig.db, 1, drawn, "moved pot")
    for _ in range(2):
        catch_up(rig)
        days = rig.days("bed", "moved pot")
        assert column(days, "cover_percent")[:3] == pytest.approx(before[:3], abs=2)
        assert min(column(days, "cover_percent")[3:]) > 45
        assert column(days, "curve_part") == [1, 1, 1, 2, 2, 2]
        queue.requeue(rig.db, 1, 1)
    drawing.move_region(rig.db, 1, drawn, RIGHT, 0)
    catch_up(rig)
    days = rig.days("bed", "moved pot")
    assert min(column(days, "cover_percent")) > 40 and set(column(days, "curve_part")) == {1}


def test_a_day_that_is_left_out_is_in_no_figure_and_says_why(rig):
    Camera(rig, "bed").film([growing(0), pots(90, 90, 90), growing(2)], DAY)
    middle = rig.clock.now - DAY
    add_event(rig.db, 1, Event("left_out", middle - HOUR, "=fleece on", middle + HOUR))
    days = rig.days("bed", "frame")
    assert column(days, "growth_points_a_day") == pytest.approx([3, None, 3], abs=0.2)
    assert (days[1]["left_out"], days[1]["day_notes"]) == ("1", "'=fleece on")
    assert [row["flags"] for row in rig.rows("bed")] == ["", "left_out", ""]


def test_a_new_seasons_labels_leave_the_old_rows_alone(rig):
    def restart_with(**labels):
        rig.config = load_config(None, {"data": rig.data, "nodes": {"bed": {"labels": labels}}})
        take_up_settings(rig.db, rig.config.site)

    def labelled():
        return [(row["treatment"], row.get("variety")) for row in rig.rows("bed")]

    camera = Camera(rig, "bed")
    camera.film([growing(0)], DAY)
    restart_with(treatment="dry")
    restart_with(treatment="wet", variety="oat")
    restart_with(treatment="salt", variety="oat")
    camera.film([growing(1)], DAY)
    assert labelled() == [("dry", ""), ("salt", "oat")]
    change_labels(rig.db, {"bed": {"": {"variety": "rye"}}}, None)
    restart_with(treatment="salt", variety="oat")
    assert labelled() == [("dry", ""), ("salt", "rye")]
    change_labels(rig.db, {"bed": {"": {"treatment": "none"}}}, 0)
    assert labelled() == [("none", ""), ("none", "rye")]


def test_area_follows_the_scale_through_a_change_of_crop(rig):
    camera = Camera(rig, "bed", layout=Layout(regions={"a": RIGHT}))
    camera.film([pots(0, 0, 60)], DAY)
    camera.layout = Layout((2 / 3, 0, 1 / 3, 1), {"a": (0, 0, 1, 1)})
    camera.film([pots(0, 0, 60)], DAY)
    change_labels(rig.db, {"bed": {"": {"view_cm2": "900"}}}, None)
    for region in ("a", "frame"):
        assert column(rig.days("bed", region), "canopy_cm2") == pytest.approx([180] * 2, abs=1)


def test_import_measures_regions_that_took_turns_or_came_later_and_dates_a_radios_move(rig):
    strips = {f"s{n}": (0, n / 16, 1, 1 / 16) for n in range(16)}
    camera = Camera(rig, "bed", keeps_card=True, layout=Layout(regions=strips), tells_layouts=False)
    pictures = [pots(10 + 3 * day, 25, 50, leaf=(70 + 5 * day, 130, 55)) for day in range(4)]
    camera.film(pictures[:2], DAY)
    camera.layout = Layout(regions=strips | {"s0": RIGHT, "late": LEFT})
    camera.film(pictures[2:], DAY)
    drawing.draw_regions(rig.db, 1, {"drawn": LEFT})
    assert len(rig.rows("bed")) < 4 * 17
    assert "4 originals are measured again" in rig.import_card(camera)
    for _ in range(2):
        rows = [row for row in rig.rows("bed") if row["measured_on"] == "original"]
        assert len(rows) == 4 * 19 and {row["hues_measured_on"] for row in rows} == {"original"}
        for name, box in (("late", LEFT), ("drawn", LEFT), ("s9", strips["s9"])):
            true = [measure(Image.fromarray(each), box).cover for each in pictures]
            own = [row for row in rows if row["region"] == name]
            assert column(own, "cover_percent") == pytest.approx(true, abs=0.11)
        queue.requeue(rig.db, 1, 1)
    late = rig.rows("bed", "late")
    assert column(late, "canopy_gcc") == pytest.approx(
        [130 / (255 + 5 * d) for d in range(4)], abs=3e-3
    )
    red = [each[:, :32, 0].sum() / each[:, :32].sum() for each in pictures]
    assert column(late, "rcc") == pytest.approx(red, abs=1e-5)
    assert column(rig.rows("bed", "s0"), "curve_part") == [1, 1, 2, 2]
    assert "measured again" not in rig.import_card(camera)


def test_a_deleted_node_leaves_no_row_and_its_neighbour_loses_none(rig):
    def counts():
        names = rig.db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        shared = ("eras", "sqlite_sequence", "calibrations")
        query = "SELECT count(*) FROM {}"
        return {
            n: rig.db.execute(query.format(n)).fetchone()[0] for (n,) in names if n not in shared
        }

    Camera(rig, "stays").film([growing(0)])
    before = counts()
    camera = Camera(rig, "goes", way="changes", keeps_card=True, layout=Layout(regions=THIRDS))
    camera.film(map(growing, range(2)))
    Sensor(rig, "soil").send(0.5)
    drawing.draw_regions(rig.db, 2, {"drawn": LEFT})
    rig.import_card(camera)
    add_event(rig.db, 2, Event("note", rig.clock.now, "sown"))
    change_labels(rig.db, {"goes": {"": {"plot": "1"}}}, None)
    rig.settle()
    queue.requeue(rig.db, 2, 1)
    turn = queue.next_turn(rig.db, 2, 1, rig.clock.now, 4, previews=False)
    for node_id in (2, 3):
        delete_node(rig.db, node_id)
    assert queue.is_stale(rig.db, turn) and not queue.next_turn(rig.db, 2, 1, 0, 4, previews=False)
    assert counts() == before

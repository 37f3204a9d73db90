"""Figures that are read on reconstructions say so, and forgotten readings stay forgotten."""

import math

import pytest

from basestation.kinds.pictures.crop import drawing
from basestation.kinds.pictures.crop.regions import list_regions
from basestation.kinds.pictures.trial.figure import draw_comparison
from basestation.kinds.pictures.trial.means import compare
from basestation.kinds.pictures.trial.plots import read_plots
from basestation.kinds.pictures.trial.seasons import seasons_of
from basestation.store import queue
from basestation.support.times import ALWAYS
from node.crop import Layout
from tests.basestation.season.rig import DAY, Camera
from tests.basestation.season.test_history import LEFT, RIGHT, catch_up, column, growing


def test_hues_are_marked_as_estimates_until_the_card_is_imported(rig):
    camera = Camera(rig, "bed", keeps_card=True, layout=Layout())
    camera.film(map(growing, range(3)), DAY)
    for source in ("reconstruction", "original"):
        assert {day["hues_measured_on"] for day in rig.days("bed", "frame")} == {source}
        plots = list(read_plots(rig.db, rig.config.site, ALWAYS))
        figure = draw_comparison(compare(plots, "node", "rcc_mean"), "svg")
        assert (b"estimated" in figure) == (source == "reconstruction")
        assert seasons_of(plots, "canopy_gcc")[0].measured_on == source
        assert not compare(plots, "node", "cover_percent").groups[0].days[0].estimated
        rig.import_card(camera)


def test_a_drawn_regions_days_say_how_far_their_cover_may_be_off(rig):
    Camera(rig, "bed").film(map(growing, range(3)), DAY)
    drawing.draw_regions(rig.db, 1, {"pot": LEFT})
    catch_up(rig)
    rig.db.execute("UPDATE pictures SET file = x'00' WHERE frame_id = 3")
    *days, damaged = rig.days("bed", "pot")
    for day, true in zip(days, (10, 13), strict=True):
        assert abs(float(day["cover_percent"]) - true) < float(day["cover_doubt"]) < 30
    assert column([damaged, *rig.days("bed", "frame")], "cover_doubt") == [None] * 4


@pytest.mark.parametrize(("days_back", "kept"), [(math.inf, 0), (1.5, 2)], ids=["erased", "moved"])
def test_a_rebuild_does_not_bring_back_what_the_node_read_in_an_old_place(rig, days_back, kept):
    camera = Camera(rig, "bed", layout=Layout(regions={"pot": LEFT, "other": RIGHT}))
    camera.film(map(growing, range(4)), DAY)
    drawing.forget_measured(rig.db, 1, "pot", rig.clock.now - days_back * DAY)
    for later in (0, 1):
        queue.requeue(rig.db, 1, 1)
        assert len(rig.rows("bed", "pot")) == kept + later
        assert len(rig.rows("bed", "other")) == 4 + later
        assert ("pot" in [region.key for region in list_regions(rig.db, 1)]) == bool(kept + later)
        camera.film([growing(4)], DAY)

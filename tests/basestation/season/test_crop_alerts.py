"""What a grower is told of a crop and its nodes."""

from basestation.store.alerts import Incidents, list_alerts
from basestation.store.nodes import set_retired, set_title
from basestation.store.thresholds import Threshold, remove_threshold, set_threshold
from node.crop import Layout
from node.protocol.heartbeat import Heartbeat
from tests.basestation.season.rig import DAY, HOUR, Camera, Sensor
from tests.pots import THIRDS, pots


def told(rig):
    rig.settle()
    ends = {(False, False): "", (True, False): "over: ", (True, True): "dismissed: "}
    return [ends[bool(a.cleared), a.dismissed] + a.message for a in rig.told if a.kind != "silent"]


def dismiss(rig):
    assert Incidents(rig.db, lambda _, alert: rig.told.append(alert)).dismiss(rig.told[-1].id)


def test_one_dead_pot_is_named_and_stays_so_until_it_is_back(rig):
    camera = Camera(rig, "bed", layout=Layout(regions=THIRDS))
    camera.film([pots(80, 54, 80)] * 10 + [pots(80, 1, 80)] * 4, 2 * HOUR)
    (message,) = told(rig)
    assert message.endswith(detail := "canopy cover in pot-2 fell from 54% to 1%")
    camera.film([pots(80, 1, 80)] * 4, 2 * DAY)
    assert [alert.message for alert in list_alerts(rig.db, 0)] == [f"bed: {detail}"]
    camera.film([pots(80, 50, 80)] * 3, DAY)
    assert f"over: {message}" in told(rig)


def test_a_slow_decline_fires_and_once_dismissed_is_neither_repeated_nor_called_over(rig):
    camera = Camera(rig, "bed")
    camera.film([pots(*[49 - 26 / 7 * max(0, day - 2)] * 3) for day in range(10)], DAY)
    (message,) = told(rig)
    assert message.startswith("bed: canopy cover sank from 49% to")
    dismiss(rig)
    camera.film([pots(23, 23, 23)] * 2 + [pots(49, 49, 49)] * 3, DAY)
    assert told(rig) == [message, f"dismissed: {message}"] and not rig.summary("bed").alerts


def test_thresholds_fire_after_three_readings_and_clear(rig):
    camera, soil = Camera(rig, "bed", layout=Layout(regions=THIRDS)), Sensor(rig, "soil")
    camera.film([pots(50, 50, 50)])
    soil.send(0.9)
    set_title(rig.db, 1, "North bench")
    set_threshold(rig.db, 1, Threshold("cover_percent", "above", 60, "pot-3"))
    set_threshold(rig.db, 2, Threshold("fraction_percent", "below", 40))
    for fill, count in ((0.2, 0), (0.2, 0), (0.2, 2), (0.9, 2), (0.9, 2), (0.9, 3)):
        soil.send(fill)
        camera.film([pots(50, 50, 70)])
        assert len(told(rig)) == count
    remove_threshold(rig.db, 1, 1)
    *_, over, withdrawn = told(rig)
    assert over.startswith("over: soil: phase fraction is") and over.endswith("below 40%")
    assert withdrawn == "dismissed: North bench: canopy cover in pot-3 is 70.1%, above 60%"


def test_a_node_that_is_heard_but_sends_nothing_fires_unless_it_is_retired(rig):
    cameras = [Camera(rig, name) for name in ("bed", "old")]
    for camera in cameras:
        camera.film([pots(9, 9, 9)])
    set_retired(rig.db, 2, True)
    for count in (0, 0, 1, 1):
        rig.wait(20 * HOUR)
        for camera in cameras:
            rig.receive(camera.name, Heartbeat())
        assert len(told(rig)) == count
    cameras[0].film([pots(9, 9, 9)])
    assert told(rig)[-1] == "over: bed: it is heard, but has sent nothing for 3 days"


def test_a_bad_line_counts_against_a_node_only_until_a_frame_comes(rig):
    soil, states = Sensor(rig, "soil"), []
    for sends, failures in ((1, 0), (1, 1), (0, 2), (0, 2), (1, 2)):
        rig.wait(300)
        if sends:
            soil.send(0.5)
        rig.receive("soil", Heartbeat(failures=failures, last_failure="a bad line"))
        states.append(rig.summary("soil").failing)
    assert states == [False, False, True, True, False]

import csv
import datetime
import io
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from scipy import stats

from basestation.kinds.pictures.crop.teaching import Marks, teach
from basestation.kinds.pictures.trial.figure import draw_comparison
from basestation.kinds.pictures.trial.means import compare, means_csv
from basestation.kinds.pictures.trial.plots import Plot, PlotDay
from basestation.kinds.pictures.trial.turning_points import SHARES, turning_points
from basestation.support.spreadsheets import for_excel
from node.crop import canopy_margin, measure
from node.errors import SparsefieldError
from tests.pots import pots

DAYS = np.arange(90.0)
SEASON = 5 + 70 * (1 / (1 + np.exp((20 - DAYS) / 4)) - 1 / (1 + np.exp((70 - DAYS) / 3)))


def plot(node, region, treatment, *covers):
    dates = (datetime.date(2026, 6, 1 + day) for day in range(len(covers)))
    days = (
        SimpleNamespace(date=d, cover_percent=c, break_cause="")
        for d, c in zip(dates, covers, strict=True)
    )
    return Plot(node, region, [PlotDay(day, {"treatment": treatment}, "original") for day in days])


PLOTS = [
    plot("a", "frame", "100 $mM$ é", 99, 99),
    plot("a", "1", "100 $mM$ é", 10, 20),
    plot("a", "2", "100 $mM$ é", 14),
    plot("b", "frame", "100 $mM$ é", 30, 40),
    plot("c", "1", "50", 7, 8),
    plot("c", "grey card", "-", 0, 0),
]


def test_means_count_each_piece_of_ground_once():
    low, high = compare(PLOTS, "treatment", "cover_percent").groups
    assert (low.value, low.days[0].standard_error) == ("50", None)
    assert [(day.n, day.mean) for day in high.days] == [(3, 18), (2, 30)]
    assert high.days[0].standard_error == pytest.approx(stats.sem([10, 14, 30]))
    by_camera = compare(PLOTS, "treatment", "cover_percent", "camera").groups[1].days[0]
    assert (by_camera.n, by_camera.mean, by_camera.standard_error) == (2, 21, 9)


def test_the_figure_and_an_excel_table_keep_the_users_words():
    comparison = compare(PLOTS, "treatment", "cover_percent")
    assert "100 $mM$ é (n = 2–3)" in draw_comparison(comparison, "svg").decode()
    data = "".join(for_excel(means_csv(comparison), "comma")).encode()
    rows = list(csv.reader(io.StringIO(data.decode("utf-8-sig")), delimiter=";"))
    assert data[:3] == b"\xef\xbb\xbf" and rows[3][:4] == [
        "100 $mM$ é",
        "2026-06-01",
        "3",
        "18,000",
    ]


def test_turning_points_are_near_the_true_ones_and_their_ranges_hold_them():
    peak = SEASON.argmax()
    rise, fall = SEASON[: peak + 1], SEASON[peak:][::-1]
    true = [np.interp(rise[0] + s * np.ptp(rise), rise, DAYS[: peak + 1]) for s in SHARES]
    true += [np.interp(fall[-1] - s * np.ptp(fall), fall, DAYS[peak:][::-1]) for s in SHARES]
    true, misses, held = np.array([*true, 70 / 16]), [], []
    for seed in range(20):
        noisy = SEASON + np.random.default_rng(seed).normal(0, 2, len(DAYS))
        points = turning_points(DAYS, noisy)
        value, low, high = np.array([*points.rising, *points.falling, points.peak_rate]).T
        misses.append(abs(value - true))
        held.append((low <= true) & (true <= high))
    assert np.mean(misses, axis=0).max() < 1.5 and np.mean(held) > 0.85


def test_noise_has_no_green_up_and_a_rise_no_decline():
    noise = np.random.default_rng(0).normal(0, 1, 40)
    assert turning_points(DAYS[:40], 50 + noise).rising == [None] * 3
    points = turning_points(DAYS[:40], SEASON[:40] + noise)
    assert all(points.rising) and points.falling == [None] * 3


def test_a_taught_rule_finds_pale_leaves_and_leaves_out_a_green_tray():
    def scene(cover):
        picture = pots(cover, cover, 0, leaf=(150, 152, 95))
        picture[:, 64:] = pots(100, 100, 100, leaf=(30, 120, 100))[:, 64:]
        return picture

    is_leaf = canopy_margin(pots(30, 30, 0)) > 0
    rows = (np.arange(96) % 12 == 0)[:, None]
    leaf = teach([Marks(scene(30), is_leaf & rows, ~is_leaf & rows)])
    later = Image.fromarray(scene(75))
    assert measure(later).cover == pytest.approx(33.3, abs=1)
    assert measure(later, leaf=leaf).cover == pytest.approx(50, abs=1)
    with pytest.raises(SparsefieldError, match="not leaf"):
        teach([Marks(scene(30), is_leaf, is_leaf & False)])


def test_a_taught_rule_allows_for_noise_that_was_not_in_its_lesson():
    clean = pots(20, 20, 20)
    is_leaf, rows = canopy_margin(clean) > 0, (np.arange(96) % 12 == 0)[:, None]
    leaf = teach([Marks(clean, is_leaf & rows, ~is_leaf & rows)])
    noisy = Image.fromarray(np.uint8(np.random.default_rng(0).normal(clean, 12).clip(0, 255)))
    assert measure(noisy, leaf=leaf).cover == pytest.approx(20, abs=1.5)
    assert measure(noisy.crop((0, 0, 1, 1)), leaf=leaf).cover in (0, 100)

"""A comparison as a figure for a paper."""

import io
import itertools
import threading
from typing import Literal

import matplotlib
import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from basestation.kinds.pictures.trial.means import Comparison, Group
from basestation.kinds.pictures.trial.plots import AXES
from node.errors import SparsefieldError

MOST_GROUPS = 24

# Okabe and Ito's, which readers who are colour-blind can tell apart. Markers do it in grey.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv"
_INCHES, _DOTS_AN_INCH = (6.7, 3.8), 300
_STYLE = {
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "sparsefield",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
}
_drawing = threading.Lock()  # matplotlib's settings are the whole process's


def draw_comparison(comparison: Comparison, form: Literal["svg", "png"]) -> bytes:
    """170 mm wide. In an SVG the text stays text."""
    if not comparison.groups:
        raise SparsefieldError(
            f"no region has both the label {comparison.by!r} and {comparison.figure} in that span"
        )
    if len(comparison.groups) > MOST_GROUPS:
        raise SparsefieldError(f"a figure has room for {MOST_GROUPS} groups: choose another label")
    with _drawing, matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        axes = (figure := Figure(_INCHES, layout="constrained")).subplots()
        styles = zip(itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
        lines = [_draw_group(axes, group, *next(styles)) for group in comparison.groups]
        every = [day for group in comparison.groups for day in group.days]
        for date in {day.date for day in every if day.after_break}:
            axes.axvline(dates.date2num(date) - 0.5, color="0.55", linestyle=":", linewidth=0.8)
        length = (max(day.date for day in every) - min(day.date for day in every)).days
        locator = (
            dates.AutoDateLocator(minticks=3, maxticks=8) if length > 7 else dates.DayLocator()
        )
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.DateFormatter("%d %b" if length < 300 else "%b %Y"))
        years = sorted({day.date.year for day in every})
        axes.set_xlabel(f"Date, {' to '.join(map(str, dict.fromkeys([years[0], years[-1]])))}")
        axes.set_ylabel(AXES[comparison.figure] + ", estimated" * any(d.estimated for d in every))
        title = f"{comparison.by}\nmean ± SE of {comparison.unit}s"
        names = list(map(_legend_entry, comparison.groups))
        figure.legend(
            lines, names, title=title, loc="outside right upper", frameon=False, alignment="left"
        )
        undated = {"Date": None} if form == "svg" else None
        figure.savefig(file := io.BytesIO(), format=form, dpi=_DOTS_AN_INCH, metadata=undated)
    return file.getvalue()


def _draw_group(axes: Axes, group: Group, colour: str, marker: str) -> matplotlib.lines.Line2D:
    """A break, or a long gap, ends the line."""
    times = dates.date2num([day.date for day in group.days])
    means = np.array([day.mean for day in group.days])
    errors = np.array([day.standard_error for day in group.days], float)
    gaps = np.diff(times)
    is_far = gaps > 3 * np.median(gaps) if len(gaps) else gaps > 0
    ends = 1 + np.flatnonzero(is_far | np.array([d.after_break for d in group.days[1:]], bool))
    times, means, errors = (np.insert(each, ends, np.nan) for each in (times, means, errors))
    if len(group.days) > 40:
        axes.fill_between(times, means - errors, means + errors, color=colour, alpha=0.2, lw=0)
    else:
        axes.errorbar(times, means, errors, fmt="none", ecolor=colour, elinewidth=0.8, capsize=2)
    every = 1 + len(times) // 41
    return axes.plot(times, means, color=colour, marker=marker, ms=3.5, markevery=every, lw=1.2)[0]


def _legend_entry(group: Group) -> str:
    least, most = min(day.n for day in group.days), max(day.n for day in group.days)
    value = group.value if len(group.value) <= 30 else f"{group.value[:29]}…"
    return f"{value} (n = {least}{f'–{most}' * (most > least)})"

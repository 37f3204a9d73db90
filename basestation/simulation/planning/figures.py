"""A plan's contact sheet and plot."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

from basestation.simulation.planning.options import Option
from basestation.support.sampling import evenly

_ROWS = 4
_CELL_WIDTH = 192
_CAPTION = 40
_GAP = 6


def write_contact_sheet(
    pictures: Sequence[np.ndarray], options: Sequence[Option], path: Path
) -> None:
    """Originals on the left, and a column for each budget."""
    rows = evenly(np.arange(len(options[0].deliveries)), _ROWS)
    height, width, _ = pictures[0].shape
    cell = max(width, _CELL_WIDTH), height * max(width, _CELL_WIDTH) // width
    across, down = cell[0] + _GAP, cell[1] + _GAP
    sheet = Image.new("RGB", (across * (len(options) + 1), _CAPTION + down * len(rows)), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    titles = [f"{o.budget} bytes\n{o.arriving_a_day:.0f} a day" for o in options]
    for column, title in enumerate(["original", *titles]):
        pen.text((column * across + 2, 2), title, "black", font)
    for row, place in enumerate(rows):
        deliveries = [option.deliveries[place] for option in options]
        shown = [(pictures[deliveries[0].frame], "")]
        shown += [(got.picture, f"{got.psnr:.1f} dB") for got in deliveries]
        for column, (picture, label) in enumerate(shown):
            left, top = column * across, _CAPTION + row * down
            sheet.paste(Image.fromarray(picture).resize(cell), (left, top))
            pen.text((left + 4, top + 2), label, "white", font, stroke_width=2, stroke_fill="black")
    sheet.save(path)


def write_plot(options: Sequence[Option], title: str, path: Path) -> None:
    figure = Figure((7, 4.5), layout="constrained")
    axes = figure.subplots()
    budgets = [option.budget for option in options]
    axes.plot(budgets, [option.mean_psnr for option in options], "o-", label="mean")
    axes.plot(budgets, [option.worst_psnr for option in options], ".--", label="worst frame")
    axes.set(xscale="log", xlabel="bytes a picture, and pictures a day", ylabel="PSNR (dB)")
    axes.set_xticks(budgets, [f"{o.budget}\n{o.arriving_a_day:.0f}/day" for o in options])
    axes.minorticks_off()
    axes.set_title(title)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=120)

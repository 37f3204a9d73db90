"""Tomograms as pictures with a colour bar."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

_SIDE, _MARGIN, _BAR, _LABELS = 256, 22, 16, 56


@dataclass(frozen=True)
class Scale:
    label: str
    lowest: float
    highest: float
    colours: str = "viridis"

    def paint(self, values: np.ndarray) -> Image.Image:
        from matplotlib import colormaps  # Slow to import, and most runs draw nothing.

        shares = (values.astype(float) - self.lowest) / (self.highest - self.lowest)
        palette = colormaps[self.colours].with_extremes(bad="white")
        return Image.fromarray(palette(shares, bytes=True)[..., :3])


def permittivity_scale(low: float, high: float) -> Scale:
    return Scale("relative permittivity", low, high)


def sheet(
    pictures: Sequence[np.ndarray] | np.ndarray,
    titles: Sequence[str],
    scale: Scale,
    side: int = _SIDE,
) -> Image.Image:
    """Pictures in a grid, beside one colour bar."""
    across = min(len(pictures), max(4, math.ceil(math.sqrt(len(pictures)))))
    down, step = math.ceil(len(pictures) / across), side + _MARGIN
    left, height = _MARGIN + across * step, down * step - _MARGIN
    page = Image.new("RGB", (left + _BAR + _LABELS, height + 2 * _MARGIN), "white")
    pen = ImageDraw.Draw(page)
    for index, (picture, title) in enumerate(zip(pictures, titles, strict=True)):
        x, y = _MARGIN + index % across * step, _MARGIN + index // across * step
        page.paste(scale.paint(picture).resize((side, side), Image.Resampling.NEAREST), (x, y))
        pen.text((x, y - 4), title, "black", anchor="ld", font_size=12)
    ramp = np.linspace(scale.highest, scale.lowest, height)
    page.paste(scale.paint(ramp[:, None].repeat(_BAR, axis=1)), (left, _MARGIN))
    for share in np.linspace(0, 1, 5):
        value = scale.highest + share * (scale.lowest - scale.highest)
        place = (left + _BAR + 4, _MARGIN + share * height)
        pen.text(place, f"{value:.3g}", "black", anchor="lm", font_size=12)
    pen.text((page.width - 4, page.height - 1), scale.label, "black", anchor="rd", font_size=12)
    return page

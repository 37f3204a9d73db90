"""A simulated growing bed: rosettes on soil, under light that changes."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

SIDE = 384
_ROWS = 2
_LEAVES = 13
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


class Bed:
    def __init__(self, seed: int = 0) -> None:
        self._seed = seed
        random = np.random.default_rng(seed)
        self._soil = _soil(random)
        grid = (np.indices((_ROWS, _ROWS)).reshape(2, -1).T + 0.5) / _ROWS
        self._centres = (grid + random.normal(0, 0.02, grid.shape)) @ [SIDE, SIDE * 1j]
        self._vigour = random.uniform(0.8, 1.15, len(grid))
        self._turn = random.uniform(0, 2 * np.pi, len(grid))
        self._green = random.normal([78, 142, 58], 7, (len(grid), 3))

    def picture(self, season: float, frame: int) -> Image.Image:
        """`season` runs from 0 at planting to about 1 when the rosettes touch."""
        random = np.random.default_rng([self._seed, frame])
        plants = Image.new("RGBA", self._soil.size)
        draw = ImageDraw.Draw(plants)
        for plant in range(len(self._centres)):
            self._draw_rosette(draw, plant, season, sway=random.normal(0, 0.01))
        bed = self._soil.copy()
        shadow = plants.getchannel("A").filter(ImageFilter.GaussianBlur(4)).point(lambda a: a // 2)
        bed.paste("black", (5, 6), shadow)
        bed.paste(plants, mask=plants)
        light = 1 + 0.08 * np.sin(frame / 4) + random.normal(0, 0.01, 3)
        pixels = np.asarray(bed.filter(ImageFilter.GaussianBlur(0.8))) * light
        return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))

    def _draw_rosette(
        self, draw: ImageDraw.ImageDraw, plant: int, season: float, sway: float
    ) -> None:
        along = np.linspace(0, 1, 16)
        half_width = 0.3 * np.sin(np.pi * along**1.7) ** 0.7 + 0.02
        outline = np.concatenate([along + 1j * half_width, (along - 1j * half_width)[::-1]])
        for leaf in range(_LEAVES):
            age = 0.2 + season * self._vigour[plant] - max(0, leaf - 1) / _LEAVES
            if age <= 0:
                break
            length = SIDE / _ROWS * 0.62 * np.tanh(1.2 * age) * (1 - leaf / (2 * _LEAVES))
            axis = length * np.exp(1j * (self._turn[plant] + leaf * _GOLDEN_ANGLE + sway))
            edge = self._centres[plant] + axis * outline
            colour = self._green[plant] * (0.8 + 0.035 * leaf)
            points = [(z.real, z.imag) for z in edge]
            draw.polygon(points, fill=_rgb(colour), outline=_rgb(0.7 * colour))
            draw.line([points[0], points[len(along) - 1]], fill=_rgb(1.2 * colour))


def _soil(random: np.random.Generator) -> Image.Image:
    shade = np.ones((SIDE, SIDE))
    for cells, strength in ((4, 0.1), (16, 0.07), (64, 0.08), (192, 0.1)):
        noise = Image.fromarray(random.normal(0, strength, (cells, cells)).astype(np.float32))
        shade += np.asarray(noise.resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    return Image.fromarray((shade[..., None] * [92, 70, 52]).clip(0, 255).astype(np.uint8))


def _rgb(colour: np.ndarray) -> tuple[int, ...]:
    return tuple(int(value) for value in colour.clip(0, 255))

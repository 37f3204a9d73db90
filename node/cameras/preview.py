"""A picture for aiming a camera, with grids to read the crop and the regions from."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from node.cameras.framing import changes_for, sensing_for
from node.cameras.settings import CameraSettings
from node.crop import WHOLE, Area, Layout, centre_box, cropped, pixel_box
from node.crop.areas import bounds_of, inside
from node.crop.leaves import margin_for
from node.packets.trailer import shows_all

_PANEL = (900, 700)
_MARGIN = 44
_CROP, _REGION, _SENT = "yellow", "cyan", "magenta"


def numbered(regions: dict[str, Area]) -> dict[str, Area]:
    """Pillow's own font has ASCII letters only, so a name may not be legible."""
    return {f"{number} {name}": regions[name] for number, name in enumerate(regions, 1)}


def draw_preview(image: Image.Image, settings: CameraSettings, two_way: bool) -> Image.Image:
    """The whole picture with the crop; beside it, the cropped one with the regions, and its canopy.

    `two_way` says whether the node's link can carry change frames.
    """
    part = cropped(image, settings.crop)
    changes = changes_for(settings, part.size) if two_way else None
    size = (changes or sensing_for(settings, part.size)).size
    boxes = [(name, box, _REGION) for name, box in numbered(settings.layout.regions).items()]
    if not shows_all(part.size, size):
        boxes.insert(0, ("sent", centre_box(part.width / part.height, size[0] / size[1]), _SENT))
    title = "Sent at {}x{}. Read the regions here: [left, top, width, height]".format(*size)
    if settings.crop == WHOLE:
        panels = [_panel(part, title.replace("the regions", "the crop and the regions"), boxes)]
    else:
        whole = _panel(image, "Read the crop here", [("crop", settings.crop, _CROP)])
        panels = [whole, _panel(part, title, boxes)]
    panels.append(_panel(_canopy(part, settings.layout), "In colour: what counts as cover", []))
    sheet = Image.new("RGB", (sum(p.width for p in panels), max(p.height for p in panels)))
    for place, panel in enumerate(panels):
        sheet.paste(panel, (sum(p.width for p in panels[:place]), 0))
    return sheet


def _canopy(image: Image.Image, layout: Layout) -> Image.Image:
    """From the pixels as they are, since a blend of leaf and soil may count as either."""
    small = ImageOps.contain(image, _PANEL, Image.Resampling.NEAREST)
    is_canopy = margin_for(image, layout.leaf)(np.asarray(small)) > 0
    grey = small.convert("L")
    tinted = ImageOps.colorize(grey, "#008000", "#c0ff80")
    return Image.composite(
        tinted, grey.point(lambda v: v // 2).convert("RGB"), Image.fromarray(is_canopy)
    )


def _panel(image: Image.Image, title: str, boxes: list[tuple[str, Area, str]]) -> Image.Image:
    scale = min(room / side for room, side in zip(_PANEL, image.size, strict=True))
    width, height = (max(1, round(side * scale)) for side in image.size)
    picture = image.resize((width, height), reducing_gap=2)
    draw, font = ImageDraw.Draw(picture, "RGBA"), ImageFont.load_default(15)
    for step in range(1, 20):
        x, y, shade = width * step // 20, height * step // 20, 50 if step % 2 else 140
        for shift, grey in ((0, 255), (1, 0)):
            colour = (grey, grey, grey, shade)
            draw.line((x + shift, 0, x + shift, height), colour)
            draw.line((0, y + shift, width, y + shift), colour)
    for name, box, outline in boxes:
        left, top, right, bottom = edges = pixel_box(bounds_of(box), picture.size)
        if (pixels := inside(box, edges, picture.size)) is None:
            draw.rectangle((left, top, right - 1, bottom - 1), outline=outline, width=2)
        else:
            padded = np.pad(pixels, 2)
            core = np.asarray(Image.fromarray(padded).convert("L").filter(ImageFilter.MinFilter(5)))
            draw.bitmap((left - 2, top - 2), Image.fromarray(padded & (core == 0)), outline)
        place, anchor = (
            ((left + 5, bottom - 4), "ld") if name == "sent" else ((left + 5, top + 3), "la")
        )
        draw.text(place, name, outline, font, anchor, stroke_width=2, stroke_fill="black")
    spare = max(0, round(font.getlength(title)) - width)
    panel = ImageOps.expand(picture, (_MARGIN, _MARGIN, _MARGIN + spare, _MARGIN))
    draw = ImageDraw.Draw(panel)
    draw.text((_MARGIN, 12), title, "white", font)
    for step in range(11):
        label = f"{step / 10:g}"
        draw.text((_MARGIN + width * step / 10, _MARGIN + height + 6), label, "white", font, "ma")
        draw.text((_MARGIN - 6, _MARGIN + height * step / 10), label, "white", font, "rm")
    return panel

"""Pictures of faces, for pages and contact sheets."""

import base64
import io
import textwrap

from PIL import Image, ImageDraw, ImageFont

from facestress.arrays import Array
from facestress.report.fonts import font_for, readable, usual_font

Tile = tuple[Array, str]  # a picture and its caption
TILE, CAPTION = 180, 30


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_url(pixels: Array, longest: int = TILE) -> str:
    image, content = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((longest, longest))
    image.save(content, "JPEG", quality=90)
    return data_url(content.getvalue(), "jpeg")


def contact_sheet(rows: list[list[Tile]]) -> Image.Image:
    """Rows of captioned pictures."""
    step = (TILE + 4, TILE + CAPTION + 4)
    sheet = Image.new("RGB", (step[0] * max(map(len, rows)), step[1] * len(rows)), "white")
    for down, row in enumerate(rows):
        for across, (pixels, caption) in enumerate(row):
            picture = Image.fromarray(pixels)
            scale = TILE / max(picture.size)
            tile = Image.new("RGB", (TILE, TILE + CAPTION), "white")
            tile.paste(picture.resize([max(round(side * scale), 1) for side in picture.size]))
            _write_caption(tile, caption)
            sheet.paste(tile, (across * step[0], down * step[1]))
    return sheet


def _write_caption(tile: Image.Image, caption: str) -> None:
    lines = textwrap.fill(readable(caption), 30)
    font = ImageFont.truetype(font_for(caption) or usual_font(), 10)
    ImageDraw.Draw(tile).text((1, TILE + 1), lines, "black", font, spacing=1)

"""Find installed fonts for letters that the usual one lacks, such as those of Chinese names."""

import contextlib
import importlib.util
from functools import cache
from pathlib import Path


@cache
def usual_font() -> Path:
    """Matplotlib's DejaVu Sans, which has the accents that Pillow's own font lacks."""
    package = importlib.util.find_spec("matplotlib")
    assert package and package.origin
    return Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"


def font_for(text: str) -> Path | None:
    """A font that has all the letters of the text, if one is installed."""
    if text.isascii():
        return usual_font()
    letters = {ord(letter) for letter in text if not letter.isspace()}
    if letters <= _letters_of(usual_font()):
        return usual_font()
    return next((font for font in _installed() if letters <= _letters_of(font)), None)


def spelt_out(text: str) -> str:
    """The text with the Unicode number in place of each letter that the usual font lacks."""
    return "".join(c if font_for(c) == usual_font() else f"[{ord(c):X}]" for c in text)


def readable(text: str) -> str:
    return text if font_for(text) else spelt_out(text)


@cache
def _installed() -> list[Path]:
    from matplotlib.font_manager import findSystemFonts

    def plainest_first(font: Path) -> tuple[bool, bool, Path]:
        name = font.name.lower()
        return any(style in name for style in ("bold", "italic", "thin")), "sans" not in name, font

    fonts = (Path(file) for file in findSystemFonts())
    # macOS has a font of this name, which draws a box for every letter.
    return sorted((font for font in fonts if "LastResort" not in font.name), key=plainest_first)


@cache
def _letters_of(font: Path) -> set[int]:
    from matplotlib.ft2font import FT2Font

    with contextlib.suppress(OSError, RuntimeError):
        if (loaded := FT2Font(str(font))).scalable:
            return set(loaded.get_charmap())
    return set()

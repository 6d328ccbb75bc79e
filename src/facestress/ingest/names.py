"""The names of files and people, as different systems and tables spell them."""

import re
import unicodedata
from pathlib import PurePath

PHOTO_NAME = re.compile(r"\.(jpe?g|mpo|png|p[bgpn]m|webp|hei[cf]|avif|tiff?|bmp|gif|jp2)$", re.I)
MANGLED_ID = re.compile(r"[0-9]([.,][0-9]+)?[eE]\+[0-9]+|#[A-Z/0]+[!?]|#N/A")  # by a spreadsheet


def as_text(name: str) -> str:
    """A file name as text that is the same on every system and can always be written out."""
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())


def without_extension(name: str) -> str:
    return PHOTO_NAME.sub("", name)


def photo_number(file_name: str) -> int | None:
    """The number that ends a file's name: 4 for Ann_Lee_0004.jpg."""
    number = re.search(r"([0-9]+)\)?$", without_extension(file_name))
    return int(number[1]) if number else None


def natural_key(name: str) -> tuple[list[list[str | int]], str]:
    """Sorts 2.jpg before 10.jpg, whatever the letter case and the extension."""
    parts = PurePath(without_extension(as_text(name)).casefold()).parts
    pieces = [re.split(r"([0-9]+)", part) for part in parts]
    return [[int(p) if i % 2 else p for i, p in enumerate(piece)] for piece in pieces], name


def name_key(name: str) -> str:
    """Makes 'Ann_Lee' in a folder's name equal to 'ann lee' in a table."""
    return " ".join(as_text(name).casefold().replace("_", " ").replace("\u2019", "'").split())


def without_decimals(cell: str) -> str:
    """Undo a spreadsheet's 7.0 or 7,00 for a whole number. 7,000 may be seven thousand."""
    return re.sub(r"^([0-9]+)[.,](?!000$)0+$", r"\1", cell)


def person_key(name: str) -> str:
    """Like `name_key`, and makes an id such as 007 equal to the 7 or 7.0 of a spreadsheet."""
    number = re.fullmatch(r"0*([0-9]+)", without_decimals(name.strip()))
    return number[1] if number else name_key(name)

"""CSV that is safe to open in a spreadsheet."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from typing import Any

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def as_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\r\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    # Excel reads accents only after a byte-order mark. Plain files are spared it.
    return content.encode("utf-8" if content.isascii() else "utf-8-sig")


def unescaped(text: str) -> str:
    """A cell's text as it was before `as_csv` guarded it."""
    return text[1:] if _cell(text[1:]) == text else text


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if value.lstrip(" ").startswith(FORMULA_STARTS) else value
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    return value

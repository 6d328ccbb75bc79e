"""The day of a lecture: from a photo, a video, a file's name or a table's cell."""

import io
import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path

from PIL import ExifTags, Image

from facestress.ingest.photos import DAMAGE, FORMATS
from facestress.ingest.video import MAX_DURATION_MINUTES, read_recording_time

EARLIEST = date(2001, 1, 1)  # a camera whose clock was never set gives an earlier day
DAY_AND_MONTH = ("%d %m", "%m %d", "%d %b", "%d %B", "%b %d", "%B %d")
SPELLINGS = ["%Y %m %d", *(f"{start} {year}" for start in DAY_AND_MONTH for year in ("%Y", "%y"))]
EXCEL_EPOCH = date(1899, 12, 30)


def readings_of(text: str) -> set[date]:
    """Every day that the text could mean: two for 05/01/2027."""
    if re.fullmatch(r"[3-6][0-9]{4}([.,]0+)?", text):  # a spreadsheet's count of days
        return {EXCEL_EPOCH + timedelta(int(text[:5]))}
    words = " ".join(re.findall(r"\w+", re.sub(r"[ T][0-9]+:.*", "", text)))
    days = set()
    for spelling in SPELLINGS:
        with suppress(ValueError):
            days.add(datetime.strptime(words, spelling).date())
    return days


def date_of_photo(content: bytes) -> date | None:
    with suppress(*DAMAGE), Image.open(io.BytesIO(content), formats=FORMATS) as image:
        taken = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
        return _plausible(datetime.strptime(str(taken)[:10], "%Y:%m:%d").date())
    return None


def date_of_video(path: Path) -> date | None:
    """A time in UTC is taken to this machine's zone, unless the name gives the camera's day."""
    recorded = read_recording_time(path)
    if not (recorded and _plausible(recorded.time.date())):
        return None
    if recorded.is_local:
        return recorded.time.date()
    # Some phones name a file by its time in UTC, at the start of the recording.
    starts = (recorded.time - timedelta(minutes=x) for x in range(-1, MAX_DURATION_MINUTES + 2))
    digits = re.sub(r"[^0-9]", "", path.stem)
    is_utc_name = any(f"{start:%Y%m%d%H%M}" in digits for start in starts)
    named = None if is_utc_name else date_in_name(path)
    if named and abs(named - recorded.time.date()) <= timedelta(days=1):
        return named
    return recorded.time.astimezone().date()


def date_in_name(path: Path) -> date | None:
    """Messengers strip a photo's date, but name it like IMG-20270105-WA0001.jpg."""
    if found := re.search(
        r"(?<![0-9])(20[0-9]{2})(-?)([01][0-9])\2([0-3][0-9])(?![0-9])", path.stem
    ):
        with suppress(ValueError):
            return _plausible(date(*map(int, found.group(1, 3, 4))))
    return None


def _plausible(day: date) -> date | None:
    return day if day >= EARLIEST else None

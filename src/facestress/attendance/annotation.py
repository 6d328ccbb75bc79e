"""Copies of the class photos, with each face boxed and named."""

import io

from PIL import Image, ImageDraw, ImageFont

from facestress.align.orientation import turned
from facestress.attendance.gallery import Person
from facestress.attendance.lecture import Sighting, View
from facestress.attendance.shots import MARK
from facestress.attendance.statuses import PRESENT, REVIEW, UNKNOWN
from facestress.report.fonts import font_for, spelt_out, usual_font

COLOURS = {PRESENT: "#0072B2", REVIEW: "#C24E00", UNKNOWN: "#555555"}


def annotate(view: View, sightings: list[Sighting]) -> bytes:
    """The photo as a JPEG, with each face boxed and named."""
    image = Image.fromarray(turned(view.shot.pixels(), view.turns))
    draw = ImageDraw.Draw(image)
    for sighting in sightings:
        left, top, width, height = sighting.face.frame
        status = sighting.match.status
        label = (
            UNKNOWN if status == UNKNOWN else label_of(sighting.person) + "?" * (status == REVIEW)
        )
        outline = (left, top, left + width, top + height)
        draw.rectangle(outline, outline=COLOURS[status], width=max(round(width / 30), 2))
        font = ImageFont.truetype(font_for(label) or usual_font(), max(round(width / 6), 10))
        place = (left + width / 2, min(top + height + 2, image.height - font.size - 4))
        start, above, end, below = draw.textbbox(place, label, font, "ma")
        draw.rectangle((start - 2, above - 2, end + 2, below + 2), COLOURS[status])
        draw.text(place, label, "white", font, "ma")
    content = io.BytesIO()
    image.save(content, "JPEG", quality=88, comment=MARK)
    return content.getvalue()


def label_of(person: Person) -> str:
    """The name, or the id where no installed font has the name's letters."""
    return next(filter(font_for, (person.name, person.id)), spelt_out(person.id[:2]))

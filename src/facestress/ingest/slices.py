"""The columns by which results are divided."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError, suggest
from facestress.ingest.groups import NOT_GIVEN, Groups
from facestress.ingest.names import as_text, natural_key, person_key, without_decimals
from facestress.ingest.store import GALLERY, Store
from facestress.ingest.tables import header_key

MOST_VALUES = 200
GROUP = "group"
# A column still describes subjects if no more than one cell, or this fraction, deviates.
MAX_BLANK_FRACTION, MAX_CONFLICT_FRACTION = 0.2, 0.05


@dataclass(frozen=True)
class Column:
    title: str
    of_photo: dict[str, str]  # by the photo's name
    describes_people: bool  # whether each person has one value
    exceptions: tuple[str, ...] = ()  # images whose value then differs from their subject's

    def divide(self, names: Array) -> tuple[list[str], Array]:
        """Its values in natural order, and the place among them of each of these photos' value."""
        own = [self.of_photo.get(name, NOT_GIVEN) for name in names.tolist()]
        values = sorted(set(own), key=_in_order)
        places = {value: place for place, value in enumerate(values)}
        return values, np.array([places[value] for value in own], int)

    def divide_pairs(self, names: Array, pairs: Array) -> tuple[list[str], Array]:
        """Return the values, and the index of each pair's value, or -1 if it has none.

        A pair has its probe's value. If the column describes subjects, both must have it.
        """
        values, image_indices = self.divide(names)
        reference_indices, probe_indices = image_indices[pairs].T
        if not self.describes_people:
            return values, probe_indices
        is_exception = np.isin(names, self.exceptions)[pairs[:, 1]]
        return values, np.where(
            is_exception | (reference_indices == probe_indices), probe_indices, -1
        )


def _in_order(value: str) -> tuple[float, object]:
    try:
        return float(value) if value.lower() != "nan" else np.inf, natural_key(value)
    except ValueError:
        return np.inf, natural_key(value)


def read_columns(
    store: Store, titles: list[str], groups: Groups | None, where: str
) -> list[Column]:
    """The table of groups is one more column."""
    cells = {
        file.name: {header_key(key): text for key, text in file.columns.items()}
        | {"person": person}
        for person, files in store.people.items()
        for file in files
    }
    if groups:
        for row in cells.values():
            row[GROUP] = groups.of_person[row["person"]]
    known = {key for row in cells.values() for key in row}
    columns = []
    for key, title in {
        header_key(each): each for each in [*titles, *[GROUP] * bool(groups)]
    }.items():
        if key not in known:
            raise UserError(
                f"{where}: the photos have no column '{title}'. {suggest(title, sorted(known))}"
            )
        spellings: dict[str, str] = {}
        texts = {
            name: without_decimals(as_text(row.get(key, ""))) or NOT_GIVEN
            for name, row in cells.items()
        }
        of_photo = {
            name: spellings.setdefault(person_key(text), text) for name, text in texts.items()
        }
        if len(spellings) > MOST_VALUES:
            raise UserError(
                f"{where}: '{title}' has {len(spellings):,} values; the limit is {MOST_VALUES}. "
                "Put them into ranges."
            )
        by_subject = None if key == "person" else _read_by_subject(title, of_photo, store)
        columns.append(by_subject or Column(title, of_photo, describes_people=False))
    return columns


def _read_by_subject(title: str, of_photo: dict[str, str], store: Store) -> Column | None:
    """Return the column with its blanks filled, if it has one value for each subject."""
    subject_values: dict[str, str] = {}  # by image, for the subjects that have any value
    for files in store.people.values():
        counts = Counter(of_photo[file.name] for file in files)
        del counts[NOT_GIVEN]
        for value, _ in counts.most_common(1):
            subject_values |= dict.fromkeys((file.name for file in files), value)
    blanks = {name: value for name, value in subject_values.items() if of_photo[name] == NOT_GIVEN}
    conflicts = [
        name for name, value in subject_values.items() if of_photo[name] not in (value, NOT_GIVEN)
    ]
    # Spreadsheets often give a subject's value in its first row alone. A flag has just one value.
    is_fill_down = (
        not conflicts
        and len(set(subject_values.values())) > 1
        and not any(files[0].name in blanks for files in store.people.values())
    )
    gallery_values = {of_photo[file.name] for file in store.files() if file.role == GALLERY}
    if (
        gallery_values == {NOT_GIVEN}  # a property of the probes, such as their camera
        or (len(blanks) > max(MAX_BLANK_FRACTION * len(subject_values), 1) and not is_fill_down)
        or len(conflicts) > max(MAX_CONFLICT_FRACTION * len(subject_values), 1)
    ):
        return None
    return Column(title, of_photo | blanks, describes_people=True, exceptions=tuple(conflicts))

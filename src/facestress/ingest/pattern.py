"""Read people and other labels from the names of files."""

import re
from dataclasses import replace

from facestress.errors import UserError
from facestress.ingest.listing import Listing
from facestress.ingest.manifest import role_of
from facestress.ingest.names import PHOTO_NAME, as_text, natural_key, without_extension
from facestress.ingest.photos import size_of
from facestress.ingest.store import Store, contents_while_planning, store_of

FIELD = re.compile(r"\{([^\W\d]\w*)\}|(\*)")


def by_pattern(listing: Listing, pattern: str, where: str) -> Store:
    expression = _expression(without_extension(pattern.replace("\\", "/")), where)
    locations = sorted(listing.locations, key=natural_key)
    found = {each: expression.search(without_extension(as_text(each))) for each in locations}
    files = listing.files([each for each in locations if found[each]])
    # Readme.txt fits {person}.{expression} too, so a name without a photo's ending is not trusted.
    unsure = [file for file in files if not PHOTO_NAME.search(file.location)]
    others = {file for file, content in contents_while_planning(unsure) if not size_of(content)}
    labelled = []
    for file in files:
        if (match := found[file.location]) and file not in others:
            columns = match.groupdict()
            role = role_of(columns["role"], file.location) if "role" in columns else ""
            labelled.append((columns["person"], replace(file, role=role, columns=columns)))
    if not labelled:
        example = (
            f"Its files are named like {as_text(locations[0])}." if locations else "It is empty."
        )
        raise UserError(f"{where}: '{pattern}' matches no picture in {listing.path}. {example}")
    passed_over = [
        (as_text(each), "does not match the pattern") for each in locations if not found[each]
    ]
    passed_over += sorted((as_text(file.location), "is not a picture") for file in others)
    return store_of(labelled, passed_over)


def _expression(pattern: str, where: str) -> re.Pattern[str]:
    """Where a name could be divided in two ways, the person gets the longer part."""
    parts, end, names = [], 0, []
    for field in FIELD.finditer(pattern):
        parts.append(re.escape(pattern[end : field.start()]))
        if field[2]:
            parts.append("[^/]*?")
        else:
            names.append(name := field[1].lower())
            parts.append(f"(?P<{name}>[^/]+{'' if name == 'person' else '?'})")
        end = field.end()
    if (
        "person" not in names
        or len(set(names)) < len(names)
        or re.search("[{}]", FIELD.sub("", pattern))
    ):
        raise UserError(
            f"{where}: '{pattern}' needs {{person}}, and each field once, as in "
            "'{person}_{camera}_*'."
        )
    return re.compile(f"(?:^|/){''.join(parts)}{re.escape(pattern[end:])}$", re.I)

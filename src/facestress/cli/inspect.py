"""`facestress inspect`."""

import io
import json
from pathlib import Path

import h5py
import numpy as np

from facestress.arrays import chunks
from facestress.engine import hdf5
from facestress.errors import UserError
from facestress.manipulate.viewing import PictureViewer
from facestress.report.pictures import Tile, contact_sheet
from facestress.storage.atomic import write_bytes

SHEET_PICTURES, SHEET_COLUMNS = 24, 6


def inspect(file: Path, sheet: Path | None, photos: list[str]) -> None:
    recipe = hdf5.recipe_of(file)
    if recipe is None:
        fault = "is not an artifact, or is damaged" if file.exists() else "does not exist"
        raise UserError(f"{file} {fault}. Artifacts lie under results/artifacts.")
    print(f"Recipe:\n{json.dumps(json.loads(recipe), indent=2, ensure_ascii=False)}")
    damaged = f"{file} is damaged. Delete it, and run again."
    with hdf5.if_damaged(file, lambda: UserError(damaged)), hdf5.open_file(file) as stored:
        _describe(stored)
        has_pictures = "pixels" in stored or "sample" in stored
    if has_pictures:
        _save_sheet(_tiles(file, photos), sheet or Path(file.stem + ".png"))
    elif photos:
        raise UserError(f"{file} holds no pictures. Choose one under align or manipulate.")


def _describe(stored: h5py.File) -> None:
    print("Made from:")
    for role, path in json.loads(stored.attrs["inputs"]).items():
        print(f"  {role}: {path}")
    print("Holds:")
    for name, array in stored.items():
        print(f"  {name}: {array.shape} {'text' if array.dtype.kind == 'S' else array.dtype}")
    for name in sorted(stored.attrs.keys() - {hdf5.RECIPE, "inputs"}):
        value = stored.attrs[name]
        print(f"  {name} = {value.decode() if isinstance(value, bytes) else value}")


def _tiles(file: Path, photos: list[str]) -> list[Tile]:
    """The photos that were asked for, or else an even sample."""
    if not photos:
        with hdf5.Reader(file, in_run=False) as stored:
            if "sample" in stored:  # which needs no other file
                names = stored["name"][np.searchsorted(stored["row"], stored["sample_row"])]
                return list(zip(stored["sample"], names, strict=True))
    viewer = PictureViewer(file)
    step = max(len(viewer.names) // SHEET_PICTURES, 1)
    return [
        (viewer.picture(name), name) for name in photos or viewer.names[::step][:SHEET_PICTURES]
    ]


def _save_sheet(tiles: list[Tile], sheet: Path) -> None:
    rows = [tiles[part] for part in chunks(len(tiles), SHEET_COLUMNS)]
    content = io.BytesIO()
    kind = "JPEG" if sheet.suffix.lower() in (".jpg", ".jpeg") else "PNG"
    contact_sheet(rows).save(content, kind)
    if sheet.exists() and sheet.read_bytes() != content.getvalue():
        raise UserError(f"{sheet} exists already. Move it away, or name another --sheet.")
    write_bytes(sheet, content.getvalue())
    print(f"Contact sheet: {sheet}")

"""Draw docs/manipulations.jpg: every manipulation at its example levels, on a NASA portrait."""

from pathlib import Path

from skimage.data import astronaut

from facestress.align.aligner import Aligner
from facestress.component import Loader, built_in
from facestress.config.conditions import read_conditions
from facestress.manipulate.chain import apply_chains
from facestress.registry import DETECTORS, MANIPULATIONS
from facestress.report.pictures import contact_sheet

COLUMNS = 9

aligner = Aligner("landmarks", built_in(DETECTORS, "hog"))
photo = aligner.locate(astronaut())
assert photo
face = aligner.cut(photo)
conditions = read_conditions({name: None for name in MANIPULATIONS if name != "dfi"}, Loader())
pictures = apply_chains(face, [condition.steps for condition in conditions], 0)
tiles = [(face.pixels, "clean"), *zip(pictures, (each.label for each in conditions), strict=True)]
sheet = contact_sheet([tiles[start : start + COLUMNS] for start in range(0, len(tiles), COLUMNS)])
sheet.save(Path(__file__).parents[1] / "docs" / "manipulations.jpg", quality=85)

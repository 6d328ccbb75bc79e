"""A finished study, read from its files alone."""

import io
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from facestress.arrays import Array, unit_rows
from facestress.engine import hdf5
from facestress.errors import UserError, suggest
from facestress.extract.features import features_at
from facestress.manipulate.viewing import NoPicture, PictureViewer
from facestress.plan.plan import table_names
from facestress.protocols.verification.pair_scores import PairScores
from facestress.storage.results import ResultsFolder
from facestress.storage.spreadsheets import unescaped

CLEAN = "none"
# These hold users' names, which stay text even if they look like 007 or NA.
TEXT_COLUMNS = (
    "dataset", "algorithm", "manipulation", "parameters", "against", "group", "name", "reason",
    "setting", "settings", "column", "value", "undecided", "better_than", "worse_than",
    "cannot_tell_from", "severities", "metric", "threshold_unit", "against_threshold_unit",
)  # fmt: skip


class Results:
    """The tables, features, answers and pictures of a study. `run` and `load` give one.

    A data set and an algorithm are named as in the tables. A condition is named by its
    `manipulation` and `parameters`, as in "occlusion size=20"; the clean one is "none". A photo is
    named "person/file". An unknown name raises a `UserError` that suggests the right one.

    It keeps showing the same study after later runs in its folder, until you prune.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self._folder = Path(path), ResultsFolder(Path(path))
        # Read now, since a later run writes over the tables. It leaves the artifacts as they are.
        files = {name: self._folder.table(name) for name in table_names()}
        self._tables = {name: file.read_bytes() for name, file in files.items() if file.is_file()}
        if "index" not in self._tables:
            raise UserError(
                f"{path} holds no finished study of this version of facestress. "
                "Run the study, or name its results folder."
            )
        if self._folder.records.exists() and not self._folder.list_stamps("aggregate"):
            raise UserError(
                f"The last run in {path} did not finish, so its tables may be incomplete or "
                "belong to another config. Run the study again."
            )

    def __repr__(self) -> str:
        return f"<facestress.Results of {', '.join(self.datasets)} in {self.path}>"

    @property
    def tables(self) -> list[str]:
        """The names of the tables that this study has."""
        return list(self._tables)

    @property
    def datasets(self) -> list[str]:
        return list(self._index["dataset"].unique())

    def algorithms(self, dataset: str) -> list[str]:
        return list(self._rows(dataset, "scores")["algorithm"].unique())

    def conditions(self, dataset: str) -> list[str]:
        return list(self._rows(dataset, "pictures")["condition"].unique())

    def table(self, name: str = "results") -> pd.DataFrame:
        """One of the CSV files, named without its ending. "index" lists the HDF5 files."""
        if name not in self.tables:
            raise UserError(f"This study has no table '{name}'. {suggest(name, self.tables)}")
        rows = pd.read_csv(
            io.BytesIO(self._tables[name]),
            encoding="utf-8-sig",
            dtype=dict.fromkeys(TEXT_COLUMNS, str),
            keep_default_na=False,
            na_values="",
        )
        for column in rows.columns.intersection(TEXT_COLUMNS):
            rows[column] = rows[column].fillna("").map(unescaped)
        return rows

    def features(self, dataset: str, algorithm: str, condition: str = CLEAN) -> pd.DataFrame:
        """The extractor's float32 output, before any preparation, indexed by photo.

        It has a row for each photo in which a face was found, those of the pairs included. With
        `probes_per_person`, a manipulated condition has the probes alone.
        """
        if self._is_fusion(dataset, algorithm):
            raise UserError(f"{algorithm} fuses the scores of other algorithms. Ask for theirs.")
        parts = []
        for file in self._files(dataset, "features", algorithm=algorithm, condition=condition).file:
            with hdf5.Reader(file, in_run=False) as stored:
                if len(names := stored["name"]):
                    parts.append(pd.DataFrame(features_at(stored, slice(None)), names))
        joined = pd.concat(parts) if parts else pd.DataFrame()
        return joined[~joined.index.duplicated()].rename_axis("photo")

    def probes(
        self,
        dataset: str,
        algorithm: str,
        condition: str = CLEAN,
        train_per_person: int | None = None,
    ) -> pd.DataFrame:
        """How each probe was identified, by default at the largest training size.

        The columns are `photo`, `person`, `predicted`, `score`, `rank`, `stranger`, `repeat` and
        `cosine_to_clean`, which says how far the condition has moved the photo's features.
        `predicted` is the person who came first, with no threshold, and `score` is theirs. Both
        are missing where no face was found. `rank` is the right person's place: 1 for a right
        answer, and 0 where there is none to give. A probe has a row for each repeat.
        """
        files = self._files(
            dataset, "scores", protocol="identification", algorithm=algorithm, condition=condition
        )
        size = files["train_per_person"].max() if train_per_person is None else train_per_person
        sizes = files["train_per_person"].astype(int).astype(str)
        files = _matching(files.assign(train_per_person=sizes), "train_per_person", f"{size:.0f}")
        parts = [_answers(file).assign(repeat=repeat) for repeat, file in enumerate(files["file"])]
        probes = pd.concat(parts, ignore_index=True)
        return probes.assign(
            cosine_to_clean=probes["photo"].map(self._cosines(dataset, algorithm, condition))
        )

    def pairs(
        self, dataset: str, algorithm: str, condition: str = CLEAN, fmr: float | None = None
    ) -> pd.DataFrame:
        """How each pair was answered, as in verification.csv.

        The threshold aims at `fmr`, or else is the most accurate one. The columns are `first`,
        `second` (the probe), `same`, `distance`, `matched`, `fold`, `weight` and the probe's
        `cosine_to_clean`. Of very many pairs, a row with a `weight` stands for so many impostors.
        """
        names = {"protocol": "verification", "algorithm": algorithm}
        pairs, clean = (
            PairScores.load(self._files(dataset, "scores", **names, condition=each)["file"].iloc[0])
            for each in (condition, CLEAN)
        )
        first, second = (pd.Categorical.from_codes(side, pairs.photo) for side in pairs.pair.T)
        cosines = self._cosines(dataset, algorithm, condition).reindex(pairs.photo).to_numpy()
        return pd.DataFrame(
            {
                "first": first,
                "second": second,
                "same": pairs.same,
                "distance": -pairs.scores,
                "matched": pairs.matched(clean, fmr),
                "fold": pairs.fold,
                "weight": pairs.weight,
                "cosine_to_clean": cosines[pairs.pair[:, 1]],
            }
        )

    def _cosines(self, dataset: str, algorithm: str, condition: str) -> pd.Series:
        """Of each photo's features with its clean ones. A fusion has none."""
        if self._is_fusion(dataset, algorithm):
            return pd.Series(dtype=float)
        changed, clean = (self.features(dataset, algorithm, each) for each in (condition, CLEAN))
        if changed.empty or clean.empty:
            return pd.Series(dtype=float)
        rows = unit_rows(changed.to_numpy()), unit_rows(clean.reindex(changed.index).to_numpy())
        return pd.Series(np.einsum("ij,ij->i", *rows), changed.index)

    def _is_fusion(self, dataset: str, algorithm: str) -> bool:
        return algorithm in {*self.algorithms(dataset)} - {
            *self._rows(dataset, "features").algorithm
        }

    def picture(self, dataset: str, photo: str, condition: str = CLEAN) -> Array:
        """The (height, width, 3) uint8 RGB pixels that the algorithms saw."""
        if not isinstance(photo, str):
            raise UserError(f"Name the photo as 'person/file', not as {photo!r}.")
        first, *others = self._files(dataset, "pictures", condition=condition)["file"]
        for file in others:
            with suppress(NoPicture):
                return PictureViewer(file).picture(photo)
        return PictureViewer(first).picture(photo)

    @cached_property
    def _index(self) -> pd.DataFrame:
        rows = self.table("index")
        return rows.assign(condition=(rows["manipulation"] + " " + rows["parameters"]).str.strip())

    def _rows(self, dataset: str, holds: str) -> pd.DataFrame:
        rows = _matching(self._index, "dataset", dataset)
        return rows[rows["holds"] == holds]

    def _files(self, dataset: str, holds: str, **names: str) -> pd.DataFrame:
        """The index's rows that match, with each file's full path."""
        rows = self._rows(dataset, holds)
        for column, name in names.items():
            rows = _matching(rows, column, name)
        files = [self._folder.artifacts / file for file in rows["file"]]
        if gone := [file for file in files if not file.exists()]:
            raise UserError(f"{gone[0]} has been pruned or deleted. Run this study again.")
        return rows.assign(file=files)


def _matching(rows: pd.DataFrame, column: str, name: str) -> pd.DataFrame:
    if not (rows[column] == name).any():
        raise UserError(
            f"There is no {column} '{name}' here. {suggest(name, rows[column].unique())}"
        )
    return rows[rows[column] == name]


def _answers(file: Path) -> pd.DataFrame:
    with hdf5.Reader(file, in_run=False) as cell:
        rows, detected = cell["row"], cell["detected"]
        with hdf5.Reader(cell.input_files()["photos"], in_run=False) as photos:
            names, people, strangers = (photos[key][rows] for key in ("name", "person", "stranger"))
        return pd.DataFrame(
            {
                "photo": names,
                "person": people,
                "predicted": pd.Series(cell["people"][cell["predicted"]]).where(detected),
                "score": np.where(detected, cell["confidence"], np.nan),
                "rank": cell["rank"],
                "stranger": strangers,
            }
        )

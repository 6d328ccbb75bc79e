"""The verify stage: the distance within each pair."""

import numpy as np

from facestress.arrays import Array
from facestress.classify.similarity import paired_distances
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.errors import UserError
from facestress.extract.features import read_features
from facestress.ingest.photo_table import Photos
from facestress.protocols.verification.pair_scores import write_pairs
from facestress.randomness import draw


def build(cells: list[Artifact], threads: int) -> None:
    """The cells differ only in their probes.

    Each pair's distance comes from a preparation that saw nobody of the pair's fold. It is
    infinite where a photo is unusable or shows no face.
    """
    settings, inputs = cells[0].settings, cells[0].inputs
    pairs, preparation = settings["pairs"], settings["preparation"]
    photos = Photos.load(inputs["photos"])
    row_of = {name: row for row, name in enumerate(photos.name)}
    sides = [np.array([row_of.get(n, -1) for n in side]) for side in (pairs.first, pairs.second)]
    folds = np.array(pairs.fold)
    person_of_row = np.array([pairs.person_of[name] for name in photos.name])
    names, places = np.unique([pairs.first, pairs.second], return_inverse=True)
    people = np.unique([pairs.person_of[name] for name in names], return_inverse=True)[1]

    def features_of(artifact: Artifact, width: int | None = None) -> tuple[Array, Array]:
        """The features, and each row's place among them. Row -1 has none."""
        features, found = read_features(artifact, np.arange(len(photos.name)), width)
        return features, np.append(np.where(found, np.cumsum(found) - 1, -1), -1)

    gallery, gallery_place = features_of(inputs["gallery"])
    persons = person_of_row[gallery_place[:-1] >= 0]
    outsiders = []
    for fold in range(folds.max() + 1):
        rows = np.concatenate([side[folds == fold] for side in sides])
        outsiders.append(np.flatnonzero(~np.isin(persons, person_of_row[rows[rows >= 0]])))
        if preparation.is_fitted and len(outsiders[-1]) < 3:
            raise UserError(
                f"{cells[0].name} is fitted on people outside each fold of pairs, and fold "
                f"{fold + 1} leaves too few. Use folds that hold different people."
            )
    prepare = [
        preparation.fit(gallery[training], persons[training], settings["seed"])[0]
        for training in _equally_many(outsiders, persons)
    ]

    for cell in cells:
        probes, probe_place = features_of(cell.inputs["probes"], gallery.shape[1] or None)
        first, second = gallery_place[sides[0]], probe_place[sides[1]]
        both = (first >= 0) & (second >= 0)
        distances = np.full(len(folds), np.inf)
        for fold, step in enumerate(prepare):
            if (in_fold := both & (folds == fold)).any():
                distances[in_fold] = paired_distances(
                    step(gallery[first[in_fold]]), step(probes[second[in_fold]]), settings["metric"]
                )
        with hdf5.write(cell) as out:
            listed = places.reshape(2, -1).T
            write_pairs(
                out,
                names,
                people,
                listed,
                int(np.sum(~both)),
                distances=distances,
                fold=folds,
                same=np.array(pairs.same),
            )
            out.put(first=pairs.first, second=pairs.second)
            if not pairs.has_names:
                out.put(block=pairs.blocks)


def _equally_many(outsiders: list[Array], persons: Array) -> list[Array]:
    """Cut each fold's training photos to the same number, dropping whole people first.

    A fit on more photos keeps more components, and so gives longer distances. A threshold from
    one fold would then not hold in another.
    """
    count = min(map(len, outsiders))
    order = np.array([draw(person) for person in persons], np.uint64)
    return [np.sort(rows[np.argsort(order[rows], kind="stable")[:count]]) for rows in outsiders]

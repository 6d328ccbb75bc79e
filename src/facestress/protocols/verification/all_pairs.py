"""The verify stage for `pairs: all`: score every pair, a block at a time.

It keeps every genuine pair, and the impostors who are nearest, since those decide the low rates.
A random sample, with weights, stands for the other impostors.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from facestress.arrays import Array, chunks, unit_rows
from facestress.classify.similarity import Metric
from facestress.engine import hdf5
from facestress.engine.artifact import Artifact
from facestress.extract.features import read_features
from facestress.ingest.folds import folds_of
from facestress.ingest.photo_table import Photos
from facestress.ingest.store import GALLERY
from facestress.parallel import map_ordered
from facestress.protocols.verification.pair_scores import write_pairs

KEPT_WHOLE = 1_000_000  # up to so many pairs, every one is kept
NEAREST_SHARE, MOST_NEAREST = 0.012, 2_000_000
SAMPLED = 100_000
BLOCK = 2**21  # pairs


@dataclass(frozen=True, eq=False)
class Block:
    """Some probes against some gallery photos. `counts` says which of these pairs are meant."""

    probes: Array
    gallery: Array
    counts: Callable[[Array, Array], Array]


def build(artifact: Artifact, threads: int) -> None:
    photos, settings = Photos.load(artifact.inputs["photos"]), artifact.settings
    sides: list[Array] = []
    for role in ("gallery", "probes"):
        width = sides[0].shape[1] if sides else None
        features, found = read_features(artifact.inputs[role], np.arange(len(photos.name)), width)
        side = np.full((len(found), features.shape[1] or width or 1), np.nan, np.float32)
        if found.any():
            side[found] = settings["preparation"].fit(features, found, 0)[1]
        sides.append(side)
    gallery, probes = sides
    in_gallery = photos.role == GALLERY
    person = photos.person_number
    pairs, distances, weights = score_all(
        gallery, probes, person, in_gallery, settings["metric"], threads
    )
    fold_of = folds_of(photos.person.tolist())
    folds = np.array([fold_of[name] for name in photos.person], np.int8)
    lost = _without_a_face(np.isnan(gallery[:, 0]), np.isnan(probes[:, 0]), in_gallery)
    same = person[pairs[:, 0]] == person[pairs[:, 1]]
    with hdf5.write(artifact) as out:
        write_pairs(
            out,
            photos.name,
            person,
            pairs,
            lost,
            distances=distances,
            weight=weights,
            fold=folds[pairs[:, 1]],
            same=same,
        )


def score_all(
    gallery: Array, probes: Array, person: Array, in_gallery: Array, metric: Metric, threads: int
) -> tuple[Array, Array, Array]:
    """The kept pairs as (gallery photo, probe), their distances and their weights.

    Both sides have a row for each photo, which is NaN if it shows no face. The genuine pairs come
    first, in the same order under every condition. The impostors follow, the furthest first.
    """
    gallery, probes = _for_products(gallery, probes, metric)
    blocks, total = _blocks(in_gallery)
    cut = np.inf if total <= KEPT_WHOLE else _cut(gallery, probes, person, blocks, total)

    def score(number: int) -> tuple[Array, Array, Array, int]:
        block = blocks[number]
        products = probes[block.probes] @ gallery[block.gallery].T
        is_meant = block.counts(block.probes[:, None], block.gallery)
        is_kept = person[block.probes, None] == person[block.gallery]
        is_kept |= ~(products > cut) if np.isinf(cut) else products <= cut
        is_other = is_meant & ~is_kept
        tried = np.random.default_rng(number).integers(
            0, products.size, round(products.size * SAMPLED / total)
        )
        kept, sampled = np.flatnonzero(is_kept & is_meant), tried[is_other.ravel()[tried]]
        places = np.append(kept, sampled)
        rows, columns = np.divmod(places, products.shape[1])
        pairs = np.column_stack([block.gallery[columns], block.probes[rows]])
        return (
            pairs,
            products.ravel()[places],
            np.arange(len(places)) >= len(kept),
            int(np.count_nonzero(is_other)),
        )

    *parts, others = zip(*map_ordered(score, range(len(blocks)), threads, "pairs"), strict=True)
    pairs, products, is_sampled = map(np.concatenate, parts)
    weights = np.where(is_sampled, sum(others) / max(is_sampled.sum(), 1), 1)
    distances = np.sqrt(np.maximum(products, 0)) if metric == "euclidean" else 1 + products
    distances[np.isnan(distances)] = np.inf
    same = person[pairs[:, 0]] == person[pairs[:, 1]]
    impostors = np.flatnonzero(~same)
    order = np.append(np.flatnonzero(same), impostors[np.argsort(-distances[impostors])])
    return pairs[order], distances[order], weights[order]


def _for_products(gallery: Array, probes: Array, metric: Metric) -> tuple[Array, Array]:
    """Rows whose products rise with the distance: minus the cosine, or the squared distance."""
    if metric == "cosine":
        return -unit_rows(gallery), unit_rows(probes)
    centre = np.nan_to_num(gallery).mean(axis=0)  # float32 loses small distances far from it
    gallery, probes = gallery - centre, probes - centre
    squares = [np.einsum("ij,ij->i", side, side) for side in (gallery, probes)]
    ones = np.ones(len(gallery), np.float32)
    return np.column_stack([-2 * gallery, squares[0], ones]), np.column_stack(
        [probes, ones, squares[1]]
    )


def _blocks(in_gallery: Array) -> tuple[list[Block], int]:
    """Blocks that hold each pair once, and the number of pairs."""
    rows, size = np.arange(len(in_gallery)), max(BLOCK // len(in_gallery), 64)
    if in_gallery.any():
        probes, gallery = rows[~in_gallery], rows[in_gallery]
        blocks = [Block(probes[part], gallery, np.not_equal) for part in chunks(len(probes), size)]
        return blocks, len(probes) * len(gallery)
    # Each photo should be the probe in half of its pairs. So it is the probe against the earlier
    # photos of the other parity, and against the later ones of its own.
    blocks = []
    for own, other in ((rows[::2], rows[1::2]), (rows[1::2], rows[::2])):
        for part in chunks(len(own), size):
            probes = own[part]
            blocks.append(Block(probes, other[other < probes[-1]], np.greater))
            blocks.append(Block(probes, own[own > probes[0]], np.less))
    return [block for block in blocks if len(block.gallery)], len(rows) * (len(rows) - 1) // 2


def _cut(gallery: Array, probes: Array, person: Array, blocks: list[Block], total: int) -> float:
    """The product below which the nearest impostors lie, judged from a sample of the photos."""
    sides = (
        np.unique(np.concatenate([getattr(b, side) for b in blocks]))
        for side in ("probes", "gallery")
    )
    rows, columns = (
        np.random.default_rng(at).permutation(side)[:700] for at, side in enumerate(sides)
    )
    products = (probes[rows] @ gallery[columns].T)[person[rows, None] != person[columns]]
    share = min(NEAREST_SHARE, MOST_NEAREST / total)
    products[np.isnan(products)] = np.finfo(np.float32).max
    cut = np.sort(products)[int(share * len(products))]
    # Just below it, so that an extractor that gives every face one vector keeps none of them.
    return float(np.nextafter(cut, np.float32(-np.inf)))


def _without_a_face(gallery: Array, probes: Array, in_gallery: Array) -> int:
    """The number of pairs that lack one, given which photos do on each side."""
    if not (gallery.any() or probes.any()):
        return 0
    count = 0
    for block in _blocks(in_gallery)[0]:
        lacking = probes[block.probes, None] | gallery[block.gallery]
        count += int(np.count_nonzero(lacking & block.counts(block.probes[:, None], block.gallery)))
    return count

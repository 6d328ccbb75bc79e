"""Tune a top embedding layer with the triplet loss (Schroff et al., 2015)."""

import numpy as np

from facestress.arrays import Array, unit_rows
from facestress.classify.pca import principal_axes
from facestress.errors import UserError

MAX_WIDTH = 256
STEPS = 200
PEOPLE_PER_BATCH, PHOTOS_PER_PERSON = 32, 4
RATE, MOMENTUM = 0.5, 0.9


def triplet_loss(outputs: Array, labels: Array, margin: float) -> tuple[float, Array]:
    """The mean loss on unit-length outputs, and its gradient with respect to the outputs.

    Each pair of one person's photos meets its semi-hard negative: the nearest other person who is
    further away than the positive, or the furthest if there is none.
    """
    embedded = unit_rows(outputs)
    distances = 2 - 2 * embedded @ embedded.T
    same = labels[:, None] == labels
    anchors, positives = np.nonzero(same & ~np.eye(len(labels), dtype=bool))
    gaps = distances[anchors] - distances[anchors, positives, None]
    negatives = np.where(same[anchors], np.inf, np.where(gaps > 0, gaps, 10 - gaps)).argmin(axis=1)
    losses = np.maximum(margin - gaps[np.arange(len(anchors)), negatives], 0)
    pair_gradients = np.zeros_like(distances)
    np.add.at(pair_gradients, (anchors, positives), -2.0 * (losses > 0) / len(anchors))
    np.add.at(pair_gradients, (anchors, negatives), 2.0 * (losses > 0) / len(anchors))
    gradient = (pair_gradients + pair_gradients.T) @ embedded
    gradient -= embedded * np.sum(gradient * embedded, axis=1, keepdims=True)
    lengths = np.maximum(np.linalg.norm(outputs, axis=1, keepdims=True), 1e-12)
    return float(losses.mean()), gradient / lengths


def tune_layer(centred: Array, labels: Array, margin: float, seed: int) -> Array:
    """A (features, width) layer that starts as the identity, or as PCA for long descriptors."""
    people = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    people = [rows for rows in people if len(rows) > 1]
    if len(people) < 2:
        raise UserError("triplet tuning needs two or more training photos of each person.")
    start = np.eye(centred.shape[1], dtype=np.float32)
    if centred.shape[1] > MAX_WIDTH:
        start = principal_axes(centred)[0][:MAX_WIDTH].T
    inputs = centred @ start
    layer = np.eye(inputs.shape[1], dtype=np.float32)
    velocity = np.zeros_like(layer)
    rng = np.random.default_rng(seed)
    for _ in range(STEPS):
        chosen = rng.permutation(len(people))[:PEOPLE_PER_BATCH]
        rows = np.concatenate([rng.permutation(people[i])[:PHOTOS_PER_PERSON] for i in chosen])
        _, gradient = triplet_loss(inputs[rows] @ layer, labels[rows], margin)
        velocity = MOMENTUM * velocity - RATE * inputs[rows].T @ gradient
        layer += velocity
    return start @ layer

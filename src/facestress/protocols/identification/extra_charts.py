"""The figures that `report.extras` asks for, and the choice of components."""

from collections.abc import Iterator

import numpy as np
from matplotlib.colors import PowerNorm

from facestress.align.pictures import PictureReader
from facestress.arrays import unit_rows
from facestress.classify.pca import principal_axes
from facestress.config.algorithms import Algorithm
from facestress.config.conditions import CLEAN
from facestress.engine import hdf5
from facestress.extract.features import read_features
from facestress.extract.pixels import Pixels
from facestress.protocols.identification.view import View
from facestress.report.canvas import (
    COLOURS,
    MARKERS,
    Chart,
    Palette,
    add_legend,
    margins,
    panels,
    percent_axis,
    shorten,
    small_panel,
)
from facestress.report.condition_charts import name_of

TSNE_PEOPLE, TSNE_PHOTOS = 20, 30
SHOWN = 8
MAX_CONDITIONS = 120  # in a figure that gives each condition a line


def by_algorithm(view: View, palette: Palette) -> Iterator[Chart]:
    conditions, results = view.conditions, view.accuracies()
    if not 1 < len(conditions) <= MAX_CONDITIONS or len(conditions) * len(view.algorithms) > 1000:
        return
    figure, axes_list = panels(len(view.algorithms), 4, 0.7 + 0.16 * len(conditions), sharey=True)
    for axes, algorithm in zip(axes_list, view.algorithms, strict=True):
        rows = results[results["algorithm"] == algorithm]
        axes.axvline(rows["accuracy"].iloc[0], color="#999999", linewidth=0.8)
        axes.errorbar(
            rows["accuracy"], range(len(rows)), xerr=margins(rows), ls="", **palette[algorithm]
        )
        percent_axis(axes, "", "x")
        axes.set_xticks([0, 0.5, 1])
        axes.set_title(shorten(algorithm, 60).replace("(", "\n("), fontsize=8)
    axes_list[0].set_yticks(
        range(len(conditions)), [name_of(condition) for condition in conditions]
    )
    axes_list[0].set_ylim(len(conditions) - 0.5, -0.5)
    caption = f"Each algorithm's {view.measure} by condition. The grey line is its clean value."
    yield Chart("by-algorithm", caption, figure)


def eigenfaces(view: View, palette: Palette) -> Iterator[Chart]:
    found = [
        (a, stored) for a, stored in view.clean_features.items() if a.extractor.target is Pixels
    ]
    if not found:
        return
    algorithm, stored = found[0]
    gallery_rows, probe_rows = view.grid.splits[view.size][0].divide(view.data.photos)
    gallery, _ = read_features(stored, gallery_rows)
    probes, _ = read_features(stored, probe_rows[: 10 * SHOWN])
    with PictureReader(view.grid.pictures[CLEAN]) as pictures:
        shape = algorithm.extractor.create().picture(pictures.read(gallery_rows[:1])[0].face).shape
    mean = gallery.mean(axis=0)
    axes_found = principal_axes(gallery - mean)[0]
    tiles = [("mean face", mean)]
    tiles += [(f"eigenface {i}", axis) for i, axis in enumerate(axes_found[: SHOWN - 1], 1)]
    for probe in probes[:1]:
        counts = np.unique(np.geomspace(1, len(axes_found), SHOWN - 1).round().astype(int))
        parts = [axes_found[:count] for count in counts]
        tiles += [(f"from {len(part)}", mean + (probe - mean) @ part.T @ part) for part in parts]
        tiles.append(("the probe", probe))
    figure, grid = panels(len(tiles), SHOWN, 1.45)
    for axes, (title, values) in zip(grid, tiles, strict=True):
        axes.imshow(values.reshape(shape), cmap="gray")
        axes.set_title(title, fontsize=8)
        axes.axis("off")
    caption = "The gallery's mean face and first eigenfaces, and a probe rebuilt from ever more."
    yield Chart("eigenfaces", caption, figure)


def confusion(view: View, palette: Palette) -> Iterator[Chart]:
    numbers = view.data.photos.person_number
    figure, grid = panels(len(view.clean_cells), 3, 3)
    for axes, cell in zip(grid, view.clean_cells, strict=True):
        outcomes = view.data.outcomes[cell]
        people = np.unique(outcomes.person[outcomes.enrolled])
        counts = np.zeros((len(people), len(people)))
        pairs = (outcomes.person[outcomes.answered], numbers[outcomes.nearest[outcomes.answered]])
        np.add.at(counts, tuple(np.searchsorted(people, side) for side in pairs), 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        image = axes.imshow(shares, cmap="Greys", norm=PowerNorm(0.5, 0, 1))
        axes.set_title(shorten(cell.algorithm.label, 34), fontsize=8)
        axes.set(xlabel="taken for", ylabel="person")
        axes.locator_params(integer=True)
    figure.colorbar(
        image, ax=grid, shrink=0.8 / -(-len(grid) // 3), label="share of a person's probes"
    )
    yield Chart(
        "confusion", "Confusion matrices on clean pictures; people are in name order.", figure
    )


def tsne(view: View, palette: Palette) -> Iterator[Chart]:
    from sklearn.manifold import TSNE

    photos = view.data.photos
    most = sorted(photos.rows_by_person(), key=len, reverse=True)[:TSNE_PEOPLE]
    rows = np.sort(np.concatenate([of_person[:TSNE_PHOTOS] for of_person in most]))
    described = {stored: a.extractor.name for a, stored in view.clean_features.items()}
    figure, grid = panels(len(described), 2, 3.6)
    for axes, (stored, name) in zip(grid, described.items(), strict=True):
        features, found = read_features(stored, rows)
        mapper = TSNE(perplexity=min(20, (len(features) - 1) / 3), random_state=0)
        points, persons = mapper.fit_transform(unit_rows(features)), photos.person[rows[found]]
        people = list(dict.fromkeys(persons))
        handles = [
            axes.plot(
                *points[persons == person].T, MARKERS[i % len(MARKERS)], color=COLOURS[i], ms=3
            )[0]
            for i, person in enumerate(people)
        ]
        axes.set(title=name, xticks=[], yticks=[])
    add_legend(figure, handles, [shorten(person, 20) for person in people])
    yield Chart("tsne", "t-SNE maps of the features. Here a colour is a person.", figure)


def chosen_components(view: View, palette: Palette) -> Iterator[Chart]:
    cells = [
        cell
        for cell in view.clean_cells
        if isinstance(cell.algorithm, Algorithm) and cell.algorithm.preparation.components == "auto"
    ]
    if not cells:
        return
    figure, axes = small_panel()
    for cell in cells:
        look = palette[cell.algorithm.label]
        for repeat in cell.repeats:
            counts, accuracy = hdf5.load(repeat, "validation")[0].T
            axes.plot(counts, accuracy, color=look["color"], alpha=0.4, linewidth=0.8)
            axes.plot(counts[accuracy.argmax()], accuracy.max(), **look)
    percent_axis(axes, "accuracy inside the gallery")
    axes.set_xlabel("components")
    palette.legend(figure, [cell.algorithm.label for cell in cells])
    caption = "Cross-validation inside each split's gallery. A marker is the number it chose."
    yield Chart("components", caption, figure)


EXTRAS = {
    "by_algorithm": by_algorithm,
    "eigenfaces": eigenfaces,
    "confusion": confusion,
    "tsne": tsne,
}

"""A DFI edit against the plain method: one image at a time, the pool recomputed, 500 iterations."""

import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from common import DATA, REPORT_SET, planned, run_study
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from facestress.align.pictures import PictureReader
from facestress.dfi.attributes import read_attributes
from facestress.dfi.editor import Editor
from facestress.dfi.pool import Pool
from facestress.dfi.settings import Dfi
from facestress.dfi.stages import steps_along
from facestress.engine import hdf5
from facestress.networks import winograd

EDIT = Dfi("mustache")
PLAIN_FACES = 2


def plain_edit(editor, face, neighbours, weights, scale):
    pool = torch.cat([editor.features(editor.shrink([each])) for each in neighbours]).numpy()
    start, factors = editor.shrink([face]).contiguous(), torch.from_numpy(scale)
    goal = editor.features(start) + torch.from_numpy(
        steps_along(weights[None] @ pool, scale, EDIT.step)
    )

    def evaluate(flat):
        picture = torch.tensor(flat, dtype=torch.float32).view(start.shape).requires_grad_()
        loss = editor.loss(picture, goal, factors)[0]
        return loss.item(), torch.autograd.grad(loss, picture)[0].flatten().double().numpy()

    options = {"maxiter": 500, "ftol": 0, "gtol": 0}
    with threadpool_limits(1, "blas"):  # NumPy's idle threads would only slow PyTorch's
        found = minimize(
            evaluate, start.flatten().numpy(), jac=True, method="L-BFGS-B", options=options
        )
    return start, goal, factors, found


def main(folder):
    attributes = DATA / "lfw_attributes.csv"
    config = {
        "datasets": {"lfw": REPORT_SET | {"attributes": str(attributes)}},
        "protocol": {"train_per_person": 1, "probes_per_person": 1},
        "algorithms": ["pca"],
        "manipulations": {"dfi": {"edit": EDIT.edit}},
    }
    ours = run_study(folder, config, "results/results.csv").seconds / 62
    print(f"ours: {ours:.2f} s an edit, from JPEGs to results.csv for 62 probes, the pool included")

    winograd.suits = lambda maps: False
    editor, table = Editor(EDIT.network, EDIT.size, "float32"), read_attributes(attributes)
    with planned(folder) as plan:
        shard = next(t.artifact for t in plan.tasks if t.stage.name == "dfi_edit")
        (scale,) = hdf5.load(shard.inputs["scale"], "scale")
        pool_rows, pool_names = hdf5.load(shard.inputs["pool"], "row", "name")
        pool = Pool.of(table, pool_names, *EDIT.attributes)
        with (
            PictureReader(shard.inputs["pictures"]) as probes,
            PictureReader(shard.inputs["pool"].inputs["pictures"]) as outsiders,
        ):
            for probe in probes.read(np.arange(PLAIN_FACES) * 20 + 19):
                described = dict(
                    zip(table.titles, table.of(probes["name"][probe.row]), strict=True)
                )
                weights = pool.weights(
                    described, pool.usable_groups(EDIT.k, EDIT.attributes), EDIT.k
                )
                neighbours = [each.face for each in outsiders.read(pool_rows[weights != 0])]
                began = time.perf_counter()
                *problem, found = plain_edit(
                    editor, probe.face, neighbours, weights[weights != 0], scale
                )
                seconds = time.perf_counter() - began
                start, goal, factors = problem
                before = editor.loss(start, goal, factors).item()
                reached = editor.loss(
                    editor.recover(*problem, EDIT.iterations), goal, factors
                ).item()
                print(
                    f"plain: {seconds:.1f} s for {found.nit} iterations, {seconds / ours:.1f}x; "
                    f"our objective is {reached / found.fun:.3f} of its, and we make "
                    f"{(before - reached) / (before - found.fun):.0%} of its descent"
                )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

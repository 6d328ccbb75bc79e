import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import torch
from support import in_child_process

import facestress
from facestress.dfi.attributes import Attributes
from facestress.dfi.lbfgs import minimise
from facestress.dfi.pool import Pool
from facestress.errors import UserError

TITLES = ["male", "female", "youth", "senior", "glasses"]
EDIT = ["Youth", "Senior"]


def pool_of(*rows):
    values = np.array([[title in row.split() for title in TITLES] for row in rows])
    table = Attributes(Path(), TITLES, values, {("p", str(i)): i for i in range(len(rows))})
    return Pool.of(table, [f"p/{i}" for i in range(len(rows))], *EDIT)


def test_neighbours_are_the_nearest_in_attributes_within_one_gender():
    pool = pool_of(
        "male youth", "male youth glasses", "male senior", "male senior glasses",
        "female youth", "female senior", "male youth senior",
    )  # fmt: skip

    def weights(probe, k=1):
        described = probe and {title: title in probe.split() for title in TITLES}
        return pool.weights(described, pool.usable_groups(k, EDIT), k).tolist()

    assert weights("male glasses") == [0, -1, 0, 1, 0, 0, 0]
    assert weights("female glasses") == [0, 0, 0, 0, -1, 1, 0]
    assert weights("female", k=2) == weights(None) == [-0.5, -0.5, 0.5, 0.5, 0, 0, 0]
    with pytest.raises(UserError, match="male: 2 'Youth' and 2 'Senior'; female: 1 'Youth' and 1"):
        weights("male", k=3)


@in_child_process
def test_batched_lbfgs_solves_each_problem_as_if_it_were_alone():
    def rosenbrock(points):
        points = points.detach().requires_grad_()
        loss = (1 - points[:, 0]) ** 2 + 10 * (points[:, 1] - points[:, 0] ** 2) ** 2
        return loss.detach(), torch.autograd.grad(loss.sum(), points)[0]

    starts = torch.tensor([[-1.2, 1], [2, -1], [1, 1]], dtype=torch.float64)
    assert torch.allclose(
        minimise(rosenbrock, starts, 100, 0.1), torch.ones(3, 2).double(), atol=1e-3
    )
    assert torch.equal(
        minimise(rosenbrock, starts, 9, 0.1)[1:2], minimise(rosenbrock, starts[1:2], 9, 0.1)
    )


def test_edits_come_from_outsiders_in_shards_and_the_control_barely_moves(
    study, orl, vgg16, monkeypatch
):
    monkeypatch.setattr("facestress.dfi.plan.FACES_PER_JOB", 4)
    monkeypatch.setattr("facestress.dfi.stages.EDIT_BATCH", 2)
    inside = sorted((study.folder / "photos").iterdir())
    shutil.copytree(inside[0], study.folder / "pool" / inside[0].name.upper())
    shutil.copytree(inside[1], study.folder / "pool" / "alias")
    lines = ["image,Plain,Other"]
    for place, (person, files) in enumerate(list(orl.items())[-2:]):
        (study.folder / "pool" / person).mkdir()
        for file in files[:4]:
            shutil.copy(file, study.folder / "pool" / person)
            lines.append(f"{person}/{file.name},{1 - place},{place}")
    (study.folder / "attributes.csv").write_text("\n".join(lines))
    pool = {"source": "pool", "align": "none", "attributes": "attributes.csv", "algorithms": []}
    study.config["datasets"]["others"] = pool
    study.config["protocol"]["probes_per_person"] = 1
    edits = {
        "edit": ["Plain -> Other", "control"],
        "k": 3,
        "iterations": 20,
        "pool": "others",
    }
    study.config["manipulations"] = {"dfi": edits}
    assert [row["probes"] for row in study.compute()["results"]] == [6] * 6

    (people,) = study.arrays("ingest/pool-*", "person").values()
    assert {name.decode() for name in people} == set(list(orl)[-2:])
    (clean,) = study.arrays("align/study-*", "pixels").values()
    control, edited = study.arrays("manipulate/*", "pixels").values()
    assert (edited == edited[..., :1]).all()
    # The step's effect is what it adds to the reconstruction, which the control has too.
    assert np.abs(control - clean[5::6].astype(float)).mean() < 1.5
    assert np.abs(edited - control.astype(float)).mean() > 1.5

    # After an interruption only the lost shard is edited again, and it comes out the same.
    *kept, lost = study.artifacts("dfi_edit/dfi-plain*").items()
    for path in (lost[0], *study.artifacts("manipulate/*plain*")):
        path.unlink()
    study.compute()
    assert list(study.artifacts("dfi_edit/dfi-plain*").items())[:-1] == kept != []
    assert np.array_equal(*study.arrays("manipulate/*plain*", "pixels").values(), edited)

    # With a photo more and one renamed, only the one new probe is edited.
    before = study.artifacts("dfi_edit/*").keys()
    results, condition = (
        facestress.load(study.results),
        "dfi edit=Plain -> Other k=3 iterations=20 pool=others",
    )
    earlier = results.picture("faces", f"{inside[3].name}/6.pgm", condition)
    shutil.copy(orl[inside[2].name][6], inside[2] / "7.pgm")
    (inside[3] / "6.pgm").rename(inside[3] / "8.pgm")
    study.compute()
    reused = 0
    for path in study.artifacts("dfi_edit/*").keys() - before:
        with h5py.File(path) as shard:
            reused += shard.attrs["reused"]
    assert reused == 2 * 5
    later = facestress.load(study.results).picture("faces", f"{inside[3].name}/8.pgm", condition)
    assert np.array_equal(later, earlier)

    edits["edit"] = "Plain -> Othr"
    with pytest.raises(UserError, match=r"no attribute 'Othr'\. Did you mean 'other'"):
        study.compute()

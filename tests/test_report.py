import base64
import re
import subprocess
import sys
import warnings
import zipfile
from xml.etree import ElementTree

import pytest
from PIL import Image
from support import CHECKOUT, Study, command, forked_run, in_browser

from facestress.registry import ALGORITHMS, MANIPULATIONS
from facestress.report import fonts

HOSTILE = "<img src=x onerror=alert(1)> $a^{ & Zoë"


def test_a_full_report_opens_offline_in_a_browser_and_names_stay_text(study, tmp_path):
    first, *others = sorted((study.folder / "photos").iterdir())
    first.rename(first.with_name(HOSTILE))
    (study.folder / "groups.csv").write_text(
        "person,group\n" + "".join(f"{p.name},=g\n" for p in others[:2])
    )
    pairs = [
        f"{a.name} 1 2\n{a.name} 3 {b.name} 4\n"
        for a, b in zip(others[::2], others[1::2], strict=False)
    ]
    (study.folder / "pairs.txt").write_text("".join(pairs))
    study.config["datasets"] = {
        HOSTILE: study.config["datasets"]["faces"] | {"groups": "groups.csv", "pairs": "pairs.txt"}
    }
    study.config["protocol"] = {
        "train_per_person": [2, 3],
        "strangers": 2,
        "training_accuracy": True,
    }
    study.config["algorithms"] = {
        "pca": {"components": [2, "auto", 5]},
        HOSTILE: {"use": "src"},
        "both": {"fuse": ["pca(components=5)", HOSTILE]},
    }
    study.config["manipulations"]["occlusion"]["size"] = [20, 50]
    study.config |= {
        "target": {"identified": 0.5},
        "report": {"extras": ["by_algorithm", "eigenfaces", "confusion", "tsne"]},
    }
    study.run(report=True)

    page = in_browser(study.results / "report.html", tmp_path)
    order = ["meets the target", "ranks first", 'class="card"', '<figure class="pair', "digest of"]
    assert sorted(order, key=page.index) == order
    assert set(re.findall(r'href="#([^"]+)', page)) <= set(re.findall(r'id="([^"]+)', page))
    assert "&lt;img src=x onerror=alert(1)&gt; $a^{ &amp; Zoë" in page
    assert "<img src=x" not in page
    assert set(re.findall(r'(?:src|href)="([^#]....)', page)) == {"data:"}
    charts = [base64.b64decode(text) for text in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    assert len(charts) == len(list((study.results / "figures").glob("*.svg"))) == 19
    assert HOSTILE in "".join(
        text for svg in charts for text in ElementTree.fromstring(svg).itertext()
    )
    assert "'=g" in {row["group"] for row in study.table("groups")}

    # What an earlier config wrote goes, and what the user put there stays.
    (study.results / "figures" / "mine.png").touch()
    study.config = {"datasets": {"d": {"source": "photos", "align": "none"}}, "algorithms": ["pca"]}
    study.run(report=True)
    assert {path.stem for path in (study.results / "figures").iterdir()} == {
        "mine",
        "d-cmc",
        "d-examples",
    }
    assert {path.stem for path in study.results.glob("*.csv")} == {
        "results",
        "cmc",
        "training",
        "failures",
    }


def test_the_built_wheel_runs_the_default_study_in_an_empty_folder(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=CHECKOUT,
        check=True,
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    study = Study(tmp_path / "empty", None)
    study.folder.mkdir()
    options = {"cwd": study.folder, "env": study.env | {"PYTHONPATH": str(tmp_path / "site")}}
    assert "facestress init" in command("run", fails=True, **options)
    command("init", **options)
    assert "exists already" in command("init", fails=True, **options)
    output = command("run", **options)
    assert "site/facestress/bundled" in output
    assert f"Results: {study.results / 'results.csv'}" in output
    assert (
        (study.results / "results.csv")
        .read_text()
        .startswith(
            "dataset,algorithm,manipulation,parameters,train_per_person,probes,accuracy,"
            "ci_low,ci_high,not_detected,"
        )
    )
    assert (study.results / "figures" / "orl-accuracy-occlusion.png").exists()

    shown = command("inspect", next(iter(study.artifacts("occlusion_size=10*"))), **options)
    assert '"size": 10.0' in shown
    assert "pixels: (200, 112, 92, 3) uint8" in shown
    assert Image.open(next(study.folder.glob("occlusion*.png"))).width > 1000


def test_the_ranking_of_many_algorithms_gives_the_places_that_the_tests_cannot_tell_apart(study):
    study.config["algorithms"] = {"pca": {"components": list(range(1, 11))}}
    assert forked_run(study.save().parent)[0] == 0
    page = (study.results / "report.html").read_text()
    table = page[page.index('class="ranking"') :].partition("</table>")[0]
    rows = [row.split("<td>")[1:] for row in re.findall("<tr>(<td>.*?)</tr>", table, re.S)]
    scores = {row["algorithm"]: float(row["robustness"]) for row in study.table("robustness")}
    order = [row[1] for row in rows]
    assert order == sorted(scores, key=lambda name: -scores[name])
    level = {
        frozenset(order.index(row[side]) + 1 for side in ("algorithm", "against"))
        for row in study.table("score_comparisons")
        if row["verdict"] == "cannot tell"
    }
    for place, row in enumerate(rows, 1):
        ranges = re.findall(r"(\d+)(?: to (\d+))?", row[-1])
        shown = [other for a, b in ranges for other in range(int(a), int(b or a) + 1)]
        assert shown == [other for other in range(1, 11) if {place, other} in level]
    assert "5 ranked lower" in (study.results / "figures" / "faces-cmc.svg").read_text()


def test_list_shows_every_name_and_licence():
    listed = command("list")
    assert all(f"  {name} " in listed for name in [*ALGORITHMS, *MANIPULATIONS])
    assert "vgg_face_dag.pth, licence: non-commercial research" in listed


@pytest.mark.parametrize("has_fonts", [True, False])
def test_chinese_and_japanese_names_are_never_drawn_as_boxes(study, monkeypatch, has_fonts):
    if not has_fonts:
        monkeypatch.setattr(fonts, "_installed", list)
    study.config["algorithms"] = {"固有顔": {"use": "pca"}, "src": None}
    study.config["manipulations"] = {"遮挡": {"use": "occlusion", "size": [10, 30]}}
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Glyph")
        status, output = forked_run(study.save().parent)
    assert status == 0, output
    assert "固有顔" in (study.results / "figures" / "faces-cmc.svg").read_text()

import contextlib
import re
import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support import CHECKOUT

from facestress.config.reader import parse_yaml
from facestress.config.study import read_study
from facestress.errors import UserError
from facestress.workflow.locations import presets

BASE = {"datasets": "{orl: {source: orl-sample}}", "algorithms": "{pca: }"}


@pytest.fixture
def config(tmp_path):
    def read(**sections):
        path = tmp_path / "config.yaml"
        path.write_text("".join(f"{key}: {text}\n" for key, text in (BASE | sections).items()))
        return read_study(path).experiments[0]

    return read


def test_scalars_mean_what_they_look_like():
    values = parse_yaml("[1e-4, -3E2, 010, no, '5', 1:30, TRUE, ~, .5, 1e999]", "")
    assert values == [1e-4, -300.0, 10, "no", "5", "1:30", True, None, 0.5, "1e999"]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"algoritms": "{}"}, "unknown key 'algoritms'. Did you mean 'algorithms'?"),
        ({"protocol": "{seeds: 1}"}, "protocol: unknown key 'seeds'. Did you mean 'seed'?"),
        (
            {"datasets": "{a: {sorce: x}}"},
            "datasets.a: unknown key 'sorce'. Did you mean 'source'?",
        ),
        ({"datasets": "{a: {align: box}}"}, "datasets.a: 'source' is missing"),
        ({"datasets": "{a: {source: x, align: eyes}}"}, "datasets.a.align: 'eyes' is not allowed"),
        ({"protocol": "{seed: 1, seed: 2}"}, "line 3: the key 'seed' stands twice"),
        ({"protocol": "{train_per_person: [0]}"}, "train_per_person: 0 is not allowed"),
        ({"protocol": "{train_per_person: 2.5}"}, "train_per_person: 2.5 is not allowed"),
        ({"protocol": "{repeats: 3}"}, "Set `split: random`"),
        ({"algorithms": "{PCA: }"}, "unknown algorithm 'PCA'. Did you mean 'pca'?"),
        ({"algorithms": "{pca: {k: true}}"}, "algorithms.pca.k: true is not allowed"),
        ({"algorithms": "{pca: {k: []}}"}, "algorithms.pca.k: the list is empty"),
        ({"algorithms": "{src: {k: 3}}"}, "algorithms.src: unknown key 'k'"),
        ({"algorithms": "{src: {slack: 0}}"}, "algorithms.src: without an error term"),
        ({"algorithms": "{pca: {extractor: sface}}"}, "with another extractor it is not pca"),
        ({"algorithms": "{both: {fuse: [pca, src]}}"}, "'pca' is not one algorithm"),
        ({"algorithms": "{n: {extractor: onnx, hub: a/b/c.onnx}}"}, "'mean' is missing"),
        ({"algorithms": ""}, "algorithms is empty"),
        ({"manipulations": "{blurr: }"}, "Did you mean 'blur'?"),
        ({"manipulations": "{blur: {window: .nan}}"}, "blur.window: '.nan' is not allowed"),
        ({"manipulations": "{blur: [5]}"}, "manipulations.blur should hold keys and values"),
        ({"manipulations": "{radial: {k: [0,0003]}}"}, "write decimals with a point"),
        ({"manipulations": "{dfi: {edit: older}}"}, "unknown edit 'older'"),
        ({"manipulations": "{dfi: {stage: photo}}"}, "dfi edits aligned faces"),
        ({"manipulations": "{cctv: {chain: blur}}"}, "cctv.chain: give a list of steps"),
        ({"target": "{identified: 95}"}, "target.identified: 95 is not allowed"),
        ({"protocol": "\n\tseed: 1"}, "line 4"),
        ({"protocol": "&a [*a]"}, "refers to itself"),
    ],
)
def test_a_fault_is_named_with_its_fix(config, sections, message):
    with pytest.raises(UserError, match=re.escape(message)):
        config(**sections)


def test_too_many_cells_are_refused_before_they_are_listed(config):
    steps = ", ".join([f"{{noise: {{sigma: {list(range(100))}}}}}"] * 6)
    with pytest.raises(UserError, match="1,000,000,000,000 cells or more; the limit is 100,000"):
        config(manipulations=f"{{all: {{chain: [{steps}]}}}}")


def test_lists_are_axes_and_labels_name_what_varies(config):
    experiment = config(
        algorithms="{dlib_resnet: {classifier: [knn, mean], k: [1, 5]}, src: {slack: [1e-2]}}",
        manipulations="{radial: {k: [-3e-4, -0.0003]}, blur: {window: 5, stage: [aligned, photo]},"
        " cctv: {chain: [resolution: {face_pixels: [32, 16]}, jpeg: {quality: 30}]}}",
    )
    assert [algorithm.label for algorithm in experiment.algorithms] == [
        "dlib_resnet(classifier=knn k=1)",
        "dlib_resnet(classifier=knn k=5)",
        "dlib_resnet(classifier=mean)",
        "src",
    ]
    assert [condition.label for condition in experiment.conditions] == [
        "none",
        "radial k=-0.0003",
        "blur window=5",
        "blur window=5 stage=photo",
        "cctv face_pixels=32 quality=30",
        "cctv face_pixels=16 quality=30",
    ]


@pytest.mark.parametrize("preset", presets())
def test_a_preset_reads_the_same_as_windows_saves_it(preset, tmp_path):
    saved = tmp_path / "config.yaml"
    saved.write_text(presets()[preset].read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_study(saved).sections == read_study(presets()[preset]).sections


def test_planning_imports_no_heavy_library(tmp_path):
    (tmp_path / "config.yaml").write_text(
        "datasets: {orl: {source: orl-sample}}\n"
        "algorithms: [svm, pca_lda, src, dlib_resnet, vgg_face, sface]\n"
        "manipulations: [mask, jpeg]"
    )
    script = (
        "import sys, pathlib, facestress.workflow.rules;"
        "from facestress.plan.plan import make_plan;"
        "from facestress.config.study import read_study;"
        "make_plan(read_study(pathlib.Path('config.yaml')));"
        "print({'torch', 'sklearn', 'matplotlib', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"set()\n"


names = st.text("abcxyz_é", min_size=1, max_size=5)
scalars = st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | names
documents = st.recursive(scalars, lambda inner: st.lists(inner) | st.dictionaries(names, inner))


@given(documents, st.booleans())
def test_reading_gives_back_what_yaml_wrote(document, flow):
    assert parse_yaml(yaml.safe_dump(document, default_flow_style=flow), "") == document


@given(st.data())
def test_a_mangled_config_is_read_or_refused_plainly(tmp_path_factory, data):
    text = (CHECKOUT / "workflow" / "presets" / "lfw-robustness.yaml").read_text()
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.sampled_from([start, start + 1, start + 9, len(text)]))
    path = tmp_path_factory.getbasetemp() / "mangled.yaml"
    path.write_text(
        text[:start] + data.draw(st.text("[]{}:,-&*!?'\n 0.e", max_size=3)) + text[end:]
    )
    with contextlib.suppress(UserError):
        assert read_study(path).experiments

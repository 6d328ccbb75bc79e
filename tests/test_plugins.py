"""A result follows all the code and files that a user's own component used, and nothing else."""

import os
import py_compile
import shutil
import signal
import textwrap

import cv2
import numpy as np
import pytest
from support import command

import facestress
from facestress.errors import UserError

HEAD = "import importlib, json, os, subprocess, sys\nfrom pathlib import Path\n"
HEAD += "import cv2, numpy as np\nHERE = Path(__file__).parent\n"


def write(study, files):
    for name, text in files.items():
        (study.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (study.folder / name).write_text(textwrap.dedent(text))


def painter(level, before="", parameters=""):
    """A manipulation that fills the face with one grey level."""
    return (
        f"{HEAD}{before}\ndef paint(face, rng, {parameters}):\n"
        f"    return np.full_like(face.pixels, int({level}))\n"
    )


@pytest.fixture
def levels(study):
    """Builds the study, and gives the level that each condition's pictures have."""
    study.config["algorithms"] = ["pca"]
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint"}}

    def compute():
        before = study.artifacts("manipulate/*")
        study.compute()
        study.new = len(study.artifacts("manipulate/*").keys() - before.keys())
        results = facestress.load(study.results)
        photo = results.probes("faces", "pca")["photo"][0]
        conditions = results.conditions("faces")[1:]
        return [int(results.picture("faces", photo, each).max()) for each in conditions]

    return compute


LIB = "sys.path.insert(0, str(HERE / 'lib'))\n"
BY_PATH = """
import importlib.util
spec = importlib.util.spec_from_file_location("any", HERE / "lib" / ("uti" + "ls.py"))
utils = importlib.util.module_from_spec(spec)
spec.loader.exec_module(utils)
"""
IN_THREAD = "from concurrent.futures import ThreadPoolExecutor as Pool\nW = Path('W.TXT'.lower())"
IN_WORKER = """
import functools, multiprocessing
@functools.cache
def level():
    with multiprocessing.Pool(1) as pool:
        return pool.apply(Path("W.TXT".lower()).read_text)[4:]
"""
SCRIPT = "SCRIPT = [sys.executable, '-B', 'script.py']"
CHECKED_ONLY = "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    from nowhere import Thing"
USES = {
    "inserted path": ("lib/utils.py", painter("utils.V", LIB + "import utils")),
    "late import": ("lib/utils.py", painter("importlib.import_module('utils').V", LIB)),
    "namespace package": ("lib/utils.py", painter("__import__('lib.utils').utils.V")),
    "loaded by its path": ("lib/utils.py", painter("utils.V", BY_PATH)),
    "named like a library": ("tabulate.py", painter("tabulate.V", "import tabulate")),
    "read on loading": ("w.txt", painter("V", "V = open(HERE / 'W.TXT'.lower()).read()[4:]")),
    "computed name": ("w.txt", painter("open('txt.w'[::-1]).read()[4:]")),
    "own thread": ("w.txt", painter("Pool().submit(W.read_text).result()[4:]", IN_THREAD)),
    "command": ("w.txt", painter("subprocess.check_output(['cat', 'W.TXT'.lower()])[4:]")),
    "script's helper": ("helper.py", painter("subprocess.check_output(SCRIPT)", SCRIPT)),
    "forked worker": ("w.txt", painter("level()", IN_WORKER)),
    "default": ("w.txt", painter("open(weights).read()[4:]", "", "weights: Path = 'w.txt'")),
    "unresolved annotation": (
        "w.txt",
        painter("w.read_text()[4:]", CHECKED_ONLY, "w: 'Path' = 'w.txt', x: 'Thing' = 1"),
    ),
    "unresolved bare annotation": (
        "w.txt",
        painter("w.read_text()[4:]", CHECKED_ONLY, "w: Path = 'w.txt', x: Thing | None = 1"),
    ),
}  # fmt: skip


@pytest.mark.parametrize(("file", "source"), USES.values(), ids=USES)
def test_an_edit_reruns_and_putting_it_back_reruns_nothing(study, levels, file, source):
    write(study, {"mine.py": source, file: "V = 10", "script.py": "import helper; print(helper.V)"})
    assert (levels(), levels(), study.new) == ([10], [10], 0)
    write(study, {file: "V = 20"})
    assert (levels(), levels(), study.new) == ([20], [20], 0)
    write(study, {file: "V = 10"})
    assert (levels(), study.new) == ([10], 0)


def test_a_file_that_a_helper_leaves_open_is_whole_after_the_run(study):
    helper = "LOG = open('log.txt', 'a')\ndef note():\n    return LOG.write('called ')"
    write(study, {"mine.py": painter("helper.note()", "import helper"), "helper.py": helper})
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint"}}
    command("run", "results/results.csv", cwd=study.save().parent)
    assert "called" in (study.folder / "log.txt").read_text()


def test_a_worker_ends_when_it_is_told_to(study, levels):
    ended = """
import multiprocessing, time
multiprocessing.set_start_method("fork")
def fatal_signal():
    worker = multiprocessing.Process(target=time.sleep, args=[1])
    worker.start()
    worker.terminate()
    worker.join()
    return -worker.exitcode
"""
    write(study, {"mine.py": painter("fatal_signal()", ended)})
    assert levels() == [signal.SIGTERM]


@pytest.mark.parametrize(
    ("name", "parameters", "settings"),
    [
        ("weights", "weights", {"weights": "data/w.png"}),
        ("files['main']", "files", {"files": {"main": "data/w.png"}}),
        ("str(files[0])", "files: list[Path]", {"files": ["data/w.png"]}),
        ("folder + '/W.PNG'.lower()", "folder: str", {"folder": "data"}),
        ("str(folder / 'W.PNG'.lower())", "folder: Path", {"folder": "data"}),
        ("str(HERE / 'data' / 'w.png')", "", {}),
        ("f'data/{name}.png'", "name", {"name": "w"}),
        ("str(HERE / 'data' / name)", "name", {"name": "w.png"}),
        ("str(max(Path('DATA'.lower()).iterdir()))", "", {}),
        ("json.load(open('model.json'))['weights']", "", {}),
        ("(os.makedirs(at, exist_ok=True) or at) + '/W.PNG'.lower()", "at", {"at": "data"}),
    ],
)
def test_a_file_that_a_compiled_library_opens_counts(study, levels, name, parameters, settings):
    write(study, {"mine.py": painter(f"cv2.imread({name}).max()", "", parameters), "data/a": ""})
    write(study, {"model.json": '{"weights": "data/w.png"}'})
    study.config["manipulations"]["paint"] |= settings
    for level in (10, 20):
        cv2.imwrite(str(study.folder / "data" / "w.png"), np.full((2, 2), level, np.uint8))
        assert levels() == [level]


@pytest.mark.parametrize("level", ["utils.V", "__import__('utils').V"])
def test_helpers_of_one_name_stay_apart_in_the_real_workflow(study, level):
    source = painter(level, "import utils" * (level == "utils.V"))
    write(study, {"a/model.py": source, "b/model.py": source})
    write(study, {"a/utils.py": "V = 10", "b/utils.py": "V = 20", "utils.py": "V = 30"})
    study.config["manipulations"] = {name: {"use": f"{name}/model.py:paint"} for name in "ab"}
    stored = study.run().arrays("manipulate/*", "pixels")
    assert [np.unique(pixels).tolist() for pixels in stored.values()] == [[10], [20]]
    write(study, {"b/utils.py": "V = 21"})
    assert [name for name in study.run().built if "manipulate" in name] == ["manipulate/b"]


def test_stale_bytecode_never_runs(study, levels):
    write(study, {"mine.py": painter("helper.V", "import helper"), "helper.py": "V = 10"})
    helper = study.folder / "helper.py"
    py_compile.compile(helper)
    dated = helper.stat()
    helper.write_text("V = 20")
    os.utime(helper, ns=(dated.st_atime_ns, dated.st_mtime_ns))
    assert levels() == [20]


def test_a_file_added_to_a_listed_folder_or_one_that_was_missing_counts(study, levels):
    write(
        study,
        {"mine.py": painter("len(os.listdir('d')) + 10 * Path('on.txt').exists()"), "d/1": ""},
    )
    assert levels() == [1]
    write(study, {"d/2": ""})
    assert levels() == [2]
    write(study, {"on.txt": ""})
    assert levels() == [12]


def test_one_settings_file_reruns_its_own_condition_alone(study, levels):
    write(study, {"mine.py": painter("open(w).read()", "", "w"), "1.txt": "1", "2.txt": "2"})
    study.config["manipulations"]["paint"]["w"] = ["1.txt", "2.txt"]
    assert levels() == [1, 2]
    write(study, {"2.txt": "3"})
    assert (levels(), study.new) == ([1, 3], 1)


def test_own_outputs_other_files_and_a_moved_folder_rerun_nothing(study, levels):
    level = "[open(log, 'a').write('.'), cv2.imwrite('last.png', face.pixels), open('w').read()][2]"
    write(study, {"mine.py": painter(level, "", "log='log.txt'"), "w": "7", "log.txt": "old"})
    assert levels() == [7]
    write(study, {"notes.txt": "", "other.py": ""})
    study.folder = shutil.move(study.folder, study.folder.with_name("moved"))
    study.results = study.folder / "results"
    assert (levels(), study.new) == ([7], 0)


@pytest.mark.parametrize("read", ["open(w).read()", "cv2.imread(w).max()"])
def test_weights_that_the_code_fetched_once_count_from_then_on(study, levels, read):
    def content(level):
        picture = cv2.imencode(".png", np.full((2, 2), level, np.uint8))[1].tobytes()
        return picture if "cv2" in read else str(level).encode()

    level = f"[os.path.exists(w) or Path(w).write_bytes({content(10)}), {read}][1]"
    write(study, {"mine.py": painter(level, "", "w='w.png'")})
    assert (levels(), levels(), study.new) == ([10], [10], 0)
    (study.folder / "w.png").write_bytes(content(20))
    assert (levels(), levels(), study.new) == ([20], [20], 0)


@pytest.mark.parametrize(
    ("level", "parameters"),
    [
        ("7", "root: Path = '.'"),
        ("7 + 0 * open(log, 'a').write('.')", "log: Path = 'log.txt'"),
        ("os.makedirs(at, exist_ok=True) or np.save(f'{at}/x', 1) or 7", "at: Path = 'cache'"),
        ("7 + len(list(HERE.glob('*.npy')))", ""),
    ],
)
def test_harmless_paths_rebuild_nothing(study, level, parameters):
    write(study, {"mine.py": painter(level, "", parameters)})
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint"}}
    study.compute()
    before = study.artifacts()
    study.compute()
    assert study.artifacts() == before


def test_a_log_that_a_compiled_library_writes_stops_one_run_at_most(study, levels):
    level = "cv2.imwrite(LAST, np.random.default_rng().integers(0, 255, (4, 4), np.uint8))"
    write(study, {"mine.py": painter(level, "LAST = 'last.png'")})
    assert levels() == [1]
    with pytest.raises(UserError, match=r"last\.png was edited"):
        levels()
    assert levels() == [1]


def test_an_optional_module_that_appears_later_counts(study, levels):
    optional = "def level():\n try: return __import__('tuned').V\n except ImportError: return 10"
    write(study, {"mine.py": painter("level()", LIB + optional), "lib/other.py": ""})
    assert levels() == [10]
    write(study, {"lib/tuned.py": "V = 20"})
    assert levels() == [20]


def test_joblibs_workers_carry_no_helper_over(study, levels):
    work = "import utils, joblib\nV = joblib.Parallel(2)([joblib.delayed(utils.level)()] * 2)[0]"
    for name, level in (("a", 10), ("b", 20)):
        write(study, {f"{name}/m.py": painter("V", work)})
        write(study, {f"{name}/utils.py": f"def level(): return {level}"})
    study.config["manipulations"] = {name: {"use": f"{name}/m.py:paint"} for name in "ab"}
    assert levels() == [10, 20]


def test_a_lost_ledger_brings_back_no_old_result(study):
    write(study, {"mine.py": painter("open('w').read()"), "w": "10"})
    study.config["manipulations"] = {"paint": {"use": "mine.py:paint"}}
    first = study.run().built
    write(study, {"w": "20"})
    shutil.rmtree(study.results / "artifacts" / "_plugins")
    assert study.run().built == [name for name in first if "paint" in name]
    assert [pixels.max() for pixels in study.arrays("manipulate/*", "pixels").values()] == [20]


def test_a_file_that_changes_between_two_faces_leaves_no_artifact(study, levels):
    write(
        study, {"mine.py": painter("[len(open('w').read()), os.system('echo >> w')][0]"), "w": ""}
    )
    with pytest.raises(UserError, match="w was edited during the run"):
        levels()
    assert not study.artifacts("manipulate/*")


def test_a_classifier_and_a_manipulation_need_not_be_safe_for_threads(study, monkeypatch):
    monkeypatch.setattr("facestress.protocols.identification.scoring.PROBES_AT_ONCE", 4)
    source = """
        import time
        from sklearn.neighbors import KNeighborsClassifier

        running = []

        def alone():
            running.append(1)
            time.sleep(0.003)
            assert len(running) == 1
            running.pop()

        def same(face, rng):
            alone()
            return face.pixels

        class Nearest(KNeighborsClassifier):
            seconds_per_match = 1

            def __init__(self):
                super().__init__(1)

            def predict_proba(self, features):
                for _ in range(3):
                    alone()
                return super().predict_proba(features)
    """
    write(study, {"mine.py": source})
    study.config |= {
        "algorithms": {"own": {"extractor": "pixels", "classifier": "mine.py:Nearest"}},
        "manipulations": {"same": {"use": "mine.py:same"}},
    }
    clean, same = study.compute()["results"]
    assert clean["accuracy"] == same["accuracy"] > 0.6

"""Imports point one way."""

import sys

from support import CHECKOUT

from facestress.engine.behaviour import imports_of
from facestress.engine.fingerprint import CHANGE_NO_RESULT, DISTRIBUTIONS

PACKAGE = CHECKOUT / "src" / "facestress"
# Each may import only those before it.
LAYERS = """
    errors arrays randomness progress parallel device registry storage engine plugins component
    config networks ingest align manipulate extract classify plan dfi aggregate report protocols
    attendance workflow results api cli __main__ __init__
""".split()  # noqa: SIM905


def test_each_folder_imports_only_those_below_it():
    upward = []
    for file in PACKAGE.rglob("*.py"):
        layer = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for name, _ in imports_of(file.read_bytes()):
            top, _, rest = name.partition(".")
            if top == "facestress" and LAYERS.index(rest.partition(".")[0]) > LAYERS.index(layer):
                upward.append(f"{file.relative_to(PACKAGE)} imports {name}")
    assert not upward


def test_nothing_imports_a_protocol_or_dfi_from_outside():
    for folder in [PACKAGE / "dfi", *PACKAGE.glob("protocols/[a-z]*")]:
        prefix = ".".join(folder.relative_to(PACKAGE.parent).parts)
        # Results has a method for each protocol's answers.
        for file in set(PACKAGE.rglob("*.py")) - {*folder.rglob("*.py"), PACKAGE / "results.py"}:
            assert not any(name.startswith(prefix) for name, _ in imports_of(file.read_bytes()))


def test_the_libraries_of_every_stage_are_listed():
    """For one that is not, each run would search all installed packages for its version."""
    imported = {
        name.partition(".")[0]
        for layer in LAYERS[: LAYERS.index("attendance")]
        for file in (*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py"))
        for name, _ in imports_of(file.read_bytes())
    }
    assert imported - {*DISTRIBUTIONS, *CHANGE_NO_RESULT, *sys.stdlib_module_names} == {
        "facestress"
    }

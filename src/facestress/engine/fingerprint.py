"""The fingerprint of a module: its behaviour, that of all it imports, and library versions."""

import importlib.metadata
import sys
from collections.abc import Iterable
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from pathlib import Path

from facestress.engine.behaviour import behaviour_hash, imports_of, read_own_module
from facestress.storage.hashes import sha256

PACKAGE = Path(__file__).parents[1]
# Asking Python which distribution holds a module is slow, so the usual ones are listed.
DISTRIBUTIONS = {
    "PIL": ["pillow"],
    "av": ["av"],
    "cv2": ["opencv-python-headless", "opencv-python", "opencv-contrib-python"],
    "dlib": ["dlib-bin", "dlib"],
    "onnxruntime": ["onnxruntime", "onnxruntime-gpu"],
    "skimage": ["scikit-image"],
    "sklearn": ["scikit-learn"],
} | {
    name: [name]
    for name in ("numpy", "scipy", "torch", "pillow_heif", "pandas", "matplotlib", "seaborn")
}
CHANGE_NO_RESULT = {
    "annotated_types", "charset_normalizer", "filelock", "h5py", "huggingface_hub", "jinja2",
    "onnx", "openpyxl", "pooch", "pydantic", "safetensors", "threadpoolctl", "tqdm", "yaml",
}  # fmt: skip
# No number or pixel passes through these modules and folders, so their code is in no digest.
# Those that name or hash things show in a digest through their output.
PLUMBING = [
    PACKAGE / name
    for name in (
        "__init__.py", "errors.py", "progress.py", "registry.py", "device.py", "plugins",
        "engine/artifact.py", "engine/behaviour.py", "engine/fingerprint.py", "engine/sink.py",
        "engine/discards.py", "engine/listings.py",
        "storage/atomic.py", "storage/contents.py", "storage/downloads.py", "storage/dry_run.py",
        "storage/hashes.py", "storage/locks.py", "storage/published.py", "storage/results.py",
    )
]  # fmt: skip


@dataclass(frozen=True)
class Code:
    """The code that runs from one file, as it stood when first asked since `forget_sources`."""

    file: Path

    @classmethod
    @cache
    def of(cls, module: str) -> Code:
        return cls(PACKAGE.parent.joinpath(*module.split(".")).with_suffix(".py"))

    def recipe(self) -> dict[str, object]:
        return _fingerprint(self.file)


def forget_sources() -> None:
    _fingerprint.cache_clear()


@cache
def _fingerprint(entry: Path) -> dict[str, object]:
    sources: dict[Path, str] = {}
    libraries: set[str] = set()
    waiting = [entry]
    while waiting:
        file = waiting.pop()
        if file in sources or _is_plumbing(file):
            continue
        source = file.read_bytes()
        is_ours = _is_within(file, PACKAGE)
        if is_ours:
            sources[file], imports = read_own_module(source)
        else:
            sources[file], imports = behaviour_hash(source), imports_of(source)
        for module, level in imports:
            top = module.partition(".")[0]
            if level:
                root = file.parents[level - 1]
            elif top == PACKAGE.name:
                root = PACKAGE.parent
            elif not is_ours and files_of(top, entry.parent):
                root = entry.parent  # a user's file imports its neighbour
            else:
                libraries.add(top)
                continue
            waiting += (_package_files if root == PACKAGE.parent else files_of)(module, root)
    libraries -= CHANGE_NO_RESULT | sys.stdlib_module_names
    return {
        "source": sha256("".join(sources.values()).encode())[:16],
        "libraries": {name: version for top in libraries for name, version in versions_of(top)},
    }


@cache
def _is_plumbing(file: Path) -> bool:
    return any(_is_within(file, each) for each in PLUMBING)


def _is_within(file: Path, place: Path) -> bool:
    """`Path.is_relative_to` builds every parent, which took half of a fingerprint's time."""
    return file.parts[: len(place.parts)] == place.parts


def files_of(module: str, root: Path) -> list[Path]:
    """The files that importing `a.b.c` from under `root` runs."""
    parts = module.split(".")
    paths = [root.joinpath(*parts[:end]) for end in range(1, len(parts) + 1)]
    files = [file for path in paths for file in (path / "__init__.py", path.with_suffix(".py"))]
    return [file for file in files if file.is_file()]


_package_files = cache(files_of)


@cache
def versions_of(module: str) -> list[tuple[str, str]]:
    return [
        (name, _version(distribution))
        for name in DISTRIBUTIONS.get(module) or _all_distributions().get(module, [])
        for distribution in list(importlib.metadata.distributions(name=name))[:1]
    ]


def _version(distribution: importlib.metadata.Distribution) -> str:
    """A package that is installed from a folder or a repository can change under one version."""
    if distribution.read_text("direct_url.json"):
        record = (distribution.read_text("RECORD") or "").splitlines()
        files = sorted(
            line for line in record if not line.startswith("..") and "-info/" not in line
        )
        return f"{distribution.version}+{sha256(' '.join(files).encode())[:8]}"
    return distribution.version


_all_distributions = cache(importlib.metadata.packages_distributions)


def library_versions() -> dict[str, str]:
    return dict(found for module in DISTRIBUTIONS for found in versions_of(module))


def code_behind(values: Iterable[object]) -> dict[str, Code]:
    """The package's modules that define these objects, and the objects within them."""
    found: dict[str, Code] = {}
    for value in values:
        module = type(value).__module__
        if isinstance(value, tuple):
            found |= code_behind(value)
        elif module.startswith(f"{PACKAGE.name}.") and not _is_plumbing(Code.of(module).file):
            found[module] = Code.of(module)
            if is_dataclass(value):
                found |= code_behind(getattr(value, field.name) for field in fields(value))
    return found

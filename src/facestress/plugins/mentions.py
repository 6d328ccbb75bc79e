"""The files that a plug-in's source and its own text files name.

OpenCV, onnxruntime and other compiled libraries open files without Python's knowledge. Their names
are then the only sign.
"""

import ast
import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

FILE_NAME = re.compile(r"[^\n\0]{1,250}\.[A-Za-z]\w{0,11}")
WRITING_CALLS = {
    "imwrite", "VideoWriter", "write", "save", "savez", "savetxt", "savefig", "save_file", "dump",
    "export", "print",
}  # fmt: skip
PLACEHOLDER = re.compile(r"(\{[^}]*\}|%\d*[sd]|\*)+")
MOST_MATCHES = 1000


def texts_in_source(node: ast.AST) -> Iterator[str]:
    """The strings in the code, but for those in calls that write. '{}' is a part that varies."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield "{}" + node.value if re.fullmatch(r"\.\w+", node.value) else node.value
    elif isinstance(node, ast.JoinedStr):
        parts = (part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
        yield "".join(map(str, parts))
    elif not (isinstance(node, ast.Call) and _name_of(node.func) in WRITING_CALLS):
        for child in ast.iter_child_nodes(node):
            yield from texts_in_source(child)


def _name_of(function: ast.expr) -> str:
    return str(getattr(function, "attr", None) or getattr(function, "id", ""))


def texts_in_data(text: str) -> set[str]:
    """The quoted strings and the words of a file such as a model's JSON or YAML settings."""
    found = re.findall(r'"([^"\n]+)"', text) + re.findall(r"[^\s\"',;=\[\]{}*%]+", text)
    return set(filter(FILE_NAME.fullmatch, found))


def named_folders(texts: set[str], starts: set[Path]) -> set[Path]:
    # f"models/{name}" names a folder too.
    heads = {PLACEHOLDER.split(text)[0] for text in texts}
    return {start / head for start in starts for head in heads if os.path.isdir(start / head)}


def named_files(texts: set[str], starts: set[Path], folders: set[Path]) -> set[Path]:
    """Each place that a file name among the texts could mean, whether or not a file is there."""
    files: set[Path] = set()
    for name in filter(FILE_NAME.fullmatch, texts):
        if PLACEHOLDER.search(name):
            pattern = PLACEHOLDER.sub("*", name)
            # In f"{folder}/weights.bin", the placeholder may be any of the folders.
            for spelling in {pattern, pattern.removeprefix("*/")}:
                for folder in starts | folders:
                    found = islice(glob.iglob(spelling, root_dir=folder), MOST_MATCHES)
                    files.update(folder / each for each in found)
        else:
            files.update(start / name for start in starts)
            files.update(folder / name for folder in folders if os.path.isfile(folder / name))
    return files

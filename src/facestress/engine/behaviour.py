"""Read Python source: what it does, and what it imports."""

import ast
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from facestress.storage.hashes import read_memo, sha256, write_memo

# Code that names one of these may compute with a docstring or with the position of a line.
INTROSPECTION = re.compile(r"__doc__|getdoc|lineno")
SCOPES = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
_PARSER = sys.version.encode() + Path(__file__).read_bytes()


@lru_cache(maxsize=1024)
def read_own_module(source: bytes) -> tuple[str, list[tuple[str, int]]]:
    """The behaviour hash and the imports of one of facestress's modules.

    They are remembered on disk, since parsing every module takes a quarter of an idle run.
    """
    name = f"{sha256(_PARSER + source)[:32]}.module"
    if not (known := read_memo(name)):
        known = [behaviour_hash(source, is_ours=True), imports_of(source)]
        write_memo(name, known)
    return known[0], known[1]


@lru_cache(maxsize=1024)
def behaviour_hash(source: bytes, is_ours: bool = False) -> str:
    """A hash that comments, docstrings and formatting do not change.

    In facestress's own code a `UserError` ends the job, so its wording does not count either.
    """
    code = _code_of(source, is_ours)
    return sha256(source if INTROSPECTION.search(code) else code.encode())


def reads_docstrings(source: bytes) -> bool:
    return bool(INTROSPECTION.search(_code_of(source)))


def _code_of(source: bytes, is_ours: bool = False) -> str:
    tree = ast.parse(source)
    for node in (tree, *_statements(tree)):
        if isinstance(node, SCOPES) and ast.get_docstring(node, clean=False) is not None:
            del node.body[0]
        match node:
            case ast.Raise(exc=ast.Call(func=ast.Name("UserError")) as call) if is_ours:
                call.args = []
    return ast.dump(tree)


@lru_cache(maxsize=1024)
def imports_of(source: bytes) -> list[tuple[str, int]]:
    """Every module that may be imported, inside functions too, with its number of leading dots."""
    found = []
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            found += [(alias.name, 0) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            prefix = f"{node.module}." if node.module else ""
            found += [(prefix + alias.name, node.level) for alias in node.names]
    return found


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)

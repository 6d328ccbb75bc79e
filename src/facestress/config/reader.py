"""Read YAML strictly: `1e-4` is a number, `no` is text, `010` is ten, and keys are unique."""

import math
import re
from pathlib import Path
from typing import Any

import yaml

from facestress.errors import UserError

MAX_VALUES = 200_000  # aliases can make a small file stand for an enormous one
INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None


def read_yaml(path: Path) -> Any:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, where: object) -> Any:
    """PyYAML finds the structure. Scalars and duplicate keys, which it misreads, are done here."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    remaining = MAX_VALUES

    def fail(node: yaml.Node, problem: str) -> UserError:
        return UserError(f"{where}, line {node.start_mark.line + 1}: {problem}")

    def convert(node: yaml.Node) -> Any:
        nonlocal remaining
        if (remaining := remaining - 1) < 0:
            raise UserError(f"{where} holds more than {MAX_VALUES:,} values.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else plain_value(node.value)
        if isinstance(node, yaml.SequenceNode):
            if any(_has_decimal_comma(item, text) for item in node.value):
                raise fail(node, "write decimals with a point, and a space after each comma.")
            return [convert(item) for item in node.value]
        merged: dict[str, Any] = {}
        stated: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise fail(key, "a key must be a name.")
            if key.value in stated:
                raise fail(key, f"the key '{key.value}' stands twice. Join the two entries.")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                merged |= convert(value)
            else:
                stated[key.value] = convert(value)
        return merged | stated

    try:
        root = yaml.compose(text, yaml.BaseLoader)
        return None if root is None else convert(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else "?"
        raise UserError(
            f"{where}, line {line}: {error.problem}. Indent with spaces, and check the brackets."
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise UserError(f"{where} is not YAML: {error}") from None
    except RecursionError:
        raise UserError(f"{where} is nested too deeply, or refers to itself.") from None


def plain_value(text: str) -> Any:
    """What a value without quotes stands for."""
    if INTEGER.fullmatch(text):
        return int(text)
    if NUMBER.fullmatch(text) and math.isfinite(float(text)):
        return float(text)
    return WORDS.get(text.lower(), text)


def _has_decimal_comma(item: yaml.Node, text: str) -> bool:
    """Whether the item starts something like [0,5, 0,8], which YAML would take for four numbers."""
    end = item.end_mark.index
    return (
        isinstance(item, yaml.ScalarNode)
        and item.value in ("0", "-0")
        and re.match(r",(0[0-9]|[0-9]+, )", text[end : end + 30]) is not None
    )

"""Read PyTorch weights without running any code from the file."""

import pickle
from pathlib import Path
from typing import Any

from safetensors.torch import load_file
from torch import Tensor

from facestress.errors import UserError
from facestress.networks.torch_format import TensorRecord, read_checkpoint

# Shared references can make a small pickle stand for an enormous tree.
MAX_VALUE_COUNT, MAX_KEY_LENGTH = 1_000_000, 1000


def read_tensors(path: Path) -> dict[str, Tensor]:
    """Return the tensors of a safetensors file or of any checkpoint, and nothing else in it.

    Nested dicts and tuples give keys like `state_dict.fc.bias` and `fc.packed.0`.
    """
    with path.open("rb") as file:
        is_safetensors = file.read(9)[8:] == b"{"  # its JSON header follows that header's length
    try:
        return load_file(path) if is_safetensors else _read_pickled_tensors(path)
    except UserError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        if "TorchScript" in str(error):
            raise UserError(f"{path} is TorchScript. Give it as `file`, with no `model`.") from None
        cause = "it is another kind of file" if isinstance(error, pickle.PickleError) else error
        raise UserError(f"{path} cannot be read as a state dict or safetensors: {cause}") from None


def _read_pickled_tensors(path: Path) -> dict[str, Tensor]:
    checkpoint = read_checkpoint(path)
    content = checkpoint.content
    if not isinstance(content, dict):
        kind = "single tensor" if isinstance(content, TensorRecord) else type(content).__name__
        raise UserError(f"{path} holds a {kind}, not a state dict.")
    records = _find_records(content)
    if not records and checkpoint.ignored_classes:
        raise UserError(
            f"{path} holds a pickled {checkpoint.ignored_classes[0]} in place of a state dict, and "
            "reading that could run any code. Save the tensors alone, with "
            "torch.save(model.state_dict(), path)."
        )
    return {key: checkpoint.build_tensor(record) for key, record in records.items()}


def _find_records(content: dict[Any, Any]) -> dict[str, TensorRecord]:
    records: dict[str, TensorRecord] = {}
    pending: list[tuple[str, Any, tuple[int, ...]]] = [("", content, ())]
    for _ in range(MAX_VALUE_COUNT):
        if not pending:
            return dict(reversed(records.items()))
        key, value, ancestor_ids = pending.pop()
        if isinstance(value, TensorRecord):
            records[key[1:]] = value
        elif isinstance(value, dict | tuple) and id(value) not in ancestor_ids:
            items = dict.items(value) if isinstance(value, dict) else enumerate(value)
            pending += [
                (f"{key}.{name}", item, (*ancestor_ids, id(value)))
                for name, item in items
                if _may_hold_tensors(item)
                and isinstance(name, str | int)
                and len(key) < MAX_KEY_LENGTH
            ]
    raise ValueError(f"it holds over {MAX_VALUE_COUNT:,} values")


def _may_hold_tensors(value: Any) -> bool:
    """A TensorRecord is a tuple that holds tuples. Metadata of plain values is skipped."""
    items = dict.values(value) if isinstance(value, dict) else value
    return isinstance(value, dict | tuple) and any(isinstance(x, dict | tuple) for x in items)

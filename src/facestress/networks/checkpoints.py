"""Fit a user's checkpoint to their network, whatever training has wrapped around its keys."""

import re
from collections.abc import Collection
from pathlib import Path

import torch

from facestress.errors import UserError
from facestress.networks.weights import read_tensors


def load_weights(
    network: torch.nn.Module, path: Path, prefix: str | None, ignore: tuple[str, ...]
) -> None:
    """Give the network every one of its tensors, from under `prefix` or the only one that fits.

    Spare keys are an error, unless they start with one of `ignore`.
    """
    tensors = {
        key.replace("_orig_mod.", ""): value  # torch.compile's wrapper, at any depth
        for key, value in read_tensors(path).items()
    }
    wanted = network.state_dict()
    # Files from before PyTorch 0.4.1 lack this counter, which only training reads.
    needed = [key for key in wanted if not key.endswith("num_batches_tracked")]
    prefix = _choose_prefix(prefix, needed, tensors, path)
    found = {key.removeprefix(prefix): v for key, v in tensors.items() if key.startswith(prefix)}
    faults = []
    if missing := [key for key in needed if key not in found]:
        faults.append(f"It lacks {_some(missing)}.")
    if spare := [key for key in found if key not in wanted and not key.startswith(ignore)]:
        faults.append(
            f"It has keys that the model lacks: {_some(spare)}. "
            f"If only training needs them, set `ignore: [{spare[0].partition('.')[0]}]`."
        )
    if misshapen := [
        f"{key} is {list(found[key].shape)}, not {list(wanted[key].shape)}"
        for key in wanted
        if key in found and found[key].shape != wanted[key].shape
    ]:
        faults.append(f"Shapes differ: {_some(misshapen)}.")
    if faults:
        raise UserError("\n".join([f"{path} does not fit {type(network).__name__}.", *faults]))
    network.load_state_dict({key: found.get(key, value) for key, value in wanted.items()})


def _choose_prefix(given: str | None, needed: list[str], keys: Collection[str], path: Path) -> str:
    """By default the prefix, such as `state_dict.module.`, that has most of the needed keys."""
    prefixes = {"", *(key[: dot.end()] for key in keys for dot in re.finditer(r"\.", key))}
    counts = {each: sum(each + key in keys for key in needed) for each in sorted(prefixes)}
    most = max(counts.values())
    best = [each for each, count in counts.items() if count == most]
    if given is not None:
        given = given.replace("_orig_mod", "").strip(".")
        if (prefix := f"{given}." if given else "") not in prefixes:
            raise UserError(f"{path} has no key under '{given}'. These fit: {_some(best)}")
        return prefix
    if len(best) > 1 and most == len(needed):
        raise UserError(
            f"{path} holds several sets of weights. Set `prefix` to one of: {_some(best)}"
        )
    return best[0]


def _some(keys: list[str]) -> str:
    listed = ", ".join(key or "''" for key in keys[:3])
    return listed if len(keys) <= 3 else f"{listed} and {len(keys) - 3} more"

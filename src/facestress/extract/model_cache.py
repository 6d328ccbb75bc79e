"""Load and validate a model once for all the threads that run it."""

import threading
from collections.abc import Callable, Hashable

from facestress.extract.crop import Input
from facestress.extract.scaling import validate_scaling
from facestress.extract.validation import Runner, ValidatedModel, validate_model

LOADING_LOCK = threading.RLock()  # torch.export.load also keeps its state in globals
_latest: dict[Hashable, ValidatedModel] = {}


def load_cached(
    key: Hashable,
    create_runner: Callable[[], Runner],
    crop: Input,
    output: int | str | None,
    checks_scaling: bool = True,
) -> ValidatedModel:
    """Only the latest model is kept, so that a list of checkpoints takes the memory of one."""
    with LOADING_LOCK:
        if key not in _latest:
            _latest.clear()
            model = validate_model(create_runner(), crop, output)
            if checks_scaling:
                validate_scaling(model)
            _latest[key] = model
        return _latest[key]

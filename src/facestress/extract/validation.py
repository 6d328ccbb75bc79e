"""One trial run for a user's model, whichever runtime executes it."""

import re
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np

from facestress.arrays import Array
from facestress.errors import UserError
from facestress.extract.crop import Input
from facestress.extract.port import Port

# None takes any size. A graph may have fixed its batch size without declaring so.
BATCH_SIZES = (None, 1, 2, 4, 8, 16, 32, 64)
TRIAL_BATCH_SIZE = 8
TOLERANCE = 1e-4  # relative
EMBEDDING_NAME = re.compile(r"emb|feat|descr|repr", re.I)
EMBEDDING_WIDTHS = {64, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096}


class Runner(Protocol):
    """A loaded model."""

    name: str  # for messages
    shape: tuple[int | None, ...] | None  # of its input, if the file declares it
    dtype: str

    def forward(self, batch: Array) -> dict[str, Array]:
        """Return every output by name, or raise a UserError."""

    def is_training(self) -> bool:
        """Return whether it shows a layer in training mode. This is asked after a forward pass."""


class ConfigurationError(UserError):
    """No other batch size or channel count would resolve it."""


@dataclass(frozen=True)
class ValidatedModel:
    """A model whose embedding of a face depends on that face alone."""

    runner: Runner
    port: Port
    crop: Input
    output: int | str | None

    def run(self, inputs: Array) -> Array:
        """Return (faces, width) embeddings of (faces, height, width, 3) inputs."""
        return self.port.run(self._forward, inputs, self.crop)

    def _forward(self, batch: Array) -> Array:
        return select_output(self.runner.forward(batch), self.output, self.runner.name)


def validate_model(runner: Runner, crop: Input, output: int | str | None = None) -> ValidatedModel:
    """Find the first channel count and batch size at which the model runs and mixes no faces."""
    batch_size, *dimensions = runner.shape or (None, 3, None, None)
    layouts = [dimensions] if runner.shape else [dimensions, [1, None, None]]
    errors: dict[int | None, UserError] = {}  # the first for each channel count
    for size, layout in product([batch_size] if batch_size else BATCH_SIZES, layouts):
        model = ValidatedModel(
            runner, Port(runner.name, (size, *layout), runner.dtype), crop, output
        )
        try:
            _run_trial(model)
        except ConfigurationError:
            raise
        except UserError as error:
            errors.setdefault(layout[0], error)
        else:
            return model
    # For a one-channel model, the error of the three-channel trial is not the cause.
    raise min(errors.values(), key=lambda error: "channels" in str(error))


def _run_trial(model: ValidatedModel) -> None:
    """Run a batch of dark noise twice, and then its first image in a batch of bright noise."""
    crop, name = model.crop, model.runner.name
    shape = (TRIAL_BATCH_SIZE, *crop.shape, 3)
    levels = [np.random.default_rng(0).integers(0, limit, shape) for limit in (100, 256)]
    dark_batch, bright_batch = ((np.array(levels) - crop.mean) / crop.std).astype(np.float32)
    embeddings = model.run(dark_batch)
    if model.runner.is_training() or not is_close(embeddings, model.run(dark_batch)):
        raise ConfigurationError(
            f"{name} is in training mode: it has batch norm that uses the batch's statistics, or "
            "active dropout. Call eval() before you export it."
        )
    bright_batch[0] = dark_batch[0]
    if not is_close(embeddings[0], model.run(bright_batch)[0]):
        raise UserError(
            f"{name}: an embedding depends on the rest of its batch (tolerance {TOLERANCE}). "
            "Export the model in eval mode, or with a batch size of 1."
        )


def is_close(first: Array, second: Array) -> bool:
    first, second = (np.nan_to_num(np.asarray(values, float)) for values in (first, second))
    return first.shape == second.shape and bool(
        np.linalg.norm(first - second) <= TOLERANCE * np.linalg.norm(first)
    )


def select_output(outputs: dict[str, Array], output: int | str | None, model_name: str) -> Array:
    """Return the output with the index or name `output`, or by default the evident embedding."""
    names = list(outputs)
    if isinstance(output, int):
        selected = names[output : output + 1]
    else:
        selected = _find_embedding_outputs(outputs) if output is None else [output]
    if len(selected) == 1 and selected[0] in outputs:
        return outputs[selected[0]]
    problem = "has several outputs" if output is None else f"has no output {output!r}"
    listing = ", ".join(f"{name}: {list(values.shape[1:])}" for name, values in outputs.items())
    raise ConfigurationError(
        f"{model_name} {problem}. Their names and shapes are {listing}. Set `output` to the name "
        "or index of the embedding."
    )


def _find_embedding_outputs(outputs: dict[str, Array]) -> list[str]:
    """Return the outputs that may be the embedding.

    Of several vectors, the first is accepted only if its name or width shows it to be no logits.
    """
    widths = {name: int(np.prod(values.shape[1:])) for name, values in outputs.items()}
    # A norm has a width of 1, and a feature map has several axes.
    vectors = [name for name, width in widths.items() if 1 < width in outputs[name].shape[1:]]
    first_name = next(iter(outputs))
    if first_name not in vectors and widths[first_name] > 1:
        vectors.insert(0, first_name)
    by_name = list(filter(EMBEDDING_NAME.search, vectors))
    by_width = [name for name in vectors if widths[name] in EMBEDDING_WIDTHS]
    return [first_name] if (by_name or by_width) == [first_name] else vectors or [first_name]

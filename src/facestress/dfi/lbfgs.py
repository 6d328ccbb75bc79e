"""L-BFGS on many independent problems at once, with one evaluation of each per iteration.

PyTorch's and SciPy's solve one problem at a time, so the network could not run on a batch of faces.
"""

from collections import deque
from collections.abc import Callable

import torch
from torch import Tensor

MEMORY = 20


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(dim=1, keepdim=True)


def minimise(
    evaluate: Callable[[Tensor], tuple[Tensor, Tensor]],
    start: Tensor,
    iterations: int,
    first_move: float,
) -> Tensor:
    """Each row of `start` is a problem. `evaluate` gives each row's loss and gradient.

    There is no line search, which would hold up the whole batch: a row whose loss rose stays
    where it was, learns the curvature from the attempt, and tries a shorter step.
    """
    point = start
    loss, gradient = evaluate(point)
    scale = first_move / gradient.square().mean(dim=1, keepdim=True).sqrt().clamp(min=1e-12)
    length = torch.ones_like(scale)
    history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=MEMORY)
    for _ in range(iterations):
        move = -length * _inverse_hessian_times(gradient, history, scale)
        new_loss, new_gradient = evaluate(point + move)
        change = new_gradient - gradient
        curvature = _dot(move, change)
        convex = curvature > 1e-12
        history.append((move, change, torch.where(convex, 1 / curvature, 0)))
        scale = torch.where(convex, curvature / _dot(change, change), scale)
        better = (new_loss < loss)[:, None]
        point = torch.where(better, point + move, point)
        gradient = torch.where(better, new_gradient, gradient)
        loss = torch.minimum(loss, new_loss)
        length = torch.where(better, 1, length / 2)
    return point


def _inverse_hessian_times(
    vector: Tensor, history: deque[tuple[Tensor, Tensor, Tensor]], scale: Tensor
) -> Tensor:
    shares = []
    for move, change, weight in reversed(history):
        shares.append(weight * _dot(move, vector))
        vector = vector - shares[-1] * change
    vector = scale * vector
    for (move, change, weight), share in zip(history, reversed(shares), strict=True):
        vector = vector + (share - weight * _dot(change, vector)) * move
    return vector

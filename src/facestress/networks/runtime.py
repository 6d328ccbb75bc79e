"""Where, and at what precision, networks run."""

import sys

import torch

from facestress.arrays import Array
from facestress.device import Choice, chosen_device
from facestress.errors import UserError
from facestress.parallel import shared

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def device() -> torch.device:
    return select_device(chosen_device())


@shared
def select_device(choice: Choice) -> torch.device:
    if choice == "cpu" or (choice == "auto" and not torch.cuda.is_available()):
        return torch.device("cpu")
    # float32 must mean the same as on a CPU, and give the same values in every run.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.deterministic, torch.backends.cudnn.benchmark = True, False
    try:
        _try_gpu()
    except (RuntimeError, AssertionError) as error:  # the second comes from a build without CUDA
        cause = str(error).partition("\n")[0]
        if choice == "cuda":
            raise UserError(f"The device is cuda, but PyTorch cannot use a GPU: {cause}") from None
        print(f"Note: PyTorch cannot use this GPU ({cause}), so the CPU is used.", file=sys.stderr)
        return torch.device("cpu")
    return torch.device("cuda")


def _try_gpu() -> None:
    """A card counts as available even when this PyTorch has no kernels for it."""
    ones = torch.ones(1, 1, 3, 3, device="cuda")
    torch.nn.functional.conv2d(ones, ones).item()


def ready(network: torch.nn.Module, dtype: torch.dtype = torch.float32) -> torch.nn.Module:
    """The network on the device, frozen, in the memory layout that convolves fastest."""
    network.eval().requires_grad_(False).to(device(), dtype)
    for weights in network.parameters():
        if weights.dim() == 4:
            weights.data = weights.data.contiguous(memory_format=torch.channels_last)
    return network


@torch.inference_mode()
def run(network: torch.nn.Module, inputs: Array, dtype: torch.dtype = torch.float32) -> Array:
    """The network's output for (faces, height, width, 3) inputs."""
    batch = torch.from_numpy(inputs).to(device(), dtype).permute(0, 3, 1, 2)
    return network(batch).float().cpu().numpy()

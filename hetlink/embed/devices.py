"""Where a method trains: on the CPU, or on a GPU that has been seen to work.

PyTorch is imported only for training, since opening a model must not wait for it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from hetlink.errors import InputError, TrainingError
from hetlink.progress import notice

DEVICES = ("auto", "cpu", "cuda")
# How CUDA and its libraries say that an allocation failed. Only torch's own allocator raises OutOfMemoryError.
FULL_GPU_SIGNS = ("CUDA out of memory", "CUDA error: out of memory", "_STATUS_ALLOC_FAILED")


def check_device(asked: str | None) -> None:
    """Refuse an unknown device, and `cuda` where no GPU works."""
    if asked is not None and asked not in DEVICES:
        raise InputError(f"Unknown device {asked!r}. The choices are: {', '.join(DEVICES)}.")
    if asked == "cuda" and (fault := _gpu_fault()):
        raise InputError(f"Cannot train on the GPU: {fault}. Use --device cpu.")


def resolve_device(asked: str | None, *, can_use_gpu: bool = True) -> str:
    """`cpu` or `cuda`. With `auto` or None, a method that can use a GPU gets one that works."""
    check_device(asked)
    if asked == "cuda" and not can_use_gpu:
        notice("This method trains on the CPU alone.")
    if asked == "cpu" or not can_use_gpu:
        return "cpu"
    return "cuda" if asked == "cuda" else _automatic_device()


@contextmanager
def gpu_errors_explained() -> Iterator[None]:
    """Turn a GPU that fills up or fails during training into a message."""
    try:
        yield
    except RuntimeError as error:
        if any(sign in str(error) for sign in FULL_GPU_SIGNS):
            raise TrainingError(
                "The GPU's memory is full. Lower the width, free the GPU, or train with --device cpu."
            ) from error
        if str(error).startswith(("CUDA error", "cuDNN error")):
            raise TrainingError(f"The GPU failed: {_first_line(error)}. Train with --device cpu.") from error
        raise


@cache
def _automatic_device() -> str:
    import torch

    if not torch.cuda.is_available():
        return "cpu"
    if fault := _gpu_fault():
        notice(f"Training on the CPU, since the GPU cannot be used: {fault}.")
        return "cpu"
    return "cuda"


def _gpu_fault() -> str:
    """Why no GPU works, if none does. `is_available` is true for one that is too old, busy or full, so try it."""
    import torch

    if not torch.cuda.is_available():
        return "PyTorch sees none"
    try:
        matrix = torch.ones(2, 2, device="cuda")
        (matrix @ matrix).cpu()
    except Exception as error:  # the type depends on the build and the driver
        return _first_line(error)
    return ""


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__

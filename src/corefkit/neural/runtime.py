"""Where PyTorch runs, on how many threads, and with which random numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch

from corefkit.errors import CorefkitError
from corefkit.parallel import local_jobs

_device: ContextVar[str] = ContextVar("device", default="cpu")


def current_device() -> torch.device:
    return torch.device(_device.get())


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """Within this block networks run on the device, with as many threads as there are jobs."""
    token, threads = _device.set(_usable(device)), torch.get_num_threads()
    torch.set_num_threads(local_jobs())
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        _device.reset(token)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """The caller's own random numbers go on afterwards as if nothing had happened."""
    device = current_device()
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def _usable(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=str(device)).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise CorefkitError(
            f"PyTorch cannot use the device {device} ({cause}). Choose auto, cpu, or a GPU that "
            "this machine and this build of PyTorch have, such as cuda or cuda:1."
        ) from error
    return device

"""Where PyTorch runs, on how many threads, with which random numbers and with how many bits."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import nn

from corefkit.errors import CorefkitError
from corefkit.parallel import local_jobs

_CPU = torch.device("cpu")


@contextmanager
def torch_threads() -> Iterator[None]:
    """Within this block networks run on as many threads as there are jobs."""
    threads = torch.get_num_threads()
    torch.set_num_threads(local_jobs())
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """The caller's own random numbers go on afterwards as if nothing had happened."""
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(seed)
        yield


def usable(device: str) -> torch.device:
    """The device that a setting stands for on this machine, which may be a worker's."""
    if device == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else _CPU
    try:
        torch.zeros(1, device=str(device)).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0]
        raise CorefkitError(
            f"PyTorch cannot use the device {device} ({cause}). Choose auto, cpu, or a GPU that "
            "this machine and this build of PyTorch have, such as cuda or cuda:1."
        ) from error
    return torch.device(device)


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def chosen(precision: str, device: torch.device) -> str:
    """For `auto`, bfloat16 if the processor has instructions for it. int8 is ONNX Runtime's."""
    if precision not in ("auto", "int8"):
        return precision
    is_quick = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if is_quick else "float32"


def products_in(precision: str, device: torch.device) -> AbstractContextManager[None]:
    """Under bfloat16, this block's matrix products use it. Sums and norms stay in float32."""
    enabled = chosen(precision, device) == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)

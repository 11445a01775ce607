"""Where PyTorch runs, on how many threads, with which random numbers and with how many bits."""

import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import nn

from corefkit.errors import CorefkitError
from corefkit.parallel import local_jobs

_CPU = torch.device("cpu")
_OUTLIERS = 8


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
    """For `auto`, the quickest precision that the device has instructions for."""
    if precision != "auto":
        return precision
    if device.type != "cpu":
        return "float32"
    if torch.cpu._is_avx512_bf16_supported():
        return "bfloat16"
    return "int8" if torch.backends.quantized.engine == "x86" else "float32"


def products_in(precision: str, device: torch.device) -> AbstractContextManager[None]:
    """Under bfloat16, this block's matrix products use it. Sums and norms stay in float32."""
    enabled = chosen(precision, device) == "bfloat16"
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def round_weights(model: nn.Module, precision: str) -> None:
    """Round a frozen model's linear layers once, to run within `products_in`."""
    if precision == "int8" and torch.backends.quantized.engine != "x86":
        raise CorefkitError("int8 needs an x86 processor. Set precision to auto or float32.")
    for name, layer in list(model.named_modules()):
        if isinstance(layer, nn.Linear) and precision != "float32":
            rounded = layer.bfloat16() if precision == "bfloat16" else Int8Linear(layer)
            model.set_submodule(name, rounded)


class Int8Linear(nn.Module):
    """Weights are rounded once, and the inputs on each call.

    PyTorch would round a whole window's inputs on one scale, which a few huge values would set.
    So the dimensions that hold those stay in float32 (Dettmers et al. 2022), and each piece gets
    a scale of its own.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = layer.weight.detach()
        self.by_input = weight.T.contiguous()
        self.bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias.detach()
        scales = weight.abs().amax(dim=1).clamp(min=1e-8) / 127
        zeros = torch.zeros(len(weight), dtype=torch.long)
        with warnings.catch_warnings(action="ignore"):  # PyTorch calls these tensors deprecated.
            rounded = torch.quantize_per_channel(weight, scales, zeros, 0, torch.qint8)
            self.packed = torch.ops.quantized.linear_prepack(rounded, None)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        rows = values.reshape(-1, values.shape[-1])
        sizes = rows.abs()
        outliers = sizes.mean(dim=0).topk(min(_OUTLIERS, rows.shape[1])).indices
        exact = torch.addmm(self.bias, rows[:, outliers], self.by_input[outliers])
        scales = sizes.index_fill_(1, outliers, 0).amax(dim=1, keepdim=True).clamp(min=1e-8)
        scaled = (rows / scales).index_fill_(1, outliers, 0)
        # Without VNNI instructions, the sums overflow unless the inputs keep to seven bits.
        rounded = torch.ops.quantized.linear_dynamic(scaled, self.packed, True)
        return exact.addcmul_(rounded, scales).reshape(*values.shape[:-1], -1)

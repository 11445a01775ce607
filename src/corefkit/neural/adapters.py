"""Low-rank adapters (Hu et al. 2022): a few weights that tune an encoder which stays as it is."""

import torch
from torch import nn

from corefkit.encoder.published import ADAPTER_SCALE


class Adapter(nn.Module):
    """A linear layer plus the product of two narrow ones, which starts as zero."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Linear(layer.in_features, rank, bias=False)
        self.up = nn.Linear(rank, layer.out_features, bias=False)
        nn.init.zeros_(self.up.weight)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return self.layer(values) + self.up(ADAPTER_SCALE * self.down(values))


def add_adapters(layers: nn.Module, rank: int) -> None:
    """Put an adapter around every linear layer of these."""
    for name, layer in list(layers.named_modules()):
        if isinstance(layer, nn.Linear):
            layers.set_submodule(name, Adapter(layer, rank))

"""The layers and containers of configs that torch.nn lacks, or that must honour the sequences' lengths.

Those that stand for one of torch.nn's derive from it, and so keep its weights' names.
"""

from typing import Any

import torch
from torch import Tensor, nn


class TakesLengths:
    """Marks a module whose forward takes `(x, lengths=None)`."""


def apply(module: nn.Module, x: Tensor, lengths: Tensor | None) -> Tensor:
    takes_lengths = isinstance(module, TakesLengths)
    return module(x, lengths) if takes_lengths else module(x)


def padding_of(x: Tensor, lengths: Tensor | None) -> Tensor | None:
    """[N, steps]: True beyond each sequence's end."""
    if lengths is None:
        return None
    return torch.arange(x.size(1), device=x.device) >= lengths.to(x.device).unsqueeze(1)


def future_of(x: Tensor, is_causal: bool) -> Tensor | None:
    """[steps, steps]: True where a step must not look."""
    steps = x.size(1)
    return torch.ones(steps, steps, dtype=torch.bool, device=x.device).triu(1) if is_causal else None


class Sequential(nn.Sequential, TakesLengths):
    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        for layer in self:
            x = apply(layer, x, lengths)
        return x


class Residual(Sequential):
    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        return x + super().forward(x, lengths)


class Transpose(nn.Module):
    def __init__(self, dim0: int, dim1: int) -> None:
        super().__init__()
        self.dim0, self.dim1 = dim0, dim1

    def forward(self, x: Tensor) -> Tensor:
        return x.transpose(self.dim0, self.dim1)


class Recurrent(nn.RNNBase, TakesLengths):
    """Comes before one of torch.nn's recurrent layers, and gives only its output at each step."""

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        if lengths is None:
            return super().forward(x)[0]
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)
        output = super().forward(packed)[0]
        return nn.utils.rnn.pad_packed_sequence(output, batch_first=True, total_length=x.size(1))[0]


class RNN(Recurrent, nn.RNN):
    pass


class GRU(Recurrent, nn.GRU):
    pass


class LSTM(Recurrent, nn.LSTM):
    pass


class SelfAttention(nn.MultiheadAttention, TakesLengths):
    def __init__(self, is_causal: bool, **options: Any) -> None:
        super().__init__(**options)
        self.is_causal = is_causal

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        padding, future = padding_of(x, lengths), future_of(x, self.is_causal)
        return super().forward(x, x, x, padding, need_weights=False, attn_mask=future)[0]


class EncoderLayer(nn.TransformerEncoderLayer, TakesLengths):
    def __init__(self, is_causal: bool, **options: Any) -> None:
        super().__init__(**options)
        self.is_causal = is_causal

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        return super().forward(x, future_of(x, self.is_causal), padding_of(x, lengths))


class Encoder(nn.Module, TakesLengths):
    def __init__(self, num_layers: int, **options: Any) -> None:
        super().__init__()
        self.layers = Sequential(*(EncoderLayer(**options) for _ in range(num_layers)))

    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.layers(x, lengths)


class PositionalEmbedding(nn.Module):
    def __init__(self, steps: int, features: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(steps, features))

    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight.narrow(0, 0, x.size(1))


class LastStep(nn.Module, TakesLengths):
    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        return x[:, -1] if lengths is None else x[torch.arange(x.size(0)), lengths - 1]


class MaskedMean(nn.Module, TakesLengths):
    def forward(self, x: Tensor, lengths: Tensor | None = None) -> Tensor:
        padding = padding_of(x, lengths)
        if padding is None:
            return x.mean(1)
        return x.masked_fill(padding.unsqueeze(2), 0).sum(1) / (~padding).sum(1, keepdim=True)

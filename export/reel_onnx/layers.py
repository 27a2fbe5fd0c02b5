"""Containers, activations, norms, and the layers that weigh or rearrange."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from reel_onnx.graph import Emitter, Value
from reel_torch import modules, ready_models


def chain(layers: nn.Module, x: Value) -> Value:
    for layer in layers:
        x = x.graph.emit(layer, x)
    return x


def basic_block(block: ready_models.BasicBlock, x: Value) -> Value:
    y = chain([block.conv1, block.bn1], x).op("Relu")
    return (chain([block.conv2, block.bn2], y) + chain(block.downsample, x)).op("Relu")


def affine(x: Value, weight: Tensor, bias: Tensor | None) -> Value:
    y = x.op("MatMul", weight.T)
    return y if bias is None else y.op("Add", bias)


def embedding(module: nn.Embedding, x: Value) -> Value:
    table = module.weight.detach()
    if module.max_norm is not None:
        table = table.renorm(module.norm_type, 0, module.max_norm)
    return x.graph.constant(table).op("Gather", x)


def replace_sizes(x: Value, first: int, last: int, sizes: list[int]) -> Value:
    """Reshapes the dimensions from `first` to `last`."""
    return x.op("Reshape", x.shape(end=first).op("Concat", sizes, x.shape(start=last + 1), axis=0))


def flatten(module: nn.Flatten, x: Value) -> Value:
    rank = x.graph.ranks[module]
    if module.start_dim % rank == 1 and module.end_dim % rank == rank - 1:
        return x.op("Flatten")
    return replace_sizes(x, module.start_dim % rank, module.end_dim % rank, [-1])


def unflatten(module: nn.Unflatten, x: Value) -> Value:
    dim = module.dim % x.graph.ranks[module]
    return replace_sizes(x, dim, dim, list(module.unflattened_size))


def transpose(module: modules.Transpose, x: Value) -> Value:
    order = list(range(x.graph.ranks[module]))
    order[module.dim0], order[module.dim1] = order[module.dim1], order[module.dim0]
    return x.permute(*order)


def gelu(x: Value, approximate: str) -> Value:
    if approximate == "tanh":
        return x * (((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)).op("Tanh") + 1) * 0.5
    return x * ((x / math.sqrt(2)).op("Erf") + 1) * 0.5


def glu(module: nn.GLU, x: Value) -> Value:
    values, gates = x.graph.results_of("Split", [x], x.dtype, 2, axis=module.dim, num_outputs=2)
    return values * gates.op("Sigmoid")


def softplus(module: nn.Softplus, x: Value) -> Value:
    scaled = x * module.beta
    return x.where(scaled > module.threshold, scaled.op("Softplus") / module.beta)


def hardtanh(module: nn.Hardtanh, x: Value) -> Value:
    return x.op("Clip", x.like(module.min_val), x.like(module.max_val))


def per_channel(module: nn.Module, values: Tensor, x: Value) -> Value:
    return x.graph.constant(values.view(-1, *[1] * (x.graph.ranks[module] - 2)))


def scale_channels(module: nn.Module, x: Value) -> Value:
    if module.weight is not None:
        x *= per_channel(module, module.weight, x)
    return x if module.bias is None else x + per_channel(module, module.bias, x)


def standardised(x: Value, dims: list[int], eps: float) -> Value:
    centred = x - x.op("ReduceMean", dims)
    return centred / ((centred * centred).op("ReduceMean", dims) + eps).op("Sqrt")


def batch_norm(module: nn.BatchNorm2d, x: Value) -> Value:
    if module.running_mean is None:
        return scale_channels(module, standardised(x, [0, *range(2, x.graph.ranks[module])], module.eps))
    weight = torch.ones(module.num_features) if module.weight is None else module.weight
    bias = torch.zeros(module.num_features) if module.bias is None else module.bias
    return x.op(
        "BatchNormalization", weight, bias, module.running_mean, module.running_var, epsilon=float(module.eps)
    )


def group_norm(module: nn.GroupNorm, x: Value) -> Value:
    groups = standardised(x.reshape(0, module.num_groups, -1), [2], module.eps)
    return scale_channels(module, groups.op("Reshape", x.shape()))


def layer_norm(module: nn.LayerNorm, x: Value) -> Value:
    weight = torch.ones(module.normalized_shape) if module.weight is None else module.weight
    return x.op("LayerNormalization", weight, module.bias, axis=-weight.dim(), epsilon=float(module.eps))


def rms_norm(module: nn.RMSNorm, x: Value) -> Value:
    dims = list(range(-len(module.normalized_shape), 0))
    eps: float = module.eps or np.finfo(np.float32).eps
    y = x / ((x * x).op("ReduceMean", dims) + eps).op("Sqrt")
    return y if module.weight is None else y.op("Mul", module.weight)


EMITTERS: dict[type, Emitter] = {
    nn.Sequential: chain,
    modules.Sequential: chain,
    modules.Residual: lambda module, x: x + chain(module, x),
    ready_models.BasicBlock: basic_block,
    nn.Linear: lambda module, x: affine(x, module.weight, module.bias),
    nn.Embedding: embedding,
    nn.Flatten: flatten,
    nn.Unflatten: unflatten,
    modules.Transpose: transpose,
    nn.Identity: lambda _, x: x,
    nn.Dropout: lambda _, x: x,
    nn.Dropout2d: lambda _, x: x,
    nn.ReLU: lambda _, x: x.op("Relu"),
    nn.ReLU6: hardtanh,
    nn.Hardtanh: hardtanh,
    nn.Tanh: lambda _, x: x.op("Tanh"),
    nn.Sigmoid: lambda _, x: x.op("Sigmoid"),
    nn.LogSigmoid: lambda _, x: x.op("Neg").op("Softplus").op("Neg"),
    nn.SiLU: lambda _, x: x * x.op("Sigmoid"),
    nn.Mish: lambda _, x: x * x.op("Softplus").op("Tanh"),
    nn.SELU: lambda _, x: x.op("Selu"),
    nn.Hardsigmoid: lambda _, x: x.op("HardSigmoid", alpha=1 / 6),
    nn.Hardswish: lambda _, x: x.op("HardSwish"),
    nn.GELU: lambda module, x: gelu(x, module.approximate),
    nn.ELU: lambda module, x: x.op("Elu", alpha=float(module.alpha)),
    nn.LeakyReLU: lambda module, x: x.op("LeakyRelu", alpha=float(module.negative_slope)),
    nn.PReLU: lambda module, x: x.op("PRelu", per_channel(module, module.weight, x)),
    nn.Softplus: softplus,
    nn.GLU: glu,
    nn.Softmax: lambda module, x: x.op("Softmax", axis=module.dim),
    nn.LogSoftmax: lambda module, x: x.op("LogSoftmax", axis=module.dim),
    nn.BatchNorm1d: batch_norm,
    nn.BatchNorm2d: batch_norm,
    nn.GroupNorm: group_norm,
    nn.LayerNorm: layer_norm,
    nn.RMSNorm: rms_norm,
}

"""Convolutions, pools and upsampling. None takes its input's size for granted."""

import math
from typing import Any

import numpy as np
from torch import nn

from reel_onnx.graph import Emitter, Value

PAD_MODES = {"reflect": "reflect", "replicate": "edge", "circular": "wrap"}


def each(option: Any, dims: int) -> list[Any]:
    return list(option) if isinstance(option, tuple) else [option] * dims


def padded(x: Value, pads: list[int], mode: str = "constant", value: float = 0) -> Value:
    """As everywhere in ONNX, `pads` has all the starts and then all the ends."""
    dims = len(pads) // 2
    return x.op("Pad", [0, 0, *pads[:dims], 0, 0, *pads[dims:]], x.like(value), mode=mode) if any(pads) else x


def convolution(module: nn.Conv2d, x: Value) -> Value:
    if isinstance(module.padding, str):
        reaches = [step * (size - 1) for step, size in zip(module.dilation, module.kernel_size, strict=True)]
        totals = reaches if module.padding == "same" else [0] * len(reaches)
        pads = [total // 2 for total in totals] + [total - total // 2 for total in totals]
    else:
        pads = list(module.padding) * 2
    if module.padding_mode != "zeros":
        x, pads = padded(x, pads, PAD_MODES[module.padding_mode]), [0] * len(pads)
    options = {"strides": module.stride, "dilations": module.dilation, "group": module.groups, "pads": pads}
    if module.transposed:
        return x.op(
            "ConvTranspose", module.weight, module.bias, output_padding=module.output_padding, **options
        )
    return x.op("Conv", module.weight, module.bias, **options)


def pool_window(module: nn.Module, dims: int) -> tuple[list[int], list[int], list[int], list[int]]:
    """The kernel, the strides, and the padding at the starts and at the ends.

    Runtimes disagree on `ceil_mode`, so it becomes the padding that adds the same windows at any size.
    """
    kernel, strides, starts = (
        each(option, dims) for option in (module.kernel_size, module.stride, module.padding)
    )
    sides = zip(kernel, each(getattr(module, "dilation", 1), dims), strides, starts, strict=True)
    ends = [min(dilation * (size - 1), pad + stride - 1) for size, dilation, stride, pad in sides]
    return kernel, strides, starts, ends if module.ceil_mode else starts


def max_pool(module: nn.MaxPool2d, x: Value) -> Value:
    dims = x.graph.ranks[module] - 2
    kernel, strides, starts, ends = pool_window(module, dims)
    pads = starts + ends
    if any(pad >= size for pad, size in zip(pads, kernel * 2, strict=True)):  # which MaxPool refuses
        x, pads = padded(x, pads, value=-math.inf), [0] * len(pads)
    return x.op(
        "MaxPool", kernel_shape=kernel, strides=strides, pads=pads, dilations=each(module.dilation, dims)
    )


def avg_pool(module: nn.AvgPool2d, x: Value) -> Value:
    kernel, strides, starts, ends = pool_window(module, x.graph.ranks[module] - 2)

    def mean(of: Value, counts_padding: bool) -> Value:
        options = {"kernel_shape": kernel, "strides": strides, "pads": starts + ends}
        return of.op("AveragePool", count_include_pad=int(counts_padding), **options)

    divisor: int | None = getattr(module, "divisor_override", None)
    if divisor:
        return mean(x, True) * (math.prod(kernel) / divisor)
    if not module.count_include_pad or starts == ends:
        return mean(x, module.count_include_pad)
    # The layer's own padding counts, and ceil_mode's does not: divide by the share of a window that counts.
    ones = padded(x.like(1).op("Expand", x.shape()), starts * 2, value=1)
    beyond = [0] * len(starts) + [end - start for start, end in zip(starts, ends, strict=True)]
    return mean(x, True) / ones.op(
        "AveragePool", kernel_shape=kernel, strides=strides, pads=beyond, count_include_pad=1
    )


def along(weights: Value, axis: int, rank: int) -> Value:
    """Makes something for each place of `axis` broadcast over the dimensions that follow."""
    return weights.unsqueeze(*range(-(rank - 1 - axis), 0))


def adaptive_axis(x: Value, axis: int, rank: int, count: Value, takes_max: bool) -> Value:
    """Gathers each window at the width of the widest, by repeating its last element."""
    size, places = x.size(axis), count.range().unsqueeze(1)
    starts, ends = places * size / count, ((places + 1) * size + count - 1) / count
    members = starts + (ends - starts).op("ReduceMax", keepdims=0).range()
    windows = x.op("Gather", members.op("Min", ends - 1), axis=axis)
    if takes_max:
        return windows.op("ReduceMax", [axis + 1], keepdims=0)
    shares = (members < ends).to(np.float32) / (ends - starts).to(np.float32)
    return (windows * along(shares, axis, rank)).op("ReduceSum", [axis + 1], keepdims=0)


def adaptive_pool(module: nn.Module, x: Value) -> Value:
    rank = x.graph.ranks[module]
    sizes = each(module.output_size, rank - 2)
    takes_max = isinstance(module, nn.AdaptiveMaxPool1d | nn.AdaptiveMaxPool2d)
    if set(sizes) == {1}:
        return x.op("GlobalMaxPool" if takes_max else "GlobalAveragePool")
    for axis, count in enumerate(sizes, 2):
        x = adaptive_axis(x, axis, rank, x.graph.constant(count), takes_max)
    return x


def cubic(distance: Value, is_near: bool) -> Value:
    """Keys' filter, with PyTorch's slope."""
    a = -0.75
    if is_near:
        return (distance * (a + 2) - (a + 3)) * distance * distance + 1
    return (((distance - 5) * distance + 8) * distance - 4) * a


def upsample_axis(module: nn.Upsample, x: Value, axis: int, rank: int) -> Value:
    """Resize would round sizes and places in other ways than PyTorch and reel do."""
    size = x.size(axis).to(np.float64)
    factor, wanted = (each(option, rank - 2)[axis - 2] for option in (module.scale_factor, module.size))
    count = size.like(wanted) if factor is None else (size * factor).op("Floor")
    if module.mode == "area":
        return adaptive_axis(x, axis, rank, count.to(np.int64), takes_max=False)
    places = count.to(np.int64).range().to(np.float64)
    step = size / count
    if factor is not None and not module.recompute_scale_factor:
        given = size.like(1 / factor)
        if module.mode == "nearest" and rank == 4:
            step = step.where(count.equals(size), step.where(count.equals(size * 2), given))
        else:
            step = step.where(count.equals(size), given) if module.mode.endswith("linear") else given

    def pixels(at: Value) -> Value:
        return x.op("Gather", at.clamp(0, size - 1).to(np.int64), axis=axis)

    if module.mode.startswith("nearest"):
        centres = places + 0.5 if module.mode == "nearest-exact" else places
        return pixels((centres.to(np.float32) * step.to(np.float32)).to(np.float64))
    at = (
        places * ((size - 1) / (count - 1).op("Max", count.like(1)))
        if module.align_corners
        else (places + 0.5) * step - 0.5
    )
    before = at.op("Floor")
    share = along((at - before).to(np.float32), axis, rank)
    if module.mode != "bicubic":
        return pixels(before) * (1 - share) + pixels(before + 1) * share
    near = pixels(before) * cubic(share, True) + pixels(before + 1) * cubic(1 - share, True)
    return near + pixels(before - 1) * cubic(share + 1, False) + pixels(before + 2) * cubic(2 - share, False)


def upsample(module: nn.Upsample, x: Value) -> Value:
    rank = x.graph.ranks[module]
    for axis in range(2, rank):
        x = upsample_axis(module, x, axis, rank)
    return x


EMITTERS: dict[type, Emitter] = {
    nn.Conv1d: convolution,
    nn.Conv2d: convolution,
    nn.ConvTranspose2d: convolution,
    nn.MaxPool1d: max_pool,
    nn.MaxPool2d: max_pool,
    nn.AvgPool1d: avg_pool,
    nn.AvgPool2d: avg_pool,
    nn.AdaptiveAvgPool1d: adaptive_pool,
    nn.AdaptiveAvgPool2d: adaptive_pool,
    nn.AdaptiveMaxPool1d: adaptive_pool,
    nn.AdaptiveMaxPool2d: adaptive_pool,
    nn.Upsample: upsample,
}

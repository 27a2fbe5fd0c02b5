"""Recurrent layers, attention, and the pools over steps, which all honour the sequences' lengths."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from reel_onnx.graph import Emitter, Value
from reel_onnx.layers import affine, chain, gelu
from reel_torch import modules, ready_models

# Where ONNX's gates are among PyTorch's.
GATE_ORDERS = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}


def recurrent_layer(module: nn.RNNBase, layer: int, x: Value) -> Value:
    """From and to [steps, N, features]."""
    kind = module.mode.split("_")[0]
    directions = ["", "_reverse"] if module.bidirectional else [""]

    def stacked(name: str) -> Tensor:
        return torch.stack([getattr(module, f"{name}_l{layer}{direction}") for direction in directions])

    def by_gate(weights: Tensor) -> Tensor:
        return weights.unflatten(1, (-1, module.hidden_size))[:, GATE_ORDERS[kind]].flatten(1, 2)

    # ONNX's LSTM has no projection, so the loop takes it in with the hidden weights.
    hidden = stacked("weight_hh") @ stacked("weight_hr") if module.proj_size else stacked("weight_hh")
    bias = torch.cat([by_gate(stacked("bias_ih")), by_gate(stacked("bias_hh"))], 1) if module.bias else None
    lengths = None if x.graph.lengths is None else x.graph.lengths.to(np.int32)
    options: dict[str, Any] = {
        "hidden_size": module.hidden_size,
        "direction": "bidirectional" if module.bidirectional else "forward",
    }
    if kind == "GRU":
        options["linear_before_reset"] = 1
    if kind == "RNN":
        options["activations"] = [module.nonlinearity.title()] * len(directions)
    y = x.op(kind, by_gate(stacked("weight_ih")), by_gate(hidden), bias, lengths, **options)
    if module.proj_size:
        y = y.op("MatMul", stacked("weight_hr").transpose(1, 2))
    return y.permute(0, 2, 1, 3).reshape(0, 0, -1)


def recurrent(module: nn.RNNBase, x: Value) -> Value:
    x = x.permute(1, 0, 2)
    for layer in range(module.num_layers):
        x = recurrent_layer(module, layer, x)
    return x.permute(1, 0, 2)


def with_step(x: Value, step: Tensor) -> Value:
    """Each sequence with one more step at its end."""
    room = x.op("Pad", [0, 0, 0, 0, 1, 0])
    return room.where((room.size(1).range() < x.size(1)).unsqueeze(1), x.graph.constant(step))


def attend(
    packed: Value,
    width: int,
    heads: int,
    counts: Value | None,
    is_causal: bool,
    added: list[tuple[Tensor, Tensor]],
) -> Value:
    """`packed` has the queries, keys and values side by side. Every query sees the `added` pairs too."""
    queries, keys, values = packed.graph.results_of("Split", [packed], packed.dtype, 3, axis=2, num_outputs=3)
    for key, value in added:
        keys, values = with_step(keys, key), with_step(values, value)
    queries, keys, values = (part.reshape(0, 0, heads, width // heads) for part in (queries, keys, values))
    scores = queries.permute(0, 2, 1, 3).op("MatMul", keys.permute(0, 2, 3, 1)) / math.sqrt(width // heads)

    steps = packed.size(1).range()
    masks = [] if counts is None else [counts.unsqueeze(1, 2)]
    if is_causal:
        masks.append(steps < (steps + 1).unsqueeze(1))
    for is_seen in masks:
        barrier = scores.like(0).where(is_seen, -math.inf)
        scores += barrier.op("Pad", [0, len(added)], None, [-1]) if added else barrier
    mixed = scores.op("Softmax", axis=-1).op("MatMul", values.permute(0, 2, 1, 3))
    return mixed.permute(0, 2, 1, 3).reshape(0, 0, width)


def self_attention(module: nn.MultiheadAttention, x: Value, is_causal: bool) -> Value:
    added = [] if module.bias_k is None else [(module.bias_k, module.bias_v)]
    if module.add_zero_attn:
        added.append((torch.zeros(1), torch.zeros(1)))
    packed = affine(x, module.in_proj_weight, module.in_proj_bias)
    mixed = attend(packed, module.embed_dim, module.num_heads, x.graph.steps_that_count(x), is_causal, added)
    return affine(mixed, module.out_proj.weight, module.out_proj.bias)


def encoder_layer(module: modules.EncoderLayer, x: Value) -> Value:
    emit = x.graph.emit

    def feed_forward(y: Value) -> Value:
        hidden = emit(module.linear1, y)
        is_relu = module.activation is nn.functional.relu
        return emit(module.linear2, hidden.op("Relu") if is_relu else gelu(hidden, "none"))

    if module.norm_first:
        x += self_attention(module.self_attn, emit(module.norm1, x), module.is_causal)
        return x + feed_forward(emit(module.norm2, x))
    x = emit(module.norm1, x + self_attention(module.self_attn, x, module.is_causal))
    return emit(module.norm2, x + feed_forward(x))


def with_positions(x: Value, table: Tensor) -> Value:
    return x + x.graph.constant(table).op("Gather", x.size(1).range())


def gpt_attention(module: ready_models.GPTAttention, x: Value) -> Value:
    mixed = attend(
        x.graph.emit(module.c_attn, x), module.c_proj.in_features, module.num_heads, None, True, []
    )
    return x.graph.emit(module.c_proj, mixed)


def gpt_block(block: ready_models.GPTBlock, x: Value) -> Value:
    x += chain([block.ln_1, block.attn], x)
    return x + chain([block.ln_2, block.mlp], x)


def gpt(model: ready_models.GPT, tokens: Value) -> Value:
    parts = model.transformer
    x = with_positions(tokens.graph.emit(parts.wte, tokens), parts.wpe.weight)
    return chain([parts.h, parts.ln_f, model.lm_head], x)


def last_step(_: modules.LastStep, x: Value) -> Value:
    if x.graph.lengths is None:
        return x.op("Gather", -1, axis=1)
    return x.op("GatherND", (x.graph.lengths - 1).unsqueeze(1), batch_dims=1)


def masked_mean(_: modules.MaskedMean, x: Value) -> Value:
    counts = x.graph.steps_that_count(x)
    if counts is None:
        return x.op("ReduceMean", [1], keepdims=0)
    sums = x.where(counts.unsqueeze(2), 0).op("ReduceSum", [1], keepdims=0)
    return sums / counts.to(np.float32).op("ReduceSum", [1])


EMITTERS: dict[type, Emitter] = {
    modules.RNN: recurrent,
    modules.GRU: recurrent,
    modules.LSTM: recurrent,
    modules.SelfAttention: lambda module, x: self_attention(module, x, module.is_causal),
    modules.EncoderLayer: encoder_layer,
    modules.Encoder: lambda module, x: chain(module.layers, x),
    modules.PositionalEmbedding: lambda module, x: with_positions(x, module.weight),
    modules.LastStep: last_step,
    modules.MaskedMean: masked_mean,
    ready_models.GPTAttention: gpt_attention,
    ready_models.GPTBlock: gpt_block,
    ready_models.GPT: gpt,
}

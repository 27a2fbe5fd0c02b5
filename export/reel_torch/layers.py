"""From a config's `model` to a PyTorch module with the same names for its weights.

A run's config has every default but the input sizes. As in reel, those come from a probe that passes through
each layer once it is built.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from reel_torch import modules, ready_models
from reel_torch.run import ExportError, Json, Run

# The layers whose options are the arguments of a class.
CLASSES: dict[str, Callable[..., nn.Module]] = {
    "adaptive_avg_pool1d": nn.AdaptiveAvgPool1d,
    "adaptive_avg_pool2d": nn.AdaptiveAvgPool2d,
    "adaptive_max_pool1d": nn.AdaptiveMaxPool1d,
    "adaptive_max_pool2d": nn.AdaptiveMaxPool2d,
    "avg_pool1d": nn.AvgPool1d,
    "avg_pool2d": nn.AvgPool2d,
    "batch_norm1d": nn.BatchNorm1d,
    "batch_norm2d": nn.BatchNorm2d,
    "conv1d": nn.Conv1d,
    "conv2d": nn.Conv2d,
    "conv_transpose2d": nn.ConvTranspose2d,
    "dropout": nn.Dropout,
    "dropout2d": nn.Dropout2d,
    "elu": nn.ELU,
    "embedding": nn.Embedding,
    "flatten": nn.Flatten,
    "gelu": nn.GELU,
    "glu": nn.GLU,
    "group_norm": nn.GroupNorm,
    "gru": modules.GRU,
    "hardsigmoid": nn.Hardsigmoid,
    "hardswish": nn.Hardswish,
    "hardtanh": nn.Hardtanh,
    "identity": nn.Identity,
    "last_step": modules.LastStep,
    "layer_norm": nn.LayerNorm,
    "leaky_relu": nn.LeakyReLU,
    "linear": nn.Linear,
    "log_sigmoid": nn.LogSigmoid,
    "log_softmax": nn.LogSoftmax,
    "lstm": modules.LSTM,
    "masked_mean": modules.MaskedMean,
    "max_pool1d": nn.MaxPool1d,
    "max_pool2d": nn.MaxPool2d,
    "mish": nn.Mish,
    "multihead_attention": modules.SelfAttention,
    "positional_embedding": modules.PositionalEmbedding,
    "prelu": nn.PReLU,
    "relu": nn.ReLU,
    "relu6": nn.ReLU6,
    "rms_norm": nn.RMSNorm,
    "rnn": modules.RNN,
    "selu": nn.SELU,
    "sigmoid": nn.Sigmoid,
    "silu": nn.SiLU,
    "softmax": nn.Softmax,
    "softplus": nn.Softplus,
    "tanh": nn.Tanh,
    "transformer_encoder": modules.Encoder,
    "transformer_encoder_layer": modules.EncoderLayer,
    "transpose": modules.Transpose,
    "unflatten": nn.Unflatten,
    "upsample": nn.Upsample,
}
READY_MODELS = ("gpt", "resnet18")


def example_input(run: Run) -> Tensor:
    """Two samples, which batch norm needs."""
    return torch.zeros(
        2, *run.inputs["shape"], dtype=torch.int64 if "tokens" in run.inputs else torch.float32
    )


def inferred(kind: str, options: Json, x: Tensor, run: Run) -> Json:
    """The arguments that a config leaves out, or writes in a way of its own."""
    match kind:
        case "linear":
            return {"in_features": x.size(-1)}
        case "conv1d" | "conv2d" | "conv_transpose2d":
            return {"in_channels": x.size(1)}
        case "batch_norm1d" | "batch_norm2d":
            return {"num_features": x.size(1)}
        case "group_norm":
            return {"num_channels": x.size(1)}
        case "layer_norm" | "rms_norm":
            return {"normalized_shape": options.get("normalized_shape") or x.size(-1)}
        case "rnn" | "gru" | "lstm":
            return {"input_size": x.size(-1)}
        case "multihead_attention":
            return {"embed_dim": x.size(-1)}
        case "transformer_encoder" | "transformer_encoder_layer":
            return {"d_model": x.size(-1)}
        case "positional_embedding":
            return {"steps": x.size(1), "features": x.size(2)}
        case "embedding":
            least = max(run.inputs["tokens"], options.get("padding_idx", -1) + 1)
            return {"num_embeddings": options.get("num_embeddings", least)}
        case "softmax" | "log_softmax":
            return {"dim": options["dim"] or 1}
        case "upsample":
            given = {key: options[key] for key in ("size", "scale_factor") if key in options}
            # A list of one serves every dimension, and PyTorch refuses a flag that a mode has no use for.
            sizes = {key: v[0] if isinstance(v, tuple) and len(v) == 1 else v for key, v in given.items()}
            return sizes | {key: options[key] or None for key in ("align_corners", "recompute_scale_factor")}
    if isinstance(sides := options.get("output_size"), tuple):
        return {"output_size": tuple(side or x.size(2 + dim) for dim, side in enumerate(sides))}
    return {}


def plain_layer(kind: str, layer: Json, x: Tensor, run: Run) -> nn.Module:
    options: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in layer.items()
        if key not in ("type", "inplace")
    }
    # Only recent releases of PyTorch have these norms' argument.
    keeps_bias = options.pop("bias") if kind in ("batch_norm1d", "batch_norm2d", "group_norm") else True
    module = CLASSES[kind](**options | inferred(kind, options, x, run))
    if not keeps_bias:
        module.bias = None
    return module


def append_layers(chain: nn.Module, layers: list[Json], x: Tensor, path: str, run: Run) -> Tensor:
    for place, layer in enumerate(layers):
        module = build_layer(layer, x, f"{path}[{place}]", run).eval()
        chain.append(module)
        x = module(x)
    return x


def build_layer(layer: Json, x: Tensor, path: str, run: Run) -> nn.Module:
    kind = layer["type"]
    if kind in CLASSES:
        return plain_layer(kind, layer, x, run)
    if kind == "gpt":
        return ready_models.GPT(
            layer.get("vocab_size") or run.inputs["tokens"], layer.get("context", x.size(1)), layer
        )
    if kind == "resnet18":
        return ready_models.resnet18(x.size(1), layer["num_classes"])
    chain = modules.Residual() if kind == "residual" else modules.Sequential()
    if kind in ("sequential", "residual"):
        append_layers(chain, layer["layers"], x, f"{path}.layers", run)
    elif kind == "repeat":
        for _ in range(layer["times"]):
            chain.append(modules.Sequential())
            x = append_layers(chain[-1], layer["layers"], x, f"{path}.layers", run)
    else:
        raise ExportError(
            f'{path}: the layer "{kind}" is not one of reel\'s own, so there is no PyTorch code for it; '
            "write the model in PyTorch, and load model.safetensors into it"
        )
    return chain


def build_model(run: Run) -> nn.Module:
    layers, x = run.config["model"], example_input(run)
    # Weights are drawn only to be replaced, which must not move the caller's random numbers.
    with torch.no_grad(), torch.random.fork_rng(devices=[]):
        if not isinstance(layers, list):
            return build_layer(layers, x, "model", run)
        if len(layers) == 1 and layers[0]["type"] in READY_MODELS:
            return build_layer(layers[0], x, "model[0]", run)
        model = modules.Sequential()
        append_layers(model, layers, x, "model", run)
        return model

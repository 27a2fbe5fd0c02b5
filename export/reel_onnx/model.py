"""The whole file: the preprocessing, the model and the answers, as `Predictor` computes them."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper
from torch import Tensor, nn

from reel_onnx import layers, sequences, windows
from reel_onnx.graph import Graph, Value
from reel_torch.layers import example_input
from reel_torch.predictor import Predictor
from reel_torch.run import FORMAT_VERSION, ExportError

OPSET, IR_VERSION = 19, 9
MOST_BYTES = 2**31 - 2**24  # a file's limit, less room for the nodes
EMITTERS = layers.EMITTERS | sequences.EMITTERS | windows.EMITTERS


def probe(predictor: Predictor) -> tuple[dict[nn.Module, int], dict[str, Tensor]]:
    """The rank of each module's input, and an example of the results."""
    ranks: dict[nn.Module, int] = {}

    def note(module: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        ranks[module] = inputs[0].dim()

    modes = {module: module.training for module in predictor.modules()}
    hooks = [module.register_forward_pre_hook(note) for module in modes if type(module) in EMITTERS]
    try:
        return ranks, predictor.eval()(example_input(predictor.run).to(predictor.gain.device))
    finally:
        for hook in hooks:
            hook.remove()
        for module, was_training in modes.items():
            module.training = was_training


def preprocess(predictor: Predictor, x: Value) -> Value:
    if (counts := x.graph.steps_that_count(x)) is not None:
        x = x.where(counts.unsqueeze(*range(2, 1 + len(predictor.run.inputs["shape"]))), 0)
    if predictor.centre.any():
        x = x.op("Sub", predictor.centre)
    return x.op("Mul", predictor.gain) if (predictor.gain != 1).any() else x


def answers(predictor: Predictor, outputs: Value, rank: int) -> dict[str, Value]:
    graph = outputs.graph
    if predictor.task == "classification":
        scores = outputs
        if not predictor.chooses_one_class:
            others = [dim for dim in range(rank) if dim != predictor.class_dim]
            scores = outputs.permute(*others, predictor.class_dim).reshape(0, -1, predictor.row_size)
        chosen = graph.node("ArgMax", [scores], np.int64, axis=-1, keepdims=0)
        return {"prediction": chosen, "probabilities": scores.op("Softmax", axis=-1)}
    rows = outputs.reshape(0, -1, predictor.row_size)
    if predictor.task == "regression":
        return {
            "prediction": rows.op("Mul", predictor.target_std).op("Add", predictor.target_mean).op("Flatten")
        }
    chances = (rows if predictor.gives_probabilities else rows.op("Sigmoid")).op("Flatten")
    chosen = (chances > 0.5).to(np.int64)
    if predictor.chooses_one_class:
        return {
            "prediction": chosen.reshape(-1),
            "probabilities": (1 - chances).op("Concat", chances, axis=1),
        }
    return {"prediction": chosen, "probabilities": chances}


def described(name: str, dtype: Any, sample: list[Any]) -> Any:
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), ["batch", *sample]
    )


def to_onnx(predictor: Predictor) -> Any:
    run = predictor.run
    ranks, examples = probe(predictor)
    graph = Graph(EMITTERS, ranks)
    x = Value(graph, "x", np.int64 if "tokens" in run.inputs else np.float32)
    sample = run.inputs["shape"]
    inputs = [described("x", x.dtype, ["steps", *sample[1:]] if run.has_free_steps else sample)]
    if run.has_lengths:
        graph.lengths = Value(graph, "lengths", np.int64)
        inputs.append(described("lengths", np.int64, []))

    outputs = graph.emit(predictor.model, preprocess(predictor, x))
    results = []
    follows_steps = run.targets["is_per_step"] or "vocabulary" in run.inputs
    for name, value in {**answers(predictor, outputs, examples["outputs"].dim()), "outputs": outputs}.items():
        graph.nodes.append(helper.make_node("Identity", [value.name], [name], name))
        sizes = [None if follows_steps else size for size in examples[name].shape[1:]]
        results.append(described(name, value.dtype, sizes))

    if sum(constant.ByteSize() for constant in graph.constants) > MOST_BYTES:
        raise ExportError("the weights exceed the 2 GiB of an ONNX file; use the PyTorch module")
    used = {name for node in graph.nodes for name in node.input}
    constants = [constant for constant in graph.constants if constant.name in used]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "reel", inputs, results, constants),
        producer_name="reel",
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    notes = {
        "reel.format_version": FORMAT_VERSION,
        "reel.preprocessing": run.inputs,
        "reel.encoding": run.saved["encoding"],
        "reel.class_names": predictor.class_names,
        "reel.target_names": run.targets["names"],
    }
    helper.set_model_props(model, {key: json.dumps(value) for key, value in notes.items()})
    onnx.checker.check_model(model, full_check=True)
    return model


def save_onnx(predictor: Predictor, file: str | Path) -> None:
    """Writes the predictor, with its present weights. An older file is replaced only by a whole new one."""
    file = Path(file)
    if file.suffix != ".onnx":
        raise ExportError(f"'{file}' does not end in .onnx; give it that ending")
    with torch.no_grad():
        content = to_onnx(predictor).SerializeToString()
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    except OSError as error:
        if os.path.lexists(partial):
            partial.unlink()
        raise ExportError(f"cannot write '{file}': {error.strerror}; choose another place") from error

"""An ONNX graph in the making, and its values, which have Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import helper, numpy_helper
from torch import Tensor, nn


@dataclass(frozen=True, eq=False)
class Value:
    """A tensor of the graph. A number beside it takes its dtype, and `/` of integers rounds toward 0."""

    graph: Graph
    name: str
    dtype: Any

    def op(self, kind: str, *others: Any, **attributes: Any) -> Value:
        """A node with this as its first input, and a result of this dtype."""
        return self.graph.node(kind, [self, *others], self.dtype, **attributes)

    def like(self, other: Value | float) -> Value:
        return other if isinstance(other, Value) else self.graph.constant(np.array(other, self.dtype))

    def __add__(self, other: Value | float) -> Value:
        return self.op("Add", self.like(other))

    def __sub__(self, other: Value | float) -> Value:
        return self.op("Sub", self.like(other))

    def __rsub__(self, other: float) -> Value:
        return self.like(other) - self

    def __mul__(self, other: Value | float) -> Value:
        return self.op("Mul", self.like(other))

    def __truediv__(self, other: Value | float) -> Value:
        return self.op("Div", self.like(other))

    def __gt__(self, other: Value | float) -> Value:
        return self.graph.node("Greater", [self, self.like(other)], np.bool_)

    def __lt__(self, other: Value | float) -> Value:
        return self.graph.node("Less", [self, self.like(other)], np.bool_)

    def equals(self, other: Value | float) -> Value:
        return self.graph.node("Equal", [self, self.like(other)], np.bool_)

    def where(self, condition: Value, otherwise: Value | float) -> Value:
        return self.graph.node("Where", [condition, self, self.like(otherwise)], self.dtype)

    def clamp(self, low: Value | float, high: Value | float) -> Value:
        return self.op("Max", self.like(low)).op("Min", self.like(high))

    def to(self, dtype: Any) -> Value:
        return self.graph.node("Cast", [self], dtype, to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def unsqueeze(self, *dims: int) -> Value:
        return self.op("Unsqueeze", list(dims)) if dims else self

    def reshape(self, *sizes: int) -> Value:
        """A size of 0 is the input's own."""
        return self.op("Reshape", list(sizes))

    def permute(self, *order: int) -> Value:
        return self.op("Transpose", perm=list(order))

    def shape(self, **bounds: int) -> Value:
        return self.graph.node("Shape", [self], np.int64, **bounds)

    def size(self, dim: int) -> Value:
        return self.shape().op("Gather", dim)

    def range(self) -> Value:
        """0, 1, ... below this integer."""
        return self.like(0).op("Range", self, 1)


Emitter = Callable[[Any, Value], Value]


class Graph:
    def __init__(self, emitters: dict[type, Emitter], ranks: dict[nn.Module, int]) -> None:
        self.emitters = emitters
        self.ranks = ranks
        """Of each module's input."""
        self.lengths: Value | None = None
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def emit(self, module: nn.Module, x: Value) -> Value:
        """What the module gives in eval mode."""
        return self.emitters[type(module)](module, x)

    def constant(self, values: Any) -> Value:
        """From a tensor, an array, or Python's integers, which become int64."""
        array = values.detach().cpu().float().numpy() if isinstance(values, Tensor) else values
        if isinstance(array, int | list):
            array = np.array(array, np.int64)
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return Value(self, name, array.dtype)

    def results_of(
        self, kind: str, inputs: list[Any], dtype: Any, count: int, **attributes: Any
    ) -> list[Value]:
        """The results of one node. An input of None is left out."""
        names = ["" if x is None else (x if isinstance(x, Value) else self.constant(x)).name for x in inputs]
        while not names[-1]:
            names.pop()
        results = [f"{kind}_{len(self.nodes)}_{place}" for place in range(count)]
        self.nodes.append(helper.make_node(kind, names, results, f"{kind}_{len(self.nodes)}", **attributes))
        return [Value(self, name, dtype) for name in results]

    def node(self, kind: str, inputs: list[Any], dtype: Any, **attributes: Any) -> Value:
        return self.results_of(kind, inputs, dtype, 1, **attributes)[0]

    def steps_that_count(self, x: Value) -> Value | None:
        """[N, steps]: False in the sequences' padding."""
        return None if self.lengths is None else x.size(1).range() < self.lengths.unsqueeze(1)

"""From the same weights and batches, every module gives PyTorch's outputs, gradients and buffers."""

import re
from collections.abc import Callable
from typing import Any

import pytest
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from module_cases import CASES, Case
from reference_models import MODELS, make
from run_module import ROOT, TOLERANCES, VARIANTS, ask, assert_close, differentiate, prefixed

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # PyTorch's advice on some of the options


@torch.no_grad()
def randomise(module: nn.Module) -> None:
    """Weights of 1 and biases of 0 would hide their misuse."""
    for name, tensor in module.state_dict().items():
        if not tensor.is_floating_point():
            tensor.fill_(3)
        elif tensor.dim() > 1:
            tensor.normal_(std=tensor[0].numel() ** -0.5)
        elif name.endswith(("weight", "running_var")):
            tensor.uniform_(0.5, 1.5)
        else:
            tensor.normal_(std=0.3)


def call_recurrent(module: nn.RNNBase, given: dict[str, Any]) -> list[Tensor]:
    x, lengths = given["input"], given.get("lengths")
    first = (given["h"], given["c"]) if "c" in given else given.get("h")
    if lengths is None:
        output, last = module(x, first)
    else:
        packed, last = module(pack_padded_sequence(x, lengths, module.batch_first, False), first)
        time = x.size(int(module.batch_first))
        output = pad_packed_sequence(packed, module.batch_first, total_length=time)[0]
    return [output, *last] if isinstance(last, tuple) else [output, last]


def future(queries: Tensor, keys: Tensor, batch_first: bool) -> Tensor:
    """PyTorch wants a mask beside is_causal."""
    return torch.ones(queries.size(int(batch_first)), keys.size(int(batch_first))).triu(1).bool()


def call(module: nn.Module, arguments: dict[str, Any]) -> list[Tensor]:
    if isinstance(module, nn.RNNBase):
        return call_recurrent(module, arguments)
    rest = dict(arguments)
    x = rest.pop("input")
    if isinstance(module, nn.MultiheadAttention):
        key = rest.pop("key", x)
        if rest.get("is_causal"):
            rest["attn_mask"] = future(x, key, module.batch_first)
        return [y for y in module(x, key, rest.pop("value", key), **rest) if y is not None]
    if isinstance(module, nn.TransformerEncoderLayer | nn.TransformerEncoder):
        mask = future(x, x, False) if rest.get("is_causal") else rest.pop("src_mask", None)
        return [module(x, mask, **rest)]
    return [module(x, **rest)]


def copies(values: dict[str, Any], dtype: torch.dtype) -> dict[str, Any]:
    def copy(x: Tensor) -> Tensor:
        return (
            x.detach()
            .to(dtype if x.is_floating_point() else x.dtype, copy=True)
            .requires_grad_(x.requires_grad)
        )

    return {name: copy(value) if isinstance(value, Tensor) else value for name, value in values.items()}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("case", CASES, ids=str)
def test_module(case: Case, variant: str, record_property: Callable[[str, object], None]) -> None:
    torch.manual_seed(0)
    dtype = torch.float64 if variant == "float64" else torch.float32
    module = make(case.type, copies(case.options, torch.float32)).to(dtype).train(variant != "eval")
    randomise(module)
    before = prefixed("state", copies(module.state_dict(), dtype))
    arguments = copies(case.arguments, dtype)
    parameters = dict(module.named_parameters())
    directions, want = differentiate(call(module, arguments), arguments | parameters)

    got, notes = ask(case.type, case.options | arguments, variant, before | directions)
    # In any dtype, PyTorch's gradient of Hardsigmoid is float32's nearest to 1 / 6.
    tolerance = 1e-7 if (case.type, variant) == ("Hardsigmoid", "float64") else TOLERANCES[dtype]
    record_property("difference", assert_close(got, want | prefixed("state", module.state_dict()), tolerance))
    assert notes["parameters"].split() == list(parameters)  # an optimizer's state goes by this order


def test_every_module_has_a_case() -> None:
    headers = "".join(path.read_text() for path in (ROOT / "nn/include/reel/nn").glob("*.hpp"))
    bases_and_parts = {"Loss", "BatchNorm", "RNNBase", "NumberedModules", "ModuleList", "GPTTransformer"}
    bases_and_parts |= {"QuantizedLayer", "QuantizedLinear", "QuantizedConv2d"}  # made from float layers
    classes = set(re.findall(r"^class (\w+) : public", headers, re.MULTILINE))
    assert classes - bases_and_parts == {case.type for case in CASES}


@pytest.mark.parametrize("case", [case for case in CASES if case.type not in MODELS], ids=str)
def test_printing(case: Case) -> None:
    module = make(case.type, case.options)
    notes = ask(case.type, case.options | case.arguments, "eval", prefixed("state", module.state_dict()))[1]
    # reel has no such subclass, and its valid padding is a plain 0.
    assert notes["printed"] == re.sub("NonDynamicallyQuantizable|, padding=valid", "", str(module))

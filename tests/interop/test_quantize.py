"""quantize and dequantize give the bits of PyTorch's, with the scales and zero points of its observers.

A tensor goes to run-quantize, which lies beside the program that REEL names.
"""

import itertools
import os
import subprocess
from pathlib import Path

import pytest
import safetensors.torch
import torch
from torch.ao.quantization.observer import MinMaxObserver, PerChannelMinMaxObserver

ROOT = Path(__file__).resolve().parents[2]
TOOL = Path(os.environ.get("REEL", ROOT / "build/bin/reel")).with_name("run-quantize")
NOISE = torch.randn(50, 7, 300, generator=torch.Generator().manual_seed(0))
TENSORS = {
    "noise": NOISE * torch.logspace(-9, 4, 7)[:, None],
    "positive": NOISE.abs() + 1,
    "negative": -NOISE.abs(),
    "halves": (torch.arange(-202, 309) / 4).expand(2, 3, -1).contiguous(),
    "constant": torch.full((2, 3), 1.7),
    "zeros": torch.zeros(2, 3),
}
DTYPES = {"int8": torch.qint8, "uint8": torch.quint8}


@pytest.mark.parametrize("name", TENSORS)
def test_same_bits(name: str, tmp_path: Path) -> None:
    x = TENSORS[name]
    safetensors.torch.save_file({"x": x}, tmp_path / "in.safetensors")
    subprocess.run([TOOL, tmp_path / "in.safetensors", tmp_path / "out.safetensors"], check=True)
    got = safetensors.torch.load_file(tmp_path / "out.safetensors")
    for dtype, unit, scheme in itertools.product(DTYPES, ("tensor", "channel"), ("affine", "symmetric")):
        options = {"dtype": DTYPES[dtype], "qscheme": getattr(torch, f"per_{unit}_{scheme}")}
        observer = MinMaxObserver(**options) if unit == "tensor" else PerChannelMinMaxObserver(1, **options)
        observer(x)
        scale, zero_point = observer.calculate_qparams()
        if unit == "tensor":
            q = torch.quantize_per_tensor(x, float(scale), int(zero_point), DTYPES[dtype])
        else:
            q = torch.quantize_per_channel(x, scale, zero_point, 1, DTYPES[dtype])
        want = {"scale": scale, "zero_point": zero_point, "values": q.int_repr(), "floats": q.dequantize()}
        for part, tensor in want.items():
            key = f"{dtype}.{unit}_{scheme}.{part}"
            assert got[key].flatten().tolist() == tensor.flatten().tolist(), key

"""Times one workload in PyTorch, and prints a line of JSON."""

import argparse
import itertools
import json
import math
from collections.abc import Mapping

import torch
import torch.nn.functional as F

from peers.timing import median_seconds, peak_resident_mb
from peers.torch_models import MODELS
from peers.torch_ops import time_ops
from workloads import BATCHES, GPU_TRAINING, INFERENCE, LEARNING_RATE, MORE_TRAINING, TAPE_OPS, Workload

# On a CPU without 16-bit instructions a step can take seconds, and then one sample says enough.
SLOW_16_BIT_STEP_SECONDS = 0.5
PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
WORKLOADS = GPU_TRAINING | MORE_TRAINING


def layout_of(workload: Workload) -> torch.memory_format:
    is_image = len(workload.sample_shape) == 3
    return torch.channels_last if is_image and workload.channels_last else torch.contiguous_format


def time_training(name: str, compiled: bool, precision: str, device: str, seconds: float) -> dict[str, float]:
    workload = WORKLOADS[name]
    device_type = torch.device(device).type
    layout = layout_of(workload)
    model = MODELS[name]().to(device, memory_format=layout)
    optimizer = torch.optim.AdamW(model.parameters(), lr=LEARNING_RATE, fused=True)
    scaler = torch.amp.GradScaler(device_type) if precision == "fp16" else None
    shape = (workload.batch, *workload.sample_shape)
    if workload.is_text:
        inputs = [torch.randint(workload.classes, shape).to(device) for _ in range(BATCHES)]
    else:
        inputs = [torch.randn(shape).to(device, memory_format=layout) for _ in range(BATCHES)]
    labels = [
        torch.randint(workload.classes, workload.label_shape).flatten().to(device) for _ in range(BATCHES)
    ]
    batches = itertools.cycle(zip(inputs, labels, strict=True))

    def eager_loss(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
        return F.cross_entropy(model(x).flatten(0, -2), y)

    # The compiler leaves nn.LSTM to eager mode, which breaks the graph.
    loss_of = torch.compile(eager_loss, fullgraph=name != "lstm", dynamic=False) if compiled else eager_loss
    if precision != "fp32":
        loss_of = torch.autocast(device_type, dtype=PRECISIONS[precision])(loss_of)
    last_loss = 0.0

    def run(steps: int) -> None:
        nonlocal last_loss
        for x, y in itertools.islice(batches, steps):
            optimizer.zero_grad()
            loss = loss_of(x, y)
            if scaler:
                scaler.scale(loss).backward()
                scaler.step(optimizer)
                scaler.update()
            else:
                loss.backward()
                optimizer.step()
        last_loss = loss.item()

    slow = SLOW_16_BIT_STEP_SECONDS if precision != "fp32" and device_type == "cpu" else math.inf
    return {"ms_per_step": 1e3 * median_seconds(run, seconds, slow), "loss": last_loss}


def time_inference(name: str, seconds: float) -> dict[str, float]:
    workload = WORKLOADS[name]
    model = MODELS[name]().to(memory_format=layout_of(workload)).eval()
    sample = torch.randn(1, *workload.sample_shape).contiguous(memory_format=layout_of(workload))

    def run(calls: int) -> None:
        with torch.inference_mode():
            for _ in range(calls):
                model(sample)

    return {"ms_per_step": 1e3 * median_seconds(run, seconds)}


def time_tape(seconds: float) -> dict[str, float]:
    x = torch.ones(4, requires_grad=True)
    c = torch.full((4,), 1.0001)

    def run(tapes: int) -> None:
        for _ in range(tapes):
            x.grad = None
            y = x
            for _ in range(TAPE_OPS // 2):
                y = y * c
                y = y + c
            y.sum().backward()

    return {"ns_per_op": 1e9 * median_seconds(run, seconds) / TAPE_OPS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=[*MODELS, *INFERENCE, "tape", "ops"])
    parser.add_argument("--compile", action="store_true", help="compile the model and its loss")
    parser.add_argument("--precision", choices=PRECISIONS, default="fp32", help="of autocast")
    parser.add_argument("--device", default="cpu", help="of a training workload")
    parser.add_argument("--seconds", type=float, default=1.0)
    args = parser.parse_args()

    torch.set_flush_denormal(True)  # before the worker threads start, which inherit it
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # as in reel, so that fp32 means the same on both sides
    torch.manual_seed(0)
    result: Mapping[str, object]
    if args.workload == "ops":
        result = time_ops(args.seconds)
    elif args.workload == "tape":
        result = time_tape(args.seconds)
    elif args.workload in INFERENCE:
        result = time_inference(INFERENCE[args.workload], args.seconds)
    else:
        result = time_training(args.workload, args.compile, args.precision, args.device, args.seconds)
    record = {"workload": args.workload, "version": torch.__version__, **result}
    print(json.dumps(record | {"peak_resident_mb": peak_resident_mb()}))


if __name__ == "__main__":
    main()

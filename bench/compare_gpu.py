"""Times reel and PyTorch's eager mode on a GPU, by turns, and prints a row of Markdown as each case ends."""

import argparse
import math
import statistics
import sys
from dataclasses import replace
from pathlib import Path

from contenders import PEER_ENVIRONMENT, REEL, TORCH, Contender, ContenderError
from tables import figure
from workloads import GPU_TRAINING

PRECISIONS = ("bf16", "fp16", "fp32")
USUAL_CASES = [f"{workload}:{precision}" for precision in PRECISIONS for workload in GPU_TRAINING]
TIME_LIMIT_SECONDS = 60  # of one process, beyond its timing


def case(text: str) -> tuple[str, str]:
    workload, _, precision = text.partition(":")
    if workload not in GPU_TRAINING or precision not in PRECISIONS:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not one of {', '.join(GPU_TRAINING)}, a colon, and one of {', '.join(PRECISIONS)}"
        )
    return workload, precision


def step_time(contender: Contender, workload: str, seconds: float) -> float:
    record = replace(contender, time_limit=TIME_LIMIT_SECONDS + 2 * seconds).run(workload, seconds)
    if record["loss"] is None or not math.isfinite(record["loss"]):
        raise ContenderError(f"{contender.name}'s loss on {workload} is not finite")
    return float(record["ms_per_step"])


def step_times(contenders: list[Contender], workload: str, rounds: int, seconds: float) -> list[float]:
    turns = [[step_time(one, workload, seconds) for one in contenders] for _ in range(rounds)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", type=case, help="such as cnn:bf16 (default: all)")
    parser.add_argument("--device", default="cuda", help="default: %(default)s")
    parser.add_argument("--peer-device", help="PyTorch's, if it is another")
    parser.add_argument("--rounds", type=int, choices=range(1, 10), default=2, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=0.5, help="of each timing (default: %(default)s)")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of reel-bench")
    args = parser.parse_args()

    print("| Training step (ms) | reel | PyTorch | reel's speed over PyTorch's |\n|---|---:|---:|---:|")
    failures = 0
    for workload, precision in args.cases or map(case, USUAL_CASES):
        options = ["--precision", precision, "--device"]
        pair = [
            Contender(REEL, [str(args.bin / "reel-bench"), *options, args.device], [workload]),
            Contender(
                "PyTorch", [*TORCH, *options, args.peer_device or args.device], [workload], PEER_ENVIRONMENT
            ),
        ]
        try:
            own, peer = step_times(pair, workload, args.rounds, args.seconds)
            cells = f"{figure(own)} | {figure(peer)} | {peer / own:.2f}"
        except ContenderError as error:
            print(error, file=sys.stderr)
            failures += 1
            cells = " | | failed"
        print(f"| `{workload}`, {precision} | {cells} |", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

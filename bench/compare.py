"""Times reel and its peers by turns, each in a new process, and prints their medians as Markdown."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

import contenders
import report
from contenders import (
    COMPILED_BF16,
    PEERS,
    PYTORCH,
    PYTORCH_BF16,
    PYTORCH_UNTUNED,
    Contender,
    ContenderError,
    OutOfTimeError,
)
from results import Results
from workloads import TRAINING

# A peer that is this many times slower than another cannot be the fastest, whatever the drift.
HOPELESS_RATIO = 2.0
USUAL_MIXED = ["mlp", "cnn", "gpt", "lstm"]
# What PyTorch's bf16 gets on a CPU without instructions for it, beyond the seconds of the timing.
EMULATED_BF16_SECONDS = 20


def race(
    reels: list[Contender], peers: list[Contender], workloads: list[str], rounds: int, seconds: float
) -> Results:
    results = Results()
    rivals = {workload: [peer for peer in peers if workload in peer.workloads] for workload in workloads}
    for number in range(1, rounds + 1):
        for workload in workloads:
            print(f"round {number} of {rounds}: {workload}", file=sys.stderr)
            for reel in reels:
                if workload in reel.workloads:
                    results.add(workload, reel.name, reel.run(workload, seconds))
            rivals[workload] = [peer for peer in rivals[workload] if stays(peer, workload, seconds, results)]
            if workload in TRAINING and number < rounds:
                rivals[workload] = without_hopeless(rivals[workload], workload, number, results)
    return results


def stays(peer: Contender, workload: str, seconds: float, results: Results) -> bool:
    """Gives the peer its turn, and tells whether it is to have another."""
    if peer.name == COMPILED_BF16 and not results.has_native_bf16():
        return False
    is_emulated = peer.name == PYTORCH_BF16 and not results.has_native_bf16()
    if is_emulated:
        peer = replace(peer, time_limit=EMULATED_BF16_SECONDS + seconds)
    try:
        results.add(workload, peer.name, peer.run(workload, seconds))
    except OutOfTimeError as error:
        results.notes.append(str(error))
        return False
    except ContenderError as error:
        print(error, file=sys.stderr)
        if is_emulated:  # oneDNN has no LSTM for it
            results.notes.append(f"`{workload}`: {peer.name} does not run on this CPU.")
        else:
            results.notes.append(f"**{peer.name} failed on `{workload}`**, so the ratio may flatter reel.")
        return False
    return not is_emulated and peer.name != PYTORCH_UNTUNED


def without_hopeless(peers: list[Contender], workload: str, number: int, results: Results) -> list[Contender]:
    times = results.medians(workload, "ms_per_step")
    in_float32 = [peer.name for peer in peers if peer.name in PEERS]
    limit = HOPELESS_RATIO * min((times[name] for name in in_float32), default=0)
    if hopeless := [name for name in in_float32 if times[name] > limit]:
        results.notes.append(
            f"`{workload}`: {' and '.join(hopeless)} left after round {number}, "
            f"over {HOPELESS_RATIO:g} times as slow as the fastest peer."
        )
    return [peer for peer in peers if peer.name not in hopeless]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return int(text)


def duration(text: str) -> float:
    if not 0.001 <= float(text) <= 3600:
        raise argparse.ArgumentTypeError("must be from 0.001 to 3600")
    return float(text)


def names(text: str) -> list[str]:
    return [name for name in text.split(",") if name]


def main() -> None:
    known = contenders.reel(Path(), None)
    known_peers = ", ".join(peer.name for peer in contenders.peers(Path(), None, []))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", help=f"some of {', '.join(known.workloads)} (default: all)")
    parser.add_argument(
        "--peers", type=names, help=f"some of {known_peers}, with commas between (default: all)"
    )
    parser.add_argument(
        "--mixed",
        type=names,
        help=f"the workloads to time in bf16 and fp16 too (default: {','.join(USUAL_MIXED)})",
    )
    parser.add_argument(
        "--plain", action="store_true", help="no runs with a core held, a larger batch or AVX2"
    )
    parser.add_argument("--rounds", type=positive, default=5, help="default: %(default)s")
    parser.add_argument("--seconds", type=duration, default=0.8, help="of each timing (default: %(default)s)")
    parser.add_argument("--threads", type=positive, help="hold everyone to this many cores")
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of reel-bench")
    args = parser.parse_args()

    reel = contenders.reel(args.bin, args.threads)
    mixed = USUAL_MIXED if args.mixed is None else args.mixed
    reels = [reel, *contenders.in_16_bits(reel, mixed)]
    peers = {peer.name: peer for peer in contenders.peers(args.bin, args.threads, mixed)}
    workloads = list(dict.fromkeys(["peak", *(args.workloads or reel.workloads), *(args.mixed or [])]))
    peer_names = list(peers) if args.peers is None else args.peers
    for asked, choices in (mixed, list(TRAINING)), (workloads, reel.workloads), (peer_names, list(peers)):
        if unknown := [name for name in asked if name not in choices]:
            parser.error(f"unknown name '{unknown[0]}'; choose from {', '.join(choices)}")

    cores = len(os.sched_getaffinity(0))
    if (args.threads or 1) > cores:
        parser.error(f"--threads is {args.threads}, and there are {cores} cores")
    if args.threads:  # JAX has no setting for it, but counts the cores that it may use
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.threads])
    try:
        rivals = [peers[name] for name in peer_names]
        if not args.plain and (args.threads or cores) > 1:  # with its only core held, nothing can run
            reels += contenders.under_strain(args.bin, args.threads)
        # Where AVX2 is the best that the CPU has, the usual runs are those on AVX2.
        if not args.plain and PYTORCH in peer_names and reel.run("peak", 0.01)["simd"] == "avx512":
            own, peer = contenders.held_to_avx2(reel, peers[PYTORCH])
            reels.append(own)
            rivals.append(peer)
        results = race(reels, rivals, workloads, args.rounds, args.seconds)
    except ContenderError as error:
        sys.exit(str(error))
    print(report.render(results))


if __name__ == "__main__":
    main()

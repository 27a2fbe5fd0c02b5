"""The programs that are timed, and how each is run."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from workloads import MORE, TRAINING

REEL = "reel"
REEL_BF16 = "reel bf16"
REEL_FP16 = "reel fp16"
PYTORCH_BF16 = "PyTorch bf16"
COMPILED_BF16 = "torch.compile bf16"
PYTORCH_UNTUNED = "PyTorch untuned"  # for its memory, which the tuning of malloc can only raise
REEL_AVX2 = "reel on AVX2"
PYTORCH_AVX2 = "PyTorch on AVX2"
REEL_ONE_THREAD = "one thread"
REEL_CROWDED = "a core held"
REEL_LARGE_BATCH = "ten times the batch"
PYTORCH = "PyTorch"
LIBTORCH = "LibTorch"
PEERS = (PYTORCH, "torch.compile", LIBTORCH, "JAX", "oneDNN")  # in float32, on the whole machine
BATCH_FACTOR = 10
AVX2_WORKLOADS = ["mlp", "cnn", "gpt"]

Record = dict[str, Any]  # the line of JSON that a contender prints

# Without these glibc hands large tensors back to the kernel, and faults them in again, at every step.
MALLOC_TUNING = {
    "MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "MALLOC_TOP_PAD_": str(1 << 28),
}
PEER_ENVIRONMENT = MALLOC_TUNING | {"PYTHONPATH": str(Path(__file__).resolve().parent)}
TORCH = [sys.executable, "-m", "peers.torch_peer"]


class ContenderError(Exception):
    """A contender did not finish its workload."""


class OutOfTimeError(ContenderError):
    """A contender was stopped at its time limit."""


@contextmanager
def core_held() -> Iterator[None]:
    """Another process spins on one of the cores."""
    # It ends by itself if this process is killed.
    spin = f"import os\nwhile os.getppid() == {os.getpid()}: sum(range(100_000))"
    with subprocess.Popen([sys.executable, "-c", spin]) as spinner:
        try:
            os.sched_setaffinity(spinner.pid, [max(os.sched_getaffinity(0))])
            yield
        finally:
            spinner.kill()


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[str]
    workloads: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    time_limit: float | None = None  # in seconds, for one run
    is_crowded: bool = False

    def run(self, workload: str, seconds: float) -> Record:
        """Times the workload in a new process."""
        inherited = {name: value for name, value in os.environ.items() if name not in MALLOC_TUNING}
        command = [*self.command, workload, "--seconds", str(seconds)]
        try:
            with core_held() if self.is_crowded else nullcontext():
                output = subprocess.run(
                    command,
                    env=inherited | self.environment,
                    capture_output=True,
                    text=True,
                    check=True,
                    timeout=self.time_limit,
                ).stdout
        except subprocess.TimeoutExpired as error:
            raise OutOfTimeError(
                f"`{workload}`: {self.name} was stopped after {self.time_limit:g} s, without a result."
            ) from error
        except subprocess.CalledProcessError as error:
            raise ContenderError(f"{self.name} failed on {workload}:\n{error.stderr[-2000:]}") from error
        except OSError as error:
            raise ContenderError(f"{self.name} did not start: {error}") from error
        record: Record = json.loads(output.splitlines()[-1])
        return record


def reel(programs: Path, threads: int | None) -> Contender:
    command = [str(programs / "reel-bench"), *(["--threads", str(threads)] if threads else [])]
    return Contender(REEL, command, ["peak", *TRAINING, *MORE, "tape", "ops", "matmul", "conv"])


def in_16_bits(reel: Contender, workloads: list[str]) -> list[Contender]:
    return [
        replace(reel, name=name, command=[*reel.command, "--precision", precision], workloads=workloads)
        for name, precision in ((REEL_BF16, "bf16"), (REEL_FP16, "fp16"))
    ]


def under_strain(programs: Path, threads: int | None) -> list[Contender]:
    usual = replace(reel(programs, threads), workloads=[*TRAINING])
    return [
        replace(usual, name=REEL_ONE_THREAD, command=reel(programs, 1).command),
        replace(usual, name=REEL_CROWDED, is_crowded=True),
        replace(usual, name=REEL_LARGE_BATCH, command=[*usual.command, "--batch-factor", str(BATCH_FACTOR)]),
    ]


def held_to_avx2(reel: Contender, pytorch: Contender) -> list[Contender]:
    limits = {"ATEN_CPU_CAPABILITY": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
    return [
        Contender(REEL_AVX2, reel.command, AVX2_WORKLOADS, {"REEL_SIMD": "avx2"}),
        Contender(PYTORCH_AVX2, pytorch.command, AVX2_WORKLOADS, pytorch.environment | limits),
    ]


def peers(programs: Path, threads: int | None, mixed: list[str]) -> list[Contender]:
    tuned = dict(PEER_ENVIRONMENT)
    if threads:
        tuned["OMP_NUM_THREADS"] = str(threads)
    untuned = {name: value for name, value in tuned.items() if name not in MALLOC_TUNING}
    return [
        Contender(PYTORCH, TORCH, [*TRAINING, *MORE, "tape", "ops"], tuned),
        Contender(LIBTORCH, [str(programs / "libtorch-bench")], [*TRAINING, "tape"], tuned),
        Contender("torch.compile", [*TORCH, "--compile"], [*TRAINING], tuned),
        Contender(PYTORCH_BF16, [*TORCH, "--precision", "bf16"], mixed, tuned),
        Contender(COMPILED_BF16, [*TORCH, "--compile", "--precision", "bf16"], mixed, tuned),
        Contender(PYTORCH_UNTUNED, TORCH, [*TRAINING, *MORE, "tape"], untuned),
        Contender("JAX", [sys.executable, "-m", "peers.jax_peer"], [*TRAINING], tuned),
        Contender("oneDNN", [str(programs / "onednn-bench")], ["matmul", "conv"], tuned),
    ]

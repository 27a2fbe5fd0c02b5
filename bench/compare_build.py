"""Times compiling and linking one small training program, on reel's static libraries and on LibTorch."""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

REEL_PROGRAM = Path(__file__).resolve().parent.parent / "tests/package/train.cpp"
LIBTORCH_PROGRAM = """
#include <iostream>
#include <torch/torch.h>

int main() {
  const torch::Tensor points = torch::randn({512, 2});
  const torch::Tensor inside = (points.pow(2).sum(1) < 1).to(torch::kInt64);
  torch::nn::Sequential model(torch::nn::Linear(2, 32), torch::nn::Tanh(), torch::nn::Linear(32, 2));
  torch::optim::AdamW optimizer(model->parameters(), 0.03);
  for (int step = 0; step < 300; ++step) {
    optimizer.zero_grad();
    torch::nn::functional::cross_entropy(model->forward(points), inside).backward();
    optimizer.step();
  }
  const auto accuracy = (model->forward(points).argmax(1) == inside).to(torch::kFloat32).mean().item<float>();
  std::cout << accuracy << '\\n';
  return accuracy > 0.95 ? 0 : 1;
}
"""


def reel_flags(build: Path, scratch: Path) -> list[str]:
    subprocess.run(["cmake", "--install", build, "--prefix", scratch], check=True, stdout=subprocess.DEVNULL)
    description = next(scratch.rglob("reel.pc"))
    return subprocess.check_output(["pkg-config", "--cflags", "--libs", description], text=True).split()


def libtorch_flags() -> list[str]:
    spec = find_spec("torch")
    package = [Path(spec.origin).parent] if spec and spec.origin else []
    for root in [*package, Path(sys.prefix)]:  # pip's place, and conda's
        api = root / "include/torch/csrc/api/include"
        if (api / "torch/torch.h").exists() and (root / "lib/libtorch_cpu.so").exists():
            includes = [f"-idirafter{root}/include", f"-idirafter{api}"]
            libraries = [f"{root}/lib/libtorch_cpu.so", f"{root}/lib/libc10.so"]
            return [*includes, *libraries, "-Wl,--allow-shlib-undefined"]
    sys.exit("LibTorch was not found beside this Python; run it through make bench-build")


def seconds_to_build(source: Path, flags: list[str], program: Path) -> float:
    start = time.perf_counter()
    subprocess.run([os.environ.get("CXX", "c++"), "-std=c++20", source, *flags, "-o", program], check=True)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"), help="reel's build folder")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peer_program = scratch / "peer.cpp"
        peer_program.write_text(LIBTORCH_PROGRAM)
        own_flags, peer_flags = reel_flags(arguments.build, scratch), libtorch_flags()
        print("| Level | reel (s) | LibTorch (s) | LibTorch's over reel's | reel's program, stripped (MB) |")
        print("|---|---|---|---|---|")
        for level in "-O0", "-O2":
            own_times, peer_times = [], []
            for _ in range(arguments.rounds):
                own_times.append(seconds_to_build(REEL_PROGRAM, [level, "-s", *own_flags], scratch / "own"))
                peer_times.append(
                    seconds_to_build(peer_program, [level, "-s", *peer_flags], scratch / "peer")
                )
            own, peer = statistics.median(own_times), statistics.median(peer_times)
            size = (scratch / "own").stat().st_size / 1e6
            print(f"| `{level}` | {own:.2f} | {peer:.1f} | {peer / own:.1f} | {size:.1f} |")


if __name__ == "__main__":
    main()

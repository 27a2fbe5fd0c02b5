"""Times the training of a config by one thread, two threads and two MPI ranks, and prints a table."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tables import markdown

CONFIG = Path(__file__).resolve().parent.parent / "configs" / "fashion_cnn.json"
# The launcher, and the threads of each process. The others are compared with the first.
WAYS: dict[str, tuple[list[str], int]] = {
    "one thread": ([], 1),
    "two one-thread ranks": (["mpirun", "-n", "2"], 1),
    "two threads": ([], 2),
}


def seconds_of(reel: Path, config: Path, launcher: list[str], threads: int) -> float:
    """From the run's summary: the steps, the evaluations and the saving, without the loading of the data."""
    with tempfile.TemporaryDirectory() as folder:
        run = Path(folder) / "run"
        command = [*launcher, str(reel), "train", str(config), "--out", str(run), "--log-level", "error"]
        command += ["--set", "device=cpu", "--set", f"threads={threads}"]
        if subprocess.run(command, stdout=subprocess.DEVNULL, check=False).returncode != 0:
            sys.exit(f"{' '.join(command)} failed")
        return float(json.loads((run / "summary.json").read_text())["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of reel's programs")
    parser.add_argument("--config", type=Path, default=CONFIG, help="default: the Fashion-MNIST CNN")
    parser.add_argument(
        "--rounds", type=int, choices=range(1, 100), default=9, metavar="N", help="default: 9"
    )
    args = parser.parse_args()

    rounds = [
        [seconds_of(args.bin / "reel", args.config, *way) for way in WAYS.values()]
        for _ in range(args.rounds)
    ]
    times = list(zip(*rounds, strict=True))
    medians = [statistics.median(each) for each in times]
    ratios = [[alone / own for alone, own in zip(times[0], each, strict=True)] for each in times]
    columns = {
        "Trained by": list(WAYS),
        "Median, s": [f"{median:.1f}" for median in medians],
        "Speed over one thread's": [f"{medians[0] / median:.2f}" for median in medians],
        "In single rounds": [f"{min(each):.2f} to {max(each):.2f}" for each in ratios],
    }
    print(markdown(columns))


if __name__ == "__main__":
    main()

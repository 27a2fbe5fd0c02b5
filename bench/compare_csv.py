"""Times the loading of a large CSV file by reel and by pandas, and prints a table in Markdown."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tables import markdown

COLUMNS = 20
ROUNDS = 5
MEGABYTE = 1e6

# Each runs in a process of its own. This one stays small, since a child's peak memory starts at its parent's.
WRITE = """
import sys, numpy, pandas
path, rows, columns, form = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
random = numpy.random.default_rng(0)
table = pandas.DataFrame(random.normal(size=(rows, columns)), columns=[f"c{i}" for i in range(columns)])
if form == "with text":
    for name in table.columns[:5]:
        table[name] = random.choice([f"kind {i}" for i in range(12)], rows)
table.to_csv(path, index=False, float_format=None if form == "17 digits" else "%.6f")
"""
READ = """
import sys, time, pandas
start = time.perf_counter()
pandas.read_csv(sys.argv[1])
print(time.perf_counter() - start)
"""


def time_reel(reel: Path, config: Path) -> tuple[float, float]:
    """The seconds and peak bytes of the whole process, which also splits and standardises the rows."""
    start = time.perf_counter()
    command = [str(reel), "train", str(config), "--dry-run"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, 1024.0 * usage.ru_maxrss


def measure(reel: Path, folder: Path, rows: int, form: str) -> dict[str, str]:
    table, config = folder / "table.csv", folder / "config.json"
    subprocess.run([sys.executable, "-c", WRITE, str(table), str(rows), str(COLUMNS), form], check=True)
    config.write_text(json.dumps({"data": {"type": "csv", "path": table.name, "target": f"c{COLUMNS - 1}"}}))
    own, peer = [], []
    for _ in range(ROUNDS):
        own.append(time_reel(reel, config))
        peer.append(float(subprocess.check_output([sys.executable, "-c", READ, str(table)])))
    seconds = statistics.median(taken for taken, _ in own)
    beyond_file = max(peak for _, peak in own) - table.stat().st_size
    return {
        "Table": f"{rows:,} rows, {form}",
        "File, MB": f"{table.stat().st_size / MEGABYTE:.0f}",
        "reel, s": f"{seconds:.3f}",
        "pandas, s": f"{statistics.median(peer):.3f}",
        "reel's speed over pandas'": f"{statistics.median(peer) / seconds:.2f}",
        "reel's peak beyond the file, MB": f"{beyond_file / MEGABYTE:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the folder of reel's programs")
    reel = parser.parse_args().bin / "reel"
    cases = [
        (100_000, "6 decimals"),
        *((1_000_000, form) for form in ("6 decimals", "17 digits", "with text")),
    ]
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(reel, Path(folder), rows, form) for rows, form in cases]
    print(markdown({heading: [result[heading] for result in results] for heading in results[0]}))


if __name__ == "__main__":
    main()

"""Runs clang-tidy on the given files, skipping those that have passed before with the same content."""

import argparse
import functools
import hashlib
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from compile_database import BUILD, ROOT, Unit, has_cuda, load_units

TIDY = ["clang-tidy-19", "--quiet", "-p", str(BUILD)]
SOURCE_SUFFIXES = {".cpp", ".cu"}
HEADER_SUFFIXES = {".hpp", ".h", ".inc", ".cuh"}
LIBTORCH_PEER = ROOT / "bench/src/libtorch.cpp"
RECENT_COMMITS = 10
FINDING_START = re.compile(r"^(?=\S.*:\d+:\d+: (?:error|warning): )", re.MULTILINE)


@functools.cache
def tool_version() -> str:
    # Only the version's line: another names the host's CPU.
    lines = subprocess.check_output([*TIDY, "--version"], text=True).splitlines()
    return next(line for line in lines if "version" in line)


@functools.cache
def content_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def cache_key(unit: Unit) -> str:
    """Hashes all that decides the unit's findings, apart from where the checkout lies."""
    folders = {folder for path in unit.inputs if path.is_relative_to(ROOT) for folder in path.parents}
    configs = {folder / ".clang-tidy" for folder in folders if folder.is_relative_to(ROOT)}
    files = unit.inputs | {config for config in configs if config.exists()}
    parts = [tool_version(), *TIDY, unit.command, *(f"{path} {content_hash(path)}" for path in files)]
    return hashlib.sha256("\n".join(sorted(p.replace(str(ROOT), "") for p in parts)).encode()).hexdigest()


def choose_units(files: set[Path], jobs: int) -> tuple[list[Unit], list[Path]]:
    """Returns units that cover `files` between them, and the files that no unit reads."""
    sources = {path for path in files if path.suffix in SOURCE_SUFFIXES}
    headers = {path for path in files if path.suffix in HEADER_SUFFIXES}
    units = load_units(None if headers else sources, jobs)
    chosen = [unit for unit in units if unit.source in sources]
    unread = sorted(sources - {unit.source for unit in chosen})
    # A header is checked as part of a source that includes it: the lightest, if none was asked for.
    for header in sorted(headers):
        if any(header in unit.inputs for unit in chosen):
            continue
        if readers := [unit for unit in units if header in unit.inputs]:
            chosen.append(min(readers, key=lambda unit: len(unit.inputs)))
        else:
            unread.append(header)
    return chosen, unread


def needs_cuda(path: Path) -> bool:
    return path.suffix in {".cu", ".cuh"} or not {"cuda", "emulator"}.isdisjoint(path.relative_to(ROOT).parts)


def recently_changed() -> set[Path]:
    command = ["git", "log", f"--max-count={RECENT_COMMITS}", "--name-only", "--format="]
    names = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout.splitlines()
    return {ROOT / name for name in names}


def check(unit: Unit, marker: Path) -> str:
    """Returns the unit's findings, and leaves `marker` if it has none."""
    result = subprocess.run([*TIDY, str(unit.source)], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        return result.stdout or f"{unit.source}: clang-tidy failed\n{result.stderr}"
    # An edit while clang-tidy ran would make the marker vouch for content that it never saw.
    own_inputs = [path for path in unit.inputs if path.is_relative_to(ROOT)]
    if own_inputs and all(content_hash(path) == content_hash.__wrapped__(path) for path in own_inputs):
        marker.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, required=True, help="the folder that remembers passes")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1)
    parser.add_argument("--seconds", type=int, help="after so long, check only the sources of recent commits")
    args = parser.parse_args()
    start = time.monotonic()
    args.cache.mkdir(parents=True, exist_ok=True)

    units, unread = choose_units({path.resolve() for path in args.files}, args.jobs)
    if any(map(needs_cuda, unread)) and not has_cuda():
        print("clang-tidy: the CUDA sources are not checked, as CUDA's headers or the emulator's are missing")
        unread = [path for path in unread if not needs_cuda(path)]
    if LIBTORCH_PEER in unread:
        print(f"clang-tidy: {LIBTORCH_PEER.name} is not checked, as `make bench` has not installed LibTorch")
        unread.remove(LIBTORCH_PEER)
    for path in unread:
        print(f"{path}: error: no target compiles or includes this file")

    markers = {unit: args.cache / cache_key(unit) for unit in units}
    # The heaviest go first, so that no core waits long for the last one.
    pending = sorted((unit for unit in units if not markers[unit].exists()), key=lambda u: -len(u.inputs))
    print(f"clang-tidy: {len(pending)} sources to check, {len(units) - len(pending)} cached", flush=True)

    recent = recently_changed()
    pending.sort(key=lambda unit: unit.source not in recent)
    postponed: list[Unit] = []

    def check_in_time(unit: Unit) -> str:
        if args.seconds is None or unit.source in recent or time.monotonic() - start < args.seconds:
            return check(unit, markers[unit])
        postponed.append(unit)
        return ""

    shown: set[str] = set()  # a header's findings come once from each source that includes it
    with ThreadPoolExecutor(args.jobs) as pool:
        for findings in pool.map(check_in_time, pending):
            for finding in FINDING_START.split(findings):
                headline = finding.partition("\n")[0]
                if finding and headline not in shown:
                    shown.add(headline)
                    print(finding, end="", flush=True)
    if postponed:
        print(f"clang-tidy: out of time, so {len(postponed)} older sources are NOT checked; run make lint")
    return 1 if shown or unread else 0


if __name__ == "__main__":
    sys.exit(main())

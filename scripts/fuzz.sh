#!/usr/bin/env bash
# Usage: fuzz.sh BUILD_FOLDER SECONDS TARGET...
# Builds each target's fuzzer against the libraries in BUILD_FOLDER, and runs them one after another.
# Corpora, logs and failing inputs stay in BUILD_FOLDER-fuzz, so a later run goes on from this one.
set -euo pipefail
source "$(dirname "$0")/common.sh"

build=$(realpath "$1") seconds=$2 targets=("${@:3}")
folder=$build-fuzz
sources=$root/tests/fuzz

for target in "${targets[@]}"; do
  if [[ ! -f $sources/${target}_fuzzer.cpp ]]; then
    echo "reel: there is no fuzzer '$target'; choose from npy, npz, safetensors, csv and program" >&2
    exit 2
  fi
done

cmake -S "$sources" -B "$folder" --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
  -DREEL_LIBRARY_DIR="$build/lib"
cmake --build "$folder" --parallel "${JOBS:-1}" --target "${targets[@]/%/_fuzzer}"

for target in "${targets[@]}"; do
  corpus=$folder/corpus/$target log=$folder/$target.log
  mkdir -p "$corpus"
  if [[ -d $sources/seeds/$target ]]; then
    cp "$sources/seeds/$target"/* "$corpus"
  else
    python3 "$sources/make_seeds.py" "$target" "$corpus"
  fi
  echo "fuzz: $target for $seconds s"
  # Inputs are at most 4 KB, so one large allocation means that a header was believed.
  if ! UBSAN_OPTIONS=print_stacktrace=1 "$folder/${target}_fuzzer" "$corpus" -max_total_time="$seconds" \
    -max_len=4096 -timeout=20 -malloc_limit_mb=64 -artifact_prefix="$folder/$target-" >"$log" 2>&1; then
    grep -v '^#[0-9]' "$log" | tail -n 80 >&2
    echo "fuzz: $target failed; the whole log is $log" >&2
    exit 1
  fi
  grep -w DONE "$log"
done

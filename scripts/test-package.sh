#!/usr/bin/env bash
# Usage: test-package.sh BUILD
# Uses reel as its users do, outside the checkout: from the .deb's files, through CMake and pkg-config; then as
# shared libraries, fetched from the checkout's latest commit and installed.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
build=$(cd "$1" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$root/tests/package" host

step() { echo "== $*"; }
refuse() { echo "test-package: $*" >&2 && exit 1; }
build_host() {
  cmake -S host -B "$1" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release "${@:2}" >/dev/null
  cmake --build "$1" --parallel "${JOBS:-2}" >"$1.log" || { cat "$1.log" && exit 1; }
}
train_through_pkg_config() {
  local file flags
  file=$(find "$1" -name reel.pc)
  read -ra flags < <(PKG_CONFIG_PATH=$(dirname "$file") pkg-config --cflags --libs reel)
  "${CXX:-c++}" -std=c++20 host/train.cpp "${flags[@]}" -o by-pkg-config
  LD_LIBRARY_PATH=$(dirname "$file")/.. ./by-pkg-config
}

step "the .deb"
deb=("$build"/reel_*.deb)
dpkg-deb --field "${deb[-1]}" Depends | grep -q libtbb12 || refuse "the .deb lacks the command's dependencies"
dpkg-deb --extract "${deb[-1]}" deb
deb/usr/bin/reel --version
deb/usr/bin/reel train deb/usr/share/reel/configs/fashion_cnn.json --log-level warn \
  --set train.steps=120 --set schedule.warmup_steps=10 >/dev/null
accuracy=$(deb/usr/bin/reel test runs/* | grep -o '"accuracy": *[0-9.]*' | head -1)
awk -v found="${accuracy##*:}" 'BEGIN { exit !(found > 0.8) }' || refuse "the installed CNN has $accuracy"

step "cmake --install, and find_package"
cmake --install "$build" --prefix installed >/dev/null
mv installed moved
build_host found "-DCMAKE_PREFIX_PATH=$scratch/moved"
found/train
found/through_plugin
found/beside_others moved/share/reel/configs/spirals.json
strip found/train
size=$(stat -c %s found/train)
echo "a training program, stripped: $size bytes"
((size < 10000000)) || refuse "that is not under 10 MB"
! ldd found/train | grep -E 'cuda|mpi|png|jpeg' || refuse "it needs those libraries to start"

step "pkg-config"
train_through_pkg_config "$scratch/moved"

step "FetchContent, as shared libraries"
build_host fetched "-DREEL_URL=file://$root" "-DREEL_TAG=$(git -C "$root" rev-parse HEAD)" \
  -DBUILD_SHARED_LIBS=ON -DREEL_INSTALL=ON -DREEL_CUDA=OFF
ldd fetched/train | grep libreel_core >/dev/null || refuse "the libraries are not shared"
fetched/train
cmake --install fetched --prefix shared >/dev/null
rm -r fetched
train_through_pkg_config "$scratch/shared"

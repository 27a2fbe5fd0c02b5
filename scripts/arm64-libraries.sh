#!/usr/bin/env bash
# Unpacks Debian's arm64 builds of the libraries in packages.txt into the cache, and prints that folder.
# The system gets no second architecture.
set -euo pipefail
source "$(dirname "$0")/common.sh"

mapfile -t packages < <(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' "$root/scripts/packages.txt")
folder=$cache/arm64-$(echo "${packages[*]}" | cksum | cut -d' ' -f1)

if [[ ! -d $folder ]]; then
  work=$folder.partial
  mkdir -p "$work"/{lists,archives}/partial "$work/root"
  touch "$work/status"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$work/lists"
    -o "Dir::State::Status=$work/status" -o "Dir::Cache=$work" -o "Dir::Cache::Archives=$work/archives"
    -o Debug::NoLocking=1 -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true # one broken source fails it, though the others may have all that is needed
  "${apt[@]}" install --yes --download-only --no-install-recommends "${packages[@]}" >&2
  for package in "$work"/archives/*.deb; do dpkg-deb --extract "$package" "$work/root"; done
  # Absolute links would lead to this machine's own files.
  find "$work/root" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
    ln -sfnr "$work/root$(readlink "$link")" "$link"
  done
  mv "$work/root" "$folder"
  rm -r "$work"
fi
echo "$folder"

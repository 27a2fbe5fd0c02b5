#!/usr/bin/env bash
# Usage: course-pictures.sh [REEL]
# Draws docs/course/pictures/N-name.svg for each apps/lessons/N_name.reel, with Graphviz and the given reel
# command (build/bin/reel by default).
set -euo pipefail
source "$(dirname "$0")/common.sh"

reel=${1:-$root/build/bin/reel}
command -v "$reel" >/dev/null || { echo "reel: there is no program '$reel'; build it with make" >&2; exit 2; }
command -v dot >/dev/null || { echo "reel: drawing needs dot, from the package graphviz" >&2; exit 2; }

graph=$(mktemp)
trap 'rm -f "$graph"' EXIT
for program in "$root"/apps/lessons/*.reel; do
  name=$(basename "$program" .reel)
  "$reel" explain "$program" --dot "$graph" >/dev/null
  dot -Tsvg -o "$root/docs/course/pictures/${name//_/-}.svg" "$graph"
done

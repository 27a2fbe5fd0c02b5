#!/usr/bin/env bash
# Usage: test-page.sh REEL
# Drives the page of each program in tests/page in headless Chromium. Anything on its console is a failure.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for program in tests/page/*.reel; do
  page=$scratch/page.html
  "$1" explain "$program" --html "$page" >/dev/null
  { echo '<script>' && cat tests/page/drive.js && echo '</script>'; } >>"$page"
  # Chromium's sandbox does not start as root or in most containers.
  timeout 300 chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
    --disable-component-update --user-data-dir="$scratch/profile" --window-size=1366,768 --enable-logging=stderr \
    --dump-dom "file://$page" >"$scratch/dom" 2>"$scratch/log" || { cat "$scratch/log" && exit 1; }
  if grep ':CONSOLE' "$scratch/log" || ! grep -q '<title>All checks passed</title>' "$scratch/dom"; then
    echo "$program: FAILED"
    exit 1
  fi
  echo "$program: passed"
done

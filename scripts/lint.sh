#!/usr/bin/env bash
# Usage: lint.sh [FILE_OR_FOLDER...]
# Checks C++, Python and shell; with no arguments, the whole project. JOBS bounds clang-tidy's processes,
# and TIDY_SECONDS its time on sources that no recent commit has changed.
set -euo pipefail
source "$(dirname "$0")/common.sh"

failed=()

# Goes on after a failure, so that one run shows everything there is to mend.
check() {
  local name=$1 start=$SECONDS
  "${@:2}" || failed+=("$name")
  echo "lint: $name took $((SECONDS - start)) s"
}

select_files "$@"

if ((${#cpp_files[@]})); then
  check clang-format clang-format-19 --dry-run --Werror "${cpp_files[@]}"
  check clang-tidy python3 scripts/tidy.py --cache "$cache/tidy" ${JOBS:+--jobs "$JOBS"} \
    ${TIDY_SECONDS:+"--seconds=$TIDY_SECONDS"} "${cpp_files[@]}"
fi

if ((${#python_files[@]})); then
  check "ruff check" python_tool ruff check --quiet "${python_files[@]}"
  check "ruff format" python_tool ruff format --quiet --diff "${python_files[@]}"
  typed_files=()
  for file in "${python_files[@]}"; do
    [[ $file == tests/* ]] || typed_files+=("$file")
  done
  if ((${#typed_files[@]})); then
    check mypy python_tool mypy --strict --no-error-summary "${typed_files[@]}"
  fi
fi

if ((${#shell_files[@]})); then
  check shellcheck shellcheck --external-sources --source-path=scripts "${shell_files[@]}"
fi

if ((${#failed[@]})); then
  printf 'lint: %s failed\n' "${failed[@]}" >&2
  exit 1
fi

#!/usr/bin/env bash
# Usage: peers-python.sh ARGUMENT...
# Runs Python with PyTorch and JAX, making that environment on first use. With `-m pytest`, it also has what
# the checks need.
set -euo pipefail
source "$(dirname "$0")/common.sh"

peers=$cache/peers
python=$peers/bin/python

# Looks for the modules without importing them, which would take seconds.
has_modules() {
  [[ -x $python ]] && "$python" -c '
import importlib.util, sys
sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))' "$@"
}

make_environment() {
  local conda
  rm -rf "$peers"
  for conda in micromamba mamba conda; do
    if command -v "$conda" >/dev/null; then
      echo "reel: installing PyTorch from conda-forge, and JAX with pip, in $peers"
      "$conda" create --yes --quiet --prefix "$peers" --override-channels --channel conda-forge \
        pip 'pytorch-cpu>=2.14' safetensors numpy pytest
      # conda-forge's JAX would hold PyTorch back to an older release.
      "$python" -m pip install --quiet jax
      return
    fi
  done
  "$root/scripts/install-packages.sh" python
  echo "reel: installing PyTorch and JAX with pip in $peers (several GB; with micromamba it takes less)"
  python3 -m venv "$peers"
  "$python" -m pip install --quiet torch jax safetensors numpy pytest
}

has_modules torch jax jaxlib safetensors numpy || make_environment >&2

# add_packages MODULE:PACKAGE...
add_packages() {
  has_modules "${@%:*}" && return
  echo "reel: installing ${*#*:} in $peers" >&2
  "$python" -m pip install --quiet "${@#*:}" >&2
}

if [[ ${1-} == -m && ${2-} == pytest ]]; then
  add_packages pytest huggingface_hub transformers tensorboard jsonschema sklearn:scikit-learn PIL:pillow onnx \
    onnxruntime
elif [[ ${1-} == *compare_csv.py ]]; then
  add_packages pandas
fi

# The default is under /tmp, where torch.compile's minutes of work would not last.
export TORCHINDUCTOR_CACHE_DIR=${TORCHINDUCTOR_CACHE_DIR:-$cache/torchinductor}
exec "$python" "$@"

#!/usr/bin/env bash
# Installs the benchmark's tools and peers, and runs it. `./dev bench` builds dimly first.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tools/dev/packages.sh"

need libbenchmark-dev hyperfine heaptrack time python3-venv
export PYTHONPATH=$root/tools PYTHONDONTWRITEBYTECODE=1

# python_with NAME: the Python of an environment that has the packages of NAME-requirements.txt.
python_with() {
  local wanted=$root/tools/bench/$1-requirements.txt
  local venv=${XDG_CACHE_HOME:-$HOME/.cache}/dimly/bench-$1
  if ! cmp -s "$wanted" "$venv/requirements.txt"; then
    echo "Installing the $1 peers in $venv" >&2
    python3 -m venv "$venv" >&2 &&
      "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$wanted" >&2 &&
      cp "$wanted" "$venv/requirements.txt" || return
  fi
  echo "$venv/bin/python"
}

peers=$(python3 -m bench.options "$@")
if [[ $peers == usage:* ]]; then
  echo "$peers"
  exit
fi
if [[ $peers == *tf* ]]; then
  DIMLY_TF_PYTHON=${DIMLY_TF_PYTHON:-$(python_with tf)}
  export DIMLY_TF_PYTHON
fi
python=${DIMLY_ONNX_PYTHON:-$(python_with onnx)}
exec "$python" -m bench "$@"

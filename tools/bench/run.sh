#!/usr/bin/env bash
# Installs the benchmark's tools and peers, and runs it. `./dev bench` builds dimly first.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tools/dev/packages.sh"

need libbenchmark-dev hyperfine heaptrack time python3-venv
export PYTHONPATH=$root/tools PYTHONDONTWRITEBYTECODE=1

peers=$(python3 -m bench.options "$@")
if [[ $peers == usage:* ]]; then
  echo "$peers"
  exit
fi
if [[ $peers == *tf* ]]; then
  DIMLY_TF_PYTHON=${DIMLY_TF_PYTHON:-$(python_with tf)}
  export DIMLY_TF_PYTHON
fi
if [[ $peers == *torch* ]]; then
  DIMLY_TORCH_PYTHON=${DIMLY_TORCH_PYTHON:-$(python_with torch)}
  export DIMLY_TORCH_PYTHON
fi
python=${DIMLY_ONNX_PYTHON:-$(python_with onnx)}
exec "$python" -m bench "$@"

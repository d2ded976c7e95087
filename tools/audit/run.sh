#!/usr/bin/env bash
# Builds the recording copy of dimly, installs Z3, and runs the audit.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tools/dev/packages.sh"

need python3-venv
use_python_tools
program=tools/audit/dimly-audited
ninja -C "$root/build" "$program" >&2
PYTHONPATH=$root/tools PYTHONDONTWRITEBYTECODE=1 exec python3 -m audit "$root/build/$program" "$@"

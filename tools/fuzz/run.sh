#!/usr/bin/env bash
# usage: ./dev fuzz [TARGET] [SECONDS] [LIBFUZZER OPTIONS...]
# Runs one fuzzer, or each in turn, and stops at the first finding.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cd "$root"
source tools/dev/packages.sh

targets=(notation rules conformance onnx tensorflow pt2 ops)
if [[ " ${targets[*]} " == *" ${1:-} "* ]]; then
  targets=("$1")
  shift
fi
seconds=${1:-600}
[[ $# -eq 0 ]] || shift
if [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
  echo "'$seconds' is neither a number of seconds nor a target: ${targets[*]}" >&2
  exit 2
fi

build=build/fuzz
need "${BUILD_PACKAGES[@]}" "${CLANG_PACKAGES[@]}"
[[ -f $build/build.ninja ]] || CXX="$(command -v ccache || true) clang++" meson setup $build \
  -Dtests=disabled -Doptimization=1 -Db_sanitize=address,undefined -Db_lundef=false \
  -Dcpp_args='-fpch-instantiate-templates -gline-tables-only -fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
ninja -C $build tools/fuzz/fuzzer
grep -v '^#' tools/fuzz/words.txt | tr ' ' '\n' | sed 's/.*/"&"/' >$build/words.dict

for target in "${targets[@]}"; do
  corpus=$build/corpus/$target
  [[ -d $corpus ]] || python3 tools/fuzz/seeds.py "$target" "$corpus"
  mkdir -p "$build/findings/$target"
  # Shipped rules are parsed on first use, which looks like a leak each time. Real ones show at exit.
  # With this many features, the entropic schedule would take most of the time.
  options=(-detect_leaks=0 -entropic=0 -print_funcs=0 -max_total_time="$seconds" -timeout=25 -print_final_stats=1
    -artifact_prefix="$build/findings/$target/")
  if [[ $target == onnx ]]; then
    options+=(-max_len=4096 -len_control=0)
  elif [[ $target == tensorflow || $target == pt2 ]]; then
    options+=(-max_len=32768 -len_control=0)
  else
    options+=(-max_len=2048 -dict="$build/words.dict")
  fi
  DIMLY_FUZZ_TARGET=$target UBSAN_OPTIONS=print_stacktrace=1 \
    $build/tools/fuzz/fuzzer "${options[@]}" "$@" "$corpus"
done

#!/usr/bin/env bash
# Runs the corpora of outside truth in ../shared, where that folder exists.
#
# usage: corpora.sh DIMLY [corpora] [corpora_resized]
set -euo pipefail
dimly=$1
shift
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
shared=../shared
cases=$shared/conformance

if [[ ! -d $cases ]]; then
  echo "There is no $cases."
  # meson counts this as skipped.
  exit 77
fi

score() { python3 $shared/tools/score_models.py --run "'$dimly' model {} --json" "$@" | tail -n 1; }

# Each case and model as it is.
corpora() {
  "$dimly" test $cases/tf/upstream
  "$dimly" test $cases/tf/recorded --known-failures tests/tf-differences.txt
  "$dimly" test $cases/onnx $cases/reported
  "$dimly" test $cases/aten

  score --min-resolved 100 $shared/models $cases/reported
  # dimly takes eight of these tensors to depend on data.
  score --min-resolved 99.8 $shared/producers
  score --min-resolved 100 $cases/hard
  score --min-resolved 100 $shared/programs
  # Two of these 99 tensors vary in rank.
  score --min-resolved 97.9 $cases/onnx/graphs
  score --min-resolved 100 $shared/graphs
}

# The same at many other sizes, which takes minutes.
corpora_resized() {
  "$dimly" test --blur $cases/onnx $cases/reported --known-failures tests/tf-blur-differences.txt
  "$dimly" test --blur --rounds 2 $cases/aten
  python3 tools/dev/large_sizes.py "$dimly" $shared/models $shared/producers
  python3 $shared/tools/score_sizes.py --dimly "$dimly" $shared/models $shared/producers | tail -n 1
  python3 -B tools/dev/simulate_peak.py "$dimly" $shared/models $shared/producers
}

[[ $# -gt 0 ]] || set -- corpora corpora_resized
for part in "$@"; do "$part"; done

#!/usr/bin/env bash
# Runs the corpora of outside truth in ../shared, where that folder exists.
set -euo pipefail
dimly=$1
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
shared=../shared
cases=$shared/conformance

if [[ ! -d $cases ]]; then
  echo "There is no $cases, so only the project's own cases ran."
  exit
fi

"$dimly" test $cases/tf/upstream
"$dimly" test $cases/tf/recorded --known-failures tests/tf-differences.txt
"$dimly" test $cases/onnx $cases/reported
"$dimly" test --blur $cases/onnx $cases/reported --known-failures tests/tf-blur-differences.txt
"$dimly" test $cases/aten
"$dimly" test --blur --rounds 2 $cases/aten

score() { python3 $shared/tools/score_models.py --run "'$dimly' model {} --json" "$@" | tail -n 1; }
score --min-resolved 100 $shared/models $cases/reported
# dimly takes eight of these tensors to depend on data.
score --min-resolved 99.8 $shared/producers
score --min-resolved 100 $cases/hard
score --min-resolved 100 $shared/programs
# Two of these 99 tensors vary in rank.
score --min-resolved 97.9 $cases/onnx/graphs
score --min-resolved 100 $shared/graphs

python3 tools/dev/large_sizes.py "$dimly" $shared/models $shared/producers
python3 $shared/tools/score_sizes.py --dimly "$dimly" $shared/models $shared/producers | tail -n 1
python3 -B tools/dev/simulate_peak.py "$dimly" $shared/models $shared/producers

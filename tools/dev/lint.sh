#!/usr/bin/env bash
# Every linter, on every tracked file. `./dev lint` installs them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

python3 tools/dev/layers.py
python3 tools/dev/portability.py
git ls-files -z '*.cpp' '*.hpp' '*.c' '*.h' '*.js' | xargs -0 clang-format --dry-run --Werror
ruff check --quiet .
ruff format --quiet --check .
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --no-error-summary
# Only Debian's own node looks there by itself.
NODE_PATH=/usr/share/nodejs eslint --format unix --max-warnings 0 tools/cli/page
build/dimly fmt --check stdlib ops examples tests

# Release 22 skips system headers, which makes it five times as quick as Debian's default.
tidy=$(command -v clang-tidy-22 || command -v clang-tidy)
flags=(-std=c++20 -Wall -Wextra -I. -Ibuild -Iinterpreter/include -DDIMLY_VERSION='"0"' -DDIMLY_SOURCE='"."'
  -isystem "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')"
  -isystem "$(python3 -m nanobind --include_dir)")
each() { xargs -d '\n' -P "$(nproc)" -I{} "$@"; }
files_of() { sed -n 's/^#include "\(.*\)"$/\1/p' "$@"; }
mapfile -t units < <(sed -n 's#.*_COMPILER \(unit_[a-z0-9_]*\.cpp\).*#build/\1#p' build/build.ninja | sort -u)
mkdir -p build/lint

# Most of clang-tidy's time goes to headers, so it reads each unit of the build as one text. An
# #include would hide the files from the checks that only look at the main one.
tidy_unit() {
  local unit=$1 whole=build/lint/${1##*/} files
  shift
  mapfile -t files < <(files_of "$unit")
  cat "${files[@]}" >"$whole"
  local folders=("${files[@]%/*}")
  "$tidy" --quiet "$whole" -- "$@" "${folders[@]/#/-I}" &>"$whole.log" && return
  # Only the files themselves give the true places.
  "$tidy" --quiet "${files[@]}" -- "$@" && cat "$whole.log"
  return 1
}
export tidy
export -f files_of tidy_unit
printf '%s\n' "${units[@]}" | each bash -c 'tidy_unit "$@"' - {} "${flags[@]}"

# Each of those files must also compile without its neighbours.
clang++ "${flags[@]}" -fpch-instantiate-templates interpreter/pch/standard.hpp -o build/lint/standard.pch
files_of "${units[@]}" |
  each clang++ "${flags[@]}" -Werror -fsyntax-only -include-pch build/lint/standard.pch {}

# What includes a framework's headers compiles only where that optional package is installed.
git grep -L -E '#include ["<](tensorflow/|onnxruntime_|.*question\.hpp)' -- '*.cpp' |
  grep -vxFf <(files_of "${units[@]}") | each "$tidy" --quiet {} -- "${flags[@]}"
git ls-files -z '*.c' | xargs -0 -I{} "$tidy" --quiet {} -- -std=c99 -Iinterpreter/include
echo "The linters found nothing."

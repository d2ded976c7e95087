#!/usr/bin/env bash
# Every linter, on every tracked file. `./dev lint` installs them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

git ls-files -z '*.cpp' '*.hpp' '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
ruff check --quiet .
ruff format --quiet --check .
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --no-error-summary
build/dimly fmt --check stdlib ops examples tests

# Release 22 skips system headers, which makes it five times as quick as Debian's default.
tidy=$(command -v clang-tidy-22 || command -v clang-tidy)
flags=(-std=c++20 -Wall -Wextra -I. -Iinterpreter/include -DDIMLY_VERSION='"0"' -DDIMLY_SOURCE='"."'
  -isystem "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')")
# What includes TensorFlow's headers compiles only where that optional package is installed.
git grep -z -L -E '#include "(tensorflow/|.*question\.hpp)' -- '*.cpp' |
  xargs -0 -P "$(nproc)" -I{} "$tidy" --quiet {} -- "${flags[@]}"
git ls-files -z '*.c' | xargs -0 -I{} "$tidy" --quiet {} -- -std=c99 -Iinterpreter/include
echo "The linters found nothing."

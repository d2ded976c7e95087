#!/usr/bin/env bash
# Every linter, on every tracked file. `./dev lint` installs them first.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

git ls-files -z '*.cpp' '*.hpp' '*.c' '*.h' | xargs -0 clang-format --dry-run --Werror
ruff check --quiet .
ruff format --quiet --check .
git ls-files -z '*.py' ':!tests' | xargs -0 mypy --no-error-summary
build/dimly fmt --check stdlib ops examples

flags=(-std=c++20 -I. -Iinterpreter/include -DDIMLY_VERSION='"0"'
  -isystem "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))')")
git ls-files -z '*.cpp' |
  xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${flags[@]}" 2> >(grep -v 'warnings\? generated' >&2)
echo "The linters found nothing."

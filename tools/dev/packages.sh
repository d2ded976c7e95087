# shellcheck shell=bash
# What each job needs, under Debian's names, and how to get it. Scripts source this with $root set.

# Without dpkg-dev, meson installs into lib64, where Debian looks for nothing.
BUILD_PACKAGES=(g++ meson ninja-build pkg-config python3 dpkg-dev
  tao-pegtl-dev libfmt-dev libcli11-dev libprotozero-dev nlohmann-json3-dev libminizip-dev
  zlib1g-dev libsimdjson-dev)
BROWSER_PACKAGES=(chromium chromium-driver fonts-dejavu-core)
TEST_PACKAGES=(doctest-dev libgtest-dev librapidcheck-dev cmake git ccache neovim python3-dev
  python3-venv)
CLANG_PACKAGES=(clang libclang-rt-dev)
LINT_PACKAGES=(clang-format clang-tidy-22 libbenchmark-dev eslint)

# need PACKAGE...: installs through apt those that are missing. Without apt it does nothing: the
# build takes a library that it does not find from its wrap, and names anything else.
need() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null || return 0
  local installed package missing=() as_root=()
  installed=$(dpkg-query -W -f '${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "$package installed" <<<"$installed" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  if [[ $EUID -ne 0 ]]; then
    command -v sudo >/dev/null || {
      echo "As root, run: apt-get install ${missing[*]}" >&2
      exit 2
    }
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# The address from which apt takes this release of Debian.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --no-release-info --format '$(REPO_URI)' \
    "Release: $(source /etc/os-release && echo "$VERSION_CODENAME")" | sed -n 1p
}

# use_python_packages FOLDER REQUIREMENTS: puts first on PATH a virtual environment that has them.
use_python_packages() {
  local venv=$1 wanted=$2
  if ! cmp -s "$wanted" "$venv/requirements.txt"; then
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check -r "$wanted" >&2
    cp "$wanted" "$venv/requirements.txt"
  fi
  export PATH=$venv/bin:$PATH
}

# The tests' and linters' Python packages.
use_python_tools() { use_python_packages "$root/build/venv" "$root/tools/dev/requirements.txt"; }

# Where the system has no meson or no ninja, takes them from PyPI.
use_meson() {
  command -v meson >/dev/null && command -v ninja >/dev/null && return
  use_python_packages "$root/build/meson" "$root/tools/dev/meson-requirements.txt"
}

# python_with NAME: the Python of an environment that has the packages of
# tools/bench/NAME-requirements.txt. It is large, and so is kept outside the build.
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

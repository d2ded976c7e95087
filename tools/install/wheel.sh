#!/usr/bin/env bash
# Builds a release into dist/: the sdist of the last commit, and for each Python a manylinux wheel,
# which it then tries. A version such as 3.12 comes from conda-forge; anything else is a program.
#
# usage: wheel.sh [--minimal-debian] [PYTHON...] [-DOPTION=VALUE...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"
work=$root/build/wheel
dist=$root/dist
cpu=$(uname -m)

# from_conda_forge FOLDER PACKAGE...
from_conda_forge() {
  [[ -d $work/$1/bin ]] ||
    micromamba create -q -y -p "$work/$1" --override-channels -c conda-forge "${@:2}" >&2
}

# A compiler that links against glibc 2.28. Its C++ library is newer than such a system's, and so
# becomes part of the wheel.
write_machine_file() {
  local tools=$work/compiler/bin/$cpu-conda-linux-gnu platform=linux-${cpu/x86_64/64}
  from_conda_forge compiler "gxx_impl_$platform=14" "sysroot_$platform=2.28"
  cat >"$work/machine.ini" <<TEXT
[binaries]
c = '$tools-gcc'
cpp = '$tools-g++'
ar = '$tools-ar'
[built-in options]
cpp_link_args = ['-static-libstdc++', '-static-libgcc']
TEXT
}

# Prints a Python with what builds a wheel, in an environment of its own.
python_for() {
  local python=$1 venv
  if [[ $python =~ ^3\.[0-9]+$ ]]; then
    from_conda_forge "python-$1" "python=$1" || return
    python=$work/python-$1/bin/python
  fi
  venv=$work/venv-$("$python" -c 'import sys; print(sys.version, sys.prefix)' | cksum | cut -d' ' -f1)
  [[ -d $venv ]] || "$python" -m venv "$venv" >&2 || return
  "$venv/bin/pip" install -q --no-compile --disable-pip-version-check -c "$root/tools/install/requirements.txt" \
    build meson-python nanobind >&2 || return
  echo "$venv/bin/python"
}

# add_licences PYTHON: the wheel holds these libraries' code, and so must hold their terms.
add_licences() {
  local unpacked=$work/unpacked terms nanobind
  rm -rf "$unpacked"
  wheel unpack -d "$unpacked" "$work"/plain/*.whl
  terms=$(echo "$unpacked"/*/*.dist-info)/licenses
  nanobind=$("$1" -c 'import nanobind; print(nanobind.__path__[0])')
  mkdir -p "$terms/nanobind"
  (cd "$root/subprojects" && find . -maxdepth 2 -type f -name 'LICENSE*' -exec cp --parents -t "$terms" {} +)
  cp "$nanobind"-*.dist-info/licenses/LICENSE "$terms/nanobind"
  # robin-map comes with nanobind, and has its terms only at the top of its headers.
  sed '/\*\//q' "$nanobind/ext/robin_map/include/tsl/robin_map.h" >"$terms/nanobind/LICENSE.robin-map"
  wheel pack -d "$work/plain" "$unpacked"/*
}

# All Pythons share one folder, so that the library and the program are compiled once.
build_wheel() {
  local python=$1 settings=(--native-file="$work/machine.ini" --wrap-mode=forcefallback --clearcache)
  rm -rf "$work/plain"
  "$python" -m build --wheel --no-isolation --skip-dependency-check -o "$work/plain" \
    -Cbuild-dir="$work/objects" "${settings[@]/#/-Csetup-args=}" "${options[@]/#/-Csetup-args=}" "$root"
  # meson-python tags all wheels of a project alike, and only those from 3.12 on are stable.
  if python -m zipfile -l "$work"/plain/*.whl | grep '\.abi3\.so' >/dev/null; then
    wheel tags --remove --python-tag cp312 --abi-tag abi3 "$work"/plain/*.whl
  fi
  add_licences "$python"
  auditwheel repair --plat "manylinux_2_28_$cpu" --only-plat --strip -w "$dist" "$work"/plain/*.whl
}

install_wheel() {
  "$1" -m pip install -q --disable-pip-version-check --force-reinstall --no-index --only-binary :all: \
    --find-links "$dist" dimly
}

pythons=() options=() in_debian=false
for argument in "$@"; do
  case $argument in
    --minimal-debian) in_debian=true ;;
    -D*) options+=("$argument") ;;
    -*) refuse "usage: ./dev wheel [--minimal-debian] [PYTHON...] [-DOPTION=VALUE...]" ;;
    *) pythons+=("$argument") ;;
  esac
done
[[ ${#pythons[@]} -gt 0 ]] || pythons=(3.10 3.11 3.12 3.13)
command -v micromamba >/dev/null ||
  refuse "./dev wheel needs micromamba, to get a compiler and Pythons from conda-forge."
if $in_debian; then
  [[ $EUID -eq 0 ]] && is_debian || refuse "--minimal-debian needs root, on Debian."
  # The wheel that Debian 12 takes.
  [[ " ${pythons[*]} " == *" 3.11 "* ]] || pythons+=(3.11)
fi

use_toolchain
get_wrapped_sources
mkdir -p "$work" "$dist"
rm -f "$dist"/dimly-*.whl "$dist"/dimly-*.tar.gz
# An sdist carries the wraps that its configuration uses.
python -m build -q --sdist --no-isolation -Csetup-args=--wrap-mode=forcefallback -o "$dist" "$root"

write_machine_file
for name in "${pythons[@]}"; do
  python=$(python_for "$name")
  # A wheel on the stable ABI serves the later Pythons too.
  if ! install_wheel "$python" 2>/dev/null; then
    build_wheel "$python"
    install_wheel "$python"
  fi
  "$python" -I "$root/tests/embedding/installed.py" "$root/tests/models"
done
if $in_debian; then "$root/tools/install/minimal_debian.sh" "$dist" "${options[@]}"; fi
ls -l "$dist"

#!/usr/bin/env bash
# Builds the program for other systems, from the wraps, and tests it where this machine can run it.
#
# usage: cross.sh [windows] [arm] [macos] [-DOPTION=VALUE...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"

# build_for NAME SYSTEM CPU, with the rest of meson's cross file on standard input
build_for() {
  local folder=$root/build/cross/$1
  mkdir -p "$folder"
  if [[ ! -f $folder/build.ninja || ${#options[@]} -gt 0 ]]; then
    cat >"$folder.ini" <<TEXT
$(cat)
[host_machine]
system = '$2'
cpu_family = '$3'
cpu = '$3'
endian = 'little'
[properties]
needs_exe_wrapper = true
TEXT
    meson setup --reconfigure "$folder" "$root" --cross-file "$folder.ini" --wrap-mode=forcefallback \
      -Doptimization=0 -Db_ndebug=true -Dwerror=true -Dtests=disabled "${options[@]}"
  fi
  ninja -C "$folder" "dimly$([[ $2 != windows ]] || echo .exe)"
}

# test_with EMULATOR PROGRAM
test_with() {
  DIMLY_EMULATOR=$1 DIMLY=$root/build/cross/$2 python -B -m pytest -q -p no:cacheprovider "$root/tests/cross"
}

# binaries_of TRIPLE [SUFFIX [OPTION]]: one of Debian's cross compilers.
binaries_of() {
  cat <<TEXT
[binaries]
c = '$1-gcc${2:-}'
cpp = ['$1-g++${2:-}'${3:+, '$3'}]
ar = ['$zig', 'ar']
TEXT
}

windows() {
  need g++-mingw-w64-x86-64-posix lld wine wine64
  # GNU ar and ld take many minutes over unoptimised objects for Windows, and this g++ ignores -fuse-ld.
  # The choice is part of the compiler's command, so that meson asks lld which options it takes.
  printf '*linker:\nld.lld\n' >lld.specs
  # It does without the compiler's extensions and 128-bit integers, as a build with MSVC must.
  build_for windows windows x86_64 <<TEXT
$(binaries_of x86_64-w64-mingw32 -posix "-specs=$root/build/cross/lld.specs")
windres = 'x86_64-w64-mingw32-windres'
[built-in options]
cpp_args = ['-DDIMLY_PORTABLE_WIDE', '-Wpedantic']
cpp_link_args = ['-static', '-fno-use-linker-plugin']
TEXT
  export WINEPREFIX=$root/build/cross/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
  # Wine reads the names of files in the locale's encoding.
  LC_ALL=C.UTF-8 test_with wine windows/dimly.exe
}

arm() {
  need g++-aarch64-linux-gnu qemu-user
  binaries_of aarch64-linux-gnu | build_for arm linux aarch64
  QEMU_LD_PREFIX=/usr/aarch64-linux-gnu test_with qemu-aarch64 arm/dimly
}

# zig is clang with libc++ and the headers of macOS. It compiles libc++ when it first links.
macos() {
  local flags="'-target', 'aarch64-macos', '-g0', '-fno-sanitize=undefined'"
  build_for macos darwin aarch64 <<TEXT
[binaries]
c = ['$zig', 'cc', $flags]
cpp = ['$zig', 'c++', $flags]
ar = ['$zig', 'ar']
ranlib = ['$zig', 'ranlib']
TEXT
  echo "Nothing here runs a program for macOS, so it was only compiled and linked."
}

systems=() options=()
for argument in "$@"; do
  case $argument in
    windows | arm | macos) systems+=("$argument") ;;
    -D*) options+=("$argument") ;;
    *) refuse "usage: ./dev cross [windows] [arm] [macos] [-DOPTION=VALUE...]" ;;
  esac
done
[[ ${#systems[@]} -gt 0 ]] || systems=(windows arm macos)

use_toolchain
zig=$(python -c 'import ziglang; print(ziglang.__path__[0])')/zig
get_wrapped_sources
# zig leaves a file in the present folder when meson tries it.
mkdir -p "$root/build/cross" && cd "$root/build/cross"
for system in "${systems[@]}"; do "$system"; done

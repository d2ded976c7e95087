# shellcheck shell=bash
# What the scripts beside this one share: their tools, and the sources of the wraps.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
source "$root/tools/dev/packages.sh"

# The wraps name the releases that this version of Debian has, under these names.
DEBIAN_SUITE=trixie
declare -A DEBIAN_SOURCES=([cli11]=cli11 [fmt]=fmtlib [minizip]=zlib [nlohmann_json]=nlohmann-json3
  [pegtl]=tao-pegtl [protozero]=protozero [simdjson]=simdjson)

refuse() {
  echo "$1" >&2
  exit 2
}

is_debian() { grep -qsx ID=debian /etc/os-release; }

use_toolchain() {
  need g++ git python3 python3-venv xz-utils
  use_python_packages "$root/build/toolchain" "$root/tools/install/requirements.txt"
}

folder_of_wrap() {
  echo "$root/subprojects/$(sed -n 's/^directory = //p' "$root/subprojects/$1.wrap")"
}

# Runs apt-get on the source packages of DEBIAN_SUITE, at this system's own mirror. It keeps its
# state in the present folder, and changes nothing in the system.
apt_for_sources() {
  local keys=/usr/share/keyrings/debian-archive-keyring.gpg
  echo "deb-src [signed-by=$keys] $(debian_mirror) $DEBIAN_SUITE main" >sources.list
  mkdir -p lists/partial
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
}

# unpack_from_debian WRAP...
unpack_from_debian() (
  mkdir -p "$root/build/sources" && cd "$root/build/sources"
  apt_for_sources update
  for wrap in "$@"; do
    folder=$(folder_of_wrap "$wrap")
    apt_for_sources source --download-only --tar-only "${DEBIAN_SOURCES[$wrap]}"
    rm -rf unpacked && mkdir unpacked
    tar -xf "${DEBIAN_SOURCES[$wrap]}"_*"${folder##*-}"*.orig.tar.?z -C unpacked --strip-components 1 --no-same-owner
    mv unpacked "$folder"
  done
)

# Puts the sources of every wrap into subprojects/. On Debian they come through apt, like all else
# that ./dev installs, so that a machine which reaches only its mirror can make a release.
get_wrapped_sources() {
  local wrap missing=()
  for wrap in "${!DEBIAN_SOURCES[@]}"; do
    [[ -d $(folder_of_wrap "$wrap") ]] || missing+=("$wrap")
  done
  if [[ ${#missing[@]} -gt 0 ]] && is_debian; then
    unpack_from_debian "${missing[@]}"
  elif [[ ${#missing[@]} -gt 0 ]]; then
    meson subprojects download --sourcedir "$root"
  fi
  for wrap in "${!DEBIAN_SOURCES[@]}"; do
    cp -p "$root/subprojects/packagefiles/$wrap/meson.build" "$(folder_of_wrap "$wrap")"
  done
}

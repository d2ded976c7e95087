#!/usr/bin/env bash
# Installs the wheel, and then the sdist, into a minimal Debian that has the headers of no dependency
# and no index of packages, and infers a model of each format with each. wheel.sh runs it, as root.
#
# usage: minimal_debian.sh DIST [-DOPTION=VALUE...]
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"
dist=$1
options=("${@:2}")
system=$root/build/wheel/debian

inside() { chroot "$system" /usr/bin/env -i PATH=/usr/bin:/usr/sbin HOME=/root "$@"; }

# install_and_try VENV [ARGUMENTS OF PIP...]
install_and_try() {
  inside python3 -m venv "$1"
  inside "$1/bin/pip" install -q --no-index --find-links /dist "${@:2}"
  inside "$1/bin/python" -I /installed.py /models
}

use_toolchain
need debootstrap
rm -rf --one-file-system "$system"
debootstrap --variant=minbase --include=python3-venv bookworm "$system" "$(debian_mirror)" >"$system.log"
cp -r "$dist" "$system/dist"
cp -r "$root/tests/models" "$root/tests/embedding/installed.py" "$system"

echo "The wheel, with no compiler:"
install_and_try /from-wheel --only-binary :all: dimly

inside DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends g++ python3-dev &>>"$system.log"
# Python's headers bring those of zlib along.
inside dpkg --purge --force-depends zlib1g-dev &>>"$system.log"
# These are what pip would take from its index to build the sdist.
pip download -q --disable-pip-version-check --only-binary :all: --python-version 3.11 -d "$system/dist" \
  -c "$root/tools/install/requirements.txt" meson-python nanobind ninja patchelf

echo "The sdist, with these headers: $(inside dpkg-query -W -f '${Package}\n' | grep -e '-dev$' | xargs)"
sdist=("$dist"/dimly-*.tar.gz)
install_and_try /from-sdist "${options[@]/#/--config-settings=setup-args=}" "/dist/${sdist[0]##*/}"

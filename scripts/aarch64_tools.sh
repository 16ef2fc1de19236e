#!/bin/sh
# Unpacks into build/aarch64-tools a cross compiler, and a tree of arm64 libraries with all that they
# depend on. Nothing is installed: Debian's cross compilers conflict with gcc-multilib, which other
# tests need. For arm64, apt reads this system's sources but keeps a state of its own.
set -eu
cd "$(dirname "$0")/.."

group() {
    awk -v group="$1" '$1 == group { for (i = 2; i <= NF; i++) print $i }' scripts/packages.txt
}

tools=$PWD/build/aarch64-tools
wanted=$(group cross-compiler && group sysroot)
[ "$(cat "$tools/packages" 2>/dev/null)" != "$wanted" ] || exit 0

state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
mkdir -p "$state/lists/partial" "$state/archives/partial" "$state/compiler"
: >"$state/status"
# The system's own hooks would clean its cache, or note an update that it did not have.
printf '#clear %s;\n' APT::Update::Pre-Invoke APT::Update::Post-Invoke \
    APT::Update::Post-Invoke-Success >"$state/config"

apt_get_arm64() {
    apt-get -qq -c "$state/config" -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Debug::NoLocking=true "$@"
}

# unpack FROM TO
unpack() {
    mkdir -p "$2"
    find "$1" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$2"
    # An absolute link would lead out of the tree.
    find "$2" -type l -lname '/*' | while read -r link; do
        ln -sfnr "$2$(readlink "$link")" "$link"
    done
}

echo "Unpacking the tools for AArch64 into build/aarch64-tools"
rm -rf "$tools"
compiler=$(group cross-compiler)
(cd "$state/compiler" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $compiler)
unpack "$state/compiler" "$tools/compiler"
mkdir -p "$tools/compiler/usr/aarch64-linux-gnu"
ln -s /usr/aarch64-linux-gnu/bin "$tools/compiler/usr/aarch64-linux-gnu/bin"

apt_get_arm64 update
apt_get_arm64 install -y --download-only --no-install-recommends $(group sysroot) >/dev/null
unpack "$state/archives" "$tools/sysroot"
echo "$wanted" >"$tools/packages"

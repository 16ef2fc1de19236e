#!/bin/sh
# Installs the third-party programs that Debian lacks into build/clients, from conda-forge.
# Where that cannot be done it says why and succeeds: whatever needs them then skips.
set -eu

packages="samply ittapi ittapi-static impi_rt gprof2dot"
prefix=$(realpath -m "$(dirname "$0")/../build/clients")
record=$prefix/.packages

[ "$(cat "$record" 2>/dev/null)" != "$packages" ] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "Not installing $packages: micromamba is not on PATH." >&2
    exit 0
fi

echo "Installing from conda-forge: $packages"
rm -rf "$prefix"
if micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
    $packages >/dev/null; then
    echo "$packages" >"$record"
else
    echo "Not installing $packages: micromamba failed." >&2
fi

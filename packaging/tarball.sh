#!/bin/sh
# Usage: tarball.sh BUILD
# Makes the tarball, which runs from any folder and needs only the system's C library.
. "$(dirname "$0")/common.sh"

name=sonde-$version-linux-$(uname -m)
root=$work/$name
stage "$root"
cd "$root"

env -u LD_LIBRARY_PATH ldd bin/sonde lib/sonde/sonde-server $on_demand >"$work/needed"
! grep 'not found' "$work/needed" >&2 || fail "those libraries are missing; install them"
mkdir lib/sonde/bundled
dpkg-query -L "libc6:$(dpkg --print-architecture)" | sed 's|.*/||' >"$work/glibc"
libraries=$(for library in $on_demand $(awk '$2 == "=>" { print $3 }' "$work/needed"); do
    grep -qxF "${library##*/}" "$work/glibc" || echo "$library"
done | sort -u)
for library in $libraries; do
    cp "$library" lib/sonde/bundled
done
owners=$(owners_of $libraries)
for owner in $(echo "$owners" | sort -u); do
    copy_licence "$owner" "$root"
done
# Debian's files refer to these for the full texts.
cp -RL /usr/share/common-licenses share/doc/sonde/licences

# The folder is named in the two programs, and in no variable that the profiled program would
# inherit. Unlike a RUNPATH, an RPATH also serves the libraries' own needs, and comes before
# whatever the user's modules have put in LD_LIBRARY_PATH.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/sonde/bundled' bin/sonde
patchelf --force-rpath --set-rpath '$ORIGIN/bundled' lib/sonde/sonde-server

package=$build/packages/$name.tar.gz
tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$package" "$name"
glibc=$(objdump -p bin/sonde lib/sonde/sonde-server lib/sonde/*.so lib/sonde/*/*.so* |
    sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
echo "Made $package, for glibc $glibc or later"

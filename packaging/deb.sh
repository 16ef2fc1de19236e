#!/bin/sh
# Usage: deb.sh BUILD
# Makes the Debian package, which depends on this system's versions of the libraries.
. "$(dirname "$0")/common.sh"

root=$work/debian/sonde
stage "$root/usr"
cd "$root/usr/share"
gzip -9n man/man1/*
mv zsh/site-functions zsh/vendor-completions
cp doc/sonde/LICENSE doc/sonde/copyright

# dpkg-shlibdeps expects the layout of a source package. It warns of Sonde's private libraries, as
# they have no version.
cd "$work"
mkdir "$root/DEBIAN"
touch debian/control
depends=$(find debian/sonde/usr/bin debian/sonde/usr/lib -type f \
    -exec dpkg-shlibdeps -O -l"$root/usr/lib/sonde" {} + 2>complaints) ||
    fail "$(cat complaints)"
depends=${depends#shlibs:Depends=}
owners=$(owners_of $on_demand)
for owner in $owners; do
    depends="$depends, $owner"
done

cd "$root"
architecture=$(dpkg --print-architecture)
find usr -type f -exec md5sum {} + | sort -k2 >DEBIAN/md5sums
cat >DEBIAN/control <<END
Package: sonde
Version: $version
Architecture: $architecture
Maintainer: The Sonde authors
Installed-Size: $(du -sk --apparent-size usr | cut -f1)
Depends: $depends
Suggests: environment-modules | lmod
Section: devel
Priority: optional
Description: profiler for CPU time, threads, loops, memory and MPI jobs
 Sonde shows where a program's time goes, in a terminal or a browser. It works
 for an ordinary user, on optimized binaries as they are.
END

package=$build/packages/sonde_${version}_$architecture.deb
dpkg-deb --root-owner-group --build . "$package" >/dev/null
echo "Made $package"

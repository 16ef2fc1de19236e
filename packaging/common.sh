# What deb.sh and tarball.sh share. Their argument is the build folder, in whose packages/ they write.
set -eu
umask 022
export LC_ALL=C

fail() {
    echo "$0: $1" >&2
    exit 1
}

[ $# -eq 1 ] && [ -x "$1/bin/sonde" ] || fail "name the build folder, or run 'make package'"
command -v dpkg-query >/dev/null ||
    fail "packages are made on Debian or Ubuntu; elsewhere, use 'make install'"

checkout=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
version=$("$build/bin/sonde" --version | cut -d' ' -f2)
on_demand=$(cat "$build/on_demand_libraries.txt")
mkdir -p "$build/packages"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# The Debian packages that hold these files. Their lists may name /lib for /usr/lib.
owners_of() {
    files=$(realpath "$@")
    dpkg-query -S $files $(echo "$files" | sed 's|^/usr||') >"$work/holders" 2>/dev/null || true
    for file in $files; do
        holder=$(grep -F -m1 -e ": $file" -e ": ${file#/usr}" "$work/holders") ||
            fail "$file belongs to no Debian package; build with Debian's libraries"
        echo "${holder%%[:,]*}"
    done
}

# copy_licence PACKAGE PREFIX, with a line that says where its source is.
copy_licence() {
    cp "/usr/share/doc/$1/copyright" "$2/share/doc/sonde/licences/$1" ||
        fail "the licence of $1 is missing; install that package again, with its documents"
    dpkg-query -W -f '${Package}: Debian source package ${source:Package} ${source:Version}\n' \
        "$1:$(dpkg --print-architecture)" >>"$2/share/doc/sonde/licences/SOURCES"
}

# Installs into a prefix, with the licences of what is linked into the programs.
stage() {
    DESTDIR= cmake --install "$build" --prefix "$1" >/dev/null
    strip --strip-debug "$1/bin/sonde" "$1/lib/sonde/sonde-server"
    mkdir "$1/share/doc/sonde/licences"
    cp "$checkout/web/node_modules/preact/LICENSE" "$1/share/doc/sonde/licences/preact"
    copy_licence libiberty-dev "$1"
    copy_licence libyaml-dev "$1"
}

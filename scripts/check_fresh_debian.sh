#!/bin/sh
# Usage: check_fresh_debian.sh DIRECTORY [COMMAND]
# Runs the README's commands (or COMMAND) on the last commit, in a minimal Debian 12 tree that
# debootstrap makes in DIRECTORY. This catches a package that the project uses without declaring.
# Needs root. A tree that is already there is reused; remove it to start afresh.
set -eu

fail() {
    echo "$0: $1" >&2
    exit 1
}

[ $# -ge 1 ] || fail "name a directory for the tree"
[ "$(id -u)" -eq 0 ] || fail "run this as root: it uses chroot"
command -v debootstrap >/dev/null || fail "debootstrap is missing: apt-get install debootstrap"

tree=$(realpath -m "$1")
command=${2:-make demo && make test}
marker=$tree/.sonde-fresh-tree
cd "$(dirname "$0")/.."

if [ ! -e "$marker" ]; then
    [ -z "$(ls -A "$tree" 2>/dev/null)" ] || fail "$tree is not empty: name a new directory"
    # With no Debian source on this host, debootstrap falls back on its own default.
    mirror=${MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)}
    echo "Making a Debian 12 tree in $tree"
    debootstrap --variant=minbase --include=make bookworm "$tree" $mirror >/dev/null
    cp /etc/hosts "$tree/etc/hosts"
    touch "$marker"
fi

rm -rf "$tree/root/sonde"
git archive --prefix=sonde/ HEAD | tar -x -C "$tree/root"

# The mounts are private to this namespace, and vanish with it.
exec unshare --mount sh -ec '
    mount --bind "$1" "$1"
    for folder in proc sys dev; do mount --rbind "/$folder" "$1/$folder"; done
    exec chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin sh -ec "cd /root/sonde; $2"
' sh "$tree" "$command"

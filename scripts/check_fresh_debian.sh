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
[ "$(id -u)" -eq 0 ] || fail "run this as root: it mounts, and changes its root"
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
    # Packages start no daemons, and a tree that can be made again need not be synced to disk.
    printf '#!/bin/sh\nexit 101\n' >"$tree/usr/sbin/policy-rc.d"
    chmod +x "$tree/usr/sbin/policy-rc.d"
    echo force-unsafe-io >"$tree/etc/dpkg/dpkg.cfg.d/unsafe-io"
    touch "$marker"
fi

rm -rf "$tree/root/sonde"
git archive --prefix=sonde/ HEAD | tar -x -C "$tree/root"

# Where npm reaches its registry through a proxy, it has to trust in the tree what it trusts here.
settings=
if [ -n "${NODE_EXTRA_CA_CERTS:-}" ]; then
    cp "$NODE_EXTRA_CA_CERTS" "$tree/etc/host-authorities.crt"
    settings=NODE_EXTRA_CA_CERTS=/etc/host-authorities.crt
fi

# The mounts are private to this namespace, and vanish with it. After a chroot, the kernel would
# refuse the user namespaces that some tests need.
exec unshare --mount --propagation private sh -ec '
    mount --bind "$1" "$1"
    for folder in proc sys dev; do mount --rbind "/$folder" "$1/$folder"; done
    cd "$1"
    PATH=/usr/sbin:/usr/bin:/sbin:/bin
    pivot_root . mnt
    cd /root/sonde
    umount --lazy /mnt
    exec env -i HOME=/root PATH=$PATH $3 sh -ec "$2"
' sh "$tree" "$command" "$settings"

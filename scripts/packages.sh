#!/bin/sh
# Usage: packages.sh check|install GROUP...
# Names, or installs, the packages of those groups in packages.txt that this system lacks.
set -eu

action=$1
shift

wanted() {
    for group; do
        awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' \
            "$(dirname "$0")/packages.txt"
    done | sort -u
}

is_installed() {
    # Node.js often comes from elsewhere, and Debian's would then conflict with it.
    case $1 in
    nodejs) command -v node >/dev/null && return ;;
    npm) command -v npm >/dev/null && return ;;
    esac
    for name in $(echo "$1" | tr '|' ' '); do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name:$architecture" 2>/dev/null ||
            dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] && return
    done
    return 1
}

# Fails, having printed the first alternative, if `candidates` has none of them.
offered() {
    for name in $(echo "$1" | tr '|' ' '); do
        if echo "$candidates" | grep -qxF "$name"; then
            echo "$name"
            return
        fi
    done
    echo "${1%%|*}"
    return 1
}

resolve() {
    candidates=$(LC_ALL=C apt-cache policy $(echo "$missing" | tr '|' ' ') |
        awk -F: '/^[^ ]/ { name = $1 } /^ *Candidate: [^(]/ { print name }')
    status=0
    for entry in $missing; do
        offered "$entry" || status=1
    done
    return $status
}

apt_get() {
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq -o Dpkg::Use-Pty=0 "$@"
}

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. Install the equivalents of:" $(wanted "$@") >&2
    exit 0
fi

architecture=$(dpkg --print-architecture)
missing=$(for entry in $(wanted "$@"); do is_installed "$entry" || echo "$entry"; done)
[ -n "$missing" ] || exit 0

sudo=
[ "$(id -u)" -eq 0 ] || sudo=sudo

if [ "$action" = check ] || { [ -n "$sudo" ] && ! command -v sudo >/dev/null; }; then
    echo "Packages are missing. As root, run: apt-get install" $(resolve) >&2
    exit 1
fi

install_missing() {
    names=$(resolve) || return
    echo "Installing:" $names
    apt_get install -y --no-install-recommends $names >/dev/null
}

# Package lists that are absent or stale are the usual reason for a first failure.
if ! install_missing; then
    echo "Updating the package lists"
    apt_get update
    install_missing || {
        echo "Could not install:" $(resolve) >&2
        exit 1
    }
fi

#!/bin/sh
# Installs the page's npm packages into web/node_modules, unless those of the lock file are there.
set -eu
cd "$(dirname "$0")/../web"

installed=node_modules/.sonde-lock.json
if ! cmp -s package-lock.json $installed; then
    echo "Installing from npm: the packages of web/package-lock.json"
    npm ci --ignore-scripts --loglevel=error >/dev/null
    cp package-lock.json $installed
fi

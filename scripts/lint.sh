#!/bin/sh
# Runs every linter, and fails if any of them does. With --format, lays out the code instead.
set -eu
cd "$(dirname "$0")/.."

: "${JOBS:=$(nproc)}" "${PYTHON:=/usr/bin/python3}"

sources() {
    find "$@" -name '*.c' -o -name '*.cpp' -o -name '*.h' | sort
}

all_sources=$(sources src include tests bench examples)
if [ "${1:-}" = --format ]; then
    clang-format -i $all_sources
    [ ! -e web/node_modules ] || npm --prefix web run --silent format
    exit
fi

# Lints the files named on standard input, one to a process, and shows only the findings.
# With its heap on huge pages, clang-tidy takes about an eighth less time.
tidy() {
    grep -v '\.h$' | GLIBC_TUNABLES=glibc.malloc.hugetlb=1 xargs -P "$JOBS" -I{} sh -c \
        'findings=$(clang-tidy --quiet "$@" 2>&1) || { echo "$findings"; exit 1; }' sh {} "$@"
}

failed=
check() {
    name=$1
    shift
    echo "lint: $name"
    "$@" || failed="$failed $name"
}

tidy_built() {
    sources src tests/unit tests/fuzz tests/tools examples | grep -v /aarch64/ | tidy -p build/lint
}

# These need what `make test-aarch64` unpacks and configures.
tidy_aarch64() {
    [ ! -e build/aarch64/compile_commands.json ] ||
        sources src/arch/aarch64 tests/aarch64 |
        tidy -p build/aarch64 --extra-arg=-Wno-missing-prototypes
}

# These are compiled by the tests and the benchmarks, and so are not in CMake's database.
tidy_programs() {
    mpi=$(pkg-config --cflags-only-I mpich | sed 's/-I/-isystem /g')
    sources tests/programs bench/programs | grep '\.c$' | tidy -- -Wall -Iinclude $mpi &&
        sources tests/programs | grep '\.cpp$' | tidy -- -Wall -Iinclude $mpi -std=c++20
}

# These need the headers that scripts/clients.sh installs, where it can.
tidy_clients() {
    [ ! -e build/clients/include/ittnotify.h ] ||
        sources tests/clients | tidy -- -Wall -Itests/programs -isystem build/clients/include
}

check clang-format clang-format --dry-run --Werror $all_sources
check flake8 "$PYTHON" -m flake8
check mypy "$PYTHON" -m mypy --no-error-summary bench scripts
check tsc-and-biome npm --prefix web run --silent check
check clang-tidy tidy_built
check clang-tidy-aarch64 tidy_aarch64
check clang-tidy-programs tidy_programs
check clang-tidy-clients tidy_clients

if [ -n "$failed" ]; then
    echo "lint: failed:$failed" >&2
    exit 1
fi
echo "lint: clean"

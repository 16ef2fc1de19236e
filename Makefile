# The front door. CMake and Ninja do the building; docs/development.md describes each target.

PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
WERROR ?= OFF
PREFIX ?= /usr/local

# $(call configure,DIRECTORY,OPTIONS) and $(call compile,DIRECTORY,TARGETS)
configure = cmake -S . -B $(1) -G Ninja --log-level=WARNING -DSONDE_WERROR=$(WERROR) $(2) >/dev/null
compile = ninja -C $(1) -j$(JOBS) $(2)
# Not every shell expands the tilde of PREFIX=~/folder.
at_home = $(patsubst ~,$(HOME),$(patsubst ~/%,$(HOME)/%,$(1)))

.PHONY: all web demo test test-clients test-aarch64 lint format bench fuzz install package clean
.NOTPARALLEL:

all:
	@{ $(call configure,build) && $(call compile,build,sonde); } || \
	    { scripts/packages.sh check build; exit 1; }
	@test -e web/node_modules || echo "Built without the browser UI; 'make web' adds it."

web:
	@scripts/packages.sh install web
	@scripts/npm_packages.sh
	@$(MAKE) --no-print-directory all

demo:
	@scripts/packages.sh install build otf2 web
	@scripts/npm_packages.sh
	@$(call configure,build)
	@$(call compile,build,sonde raytrace)
	@scripts/demo.sh

test:
	@scripts/packages.sh install build otf2 web peers test
	@scripts/npm_packages.sh
	@$(call configure,build,-DSONDE_TESTS=ON)
	@$(call compile,build)
	@$(call configure,build/sanitize,-DSONDE_TESTS=ON -DSONDE_SANITIZE=ON)
	@$(call compile,build/sanitize)
	@$(PYTHON) scripts/run_tests.py unit e2e browser unit-sanitized e2e-sanitized

test-clients:
	@scripts/packages.sh install build otf2 web peers test clients package
	@scripts/npm_packages.sh
	@$(call configure,build,-DSONDE_TESTS=ON)
	@$(call compile,build,sonde generate_result)
	@scripts/clients.sh
	@$(PYTHON) scripts/run_tests.py clients

# Unoptimized, which builds several times faster. The libraries inside the program are optimized.
test-aarch64:
	@scripts/packages.sh install build otf2 web aarch64
	@scripts/npm_packages.sh
	@scripts/aarch64_tools.sh
	@$(call configure,build)
	@$(call compile,build,sonde)
	@$(call configure,build/aarch64,-DCMAKE_BUILD_TYPE=None -DCMAKE_TOOLCHAIN_FILE=tests/aarch64/toolchain.cmake)
	@$(call compile,build/aarch64,sonde trap_stacks)
	@$(PYTHON) scripts/run_tests.py aarch64

lint:
	@scripts/packages.sh install build otf2 web lint
	@scripts/npm_packages.sh
	@$(call configure,build/lint,-DSONDE_TESTS=ON)
	@JOBS=$(JOBS) PYTHON=$(PYTHON) scripts/lint.sh

format:
	@scripts/lint.sh --format

bench:
	@scripts/packages.sh install build otf2 web peers test
	@scripts/npm_packages.sh
	@$(call configure,build,-DSONDE_TESTS=ON)
	@$(call compile,build,sonde generate_result generate_analyses generate_trace)
	@scripts/clients.sh
	@$(PYTHON) -m bench $(if $(QUICK),--quick) $(ONLY)

fuzz:
	@scripts/packages.sh install build fuzz
	@$(call configure,build/fuzz,-DCMAKE_C_COMPILER=clang -DSONDE_SANITIZE=ON -DSONDE_FUZZ=ON)
	@$(call compile,build/fuzz,fuzzer)
	@$(PYTHON) scripts/fuzz.py $(if $(SECONDS),--seconds $(SECONDS)) \
	    $(if $(AT_ONCE),--at-once $(AT_ONCE)) $(ONLY)

# This needs no root, so it installs no system package. Where npm works, the browser UI is included.
install:
	@! command -v npm >/dev/null || scripts/npm_packages.sh || true
	@$(MAKE) --no-print-directory all
	@$(call compile,build,manual)
	@DESTDIR="$(call at_home,$(DESTDIR))" cmake --install build --prefix "$(call at_home,$(PREFIX))"

package:
	@scripts/packages.sh install build otf2 web package
	@scripts/npm_packages.sh
	@$(call configure,build)
	@$(call compile,build,sonde manual)
	@packaging/deb.sh build
	@packaging/tarball.sh build

clean:
	rm -rf build

# SPDX-License-Identifier: GPL-2.0
# The work is done in scripts/. "make help" lists the targets.

PREFIX ?= /usr/local
export BASE DESTDIR FUZZ JOBS

SOURCE := $(if $(BASE),,source)
KERNEL_INPUTS := build/stamp/kernel scripts/build-kernel $(wildcard scripts/config/*.config)

MAKEFLAGS += --silent --no-builtin-rules --no-print-directory
.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: all perf kernel demo test test-host test-all test-build bench lint install deb series
.PHONY: python compile_commands.json tree refresh deps clean help

all: perf kernel	## build the guest kernel and build/perf
perf: build/perf python	## build the tool alone, with libperf_marker.so and its Python module
kernel: build/images/default	## build the guest kernel alone

demo: deps	## show the main job on this machine's kernel, then on the patched one
	$(MAKE) perf
	scripts/demo host
	$(MAKE) kernel
	scripts/demo guest

test-build: deps
	scripts/deps test
	command -v npm >/dev/null || scripts/deps node
	$(MAKE) all build/images/stock build/stock/perf build/uapi

test: test-build	## install, build and run the tests
	tests/run

test-host:	## the quick tests that need no kernel build [ALL=1: also the lengthy]
	scripts/deps $(SOURCE) perf cache test
	command -v npm >/dev/null || scripts/deps node
	$(MAKE) perf build/stock/perf build/uapi
	tests/run --host $(if $(ALL),,--quick)

test-all: test-build	## also rt, debug, arm64, the packages and each patch's build
	scripts/deps arm64 man full deb deb-test
	$(MAKE) $(addprefix build/images/,base rt debug arm64) build/arm64/perf
	tests/run --kernel default --kernel rt --kernel debug test_ slow_

bench: test-build	## measure our costs beside their peers'
	scripts/deps bench
	$(MAKE) build/images/base build/stock/rtla
	status=0; for b in tests/bench/*.py; do [ ! -x $$b ] || $$b || status=1; done; exit $$status

lint: deps	## checkpatch, shellcheck, flake8, the layers, sparse and W=1
	scripts/deps lint
	$(MAKE) tree
	scripts/lint
	scripts/lint-layers
	$(MAKE) kernel
	scripts/typecheck

install:	## install the tool [PREFIX=/usr/local DESTDIR=]
	scripts/deps $(SOURCE) perf man full
	scripts/tree
	scripts/install "$(PREFIX)"

deb:	## kernel and tool packages in build/deb [CONFIG=file]
	scripts/deps $(SOURCE) perf kernel man full deb
	scripts/tree
	scripts/deb-kernel "$(CONFIG)"
	scripts/deb-perf

series: tree	## mails for "git am" in build/series
	scripts/series

compile_commands.json: perf	## for clangd and other editors
	scripts/deps editor
	scripts/compile-commands >$@

tree:	## lay out build/linux from the base, patches/ and our files
	scripts/deps --check perf
	scripts/tree

refresh:	## write edits in build/linux back to patches/ [PATCH=name]
	scripts/refresh $(PATCH)

deps:	## install the packages that "make" and scripts/vm need
	scripts/deps $(SOURCE) perf kernel vm cache

build/stamp/kernel build/stamp/perf build/stamp/selftests build/base.id: tree ;

build/perf: build/stamp/perf scripts/build-perf
	echo "  PERF    $@" >&2
	scripts/build-perf build/linux build/obj/perf
	install build/linux/tools/perf/perf-archive.sh $@-archive
	cp build/obj/perf/perf $@.new
	mv $@.new $@

python:
	$(MAKE) -C tools/perf/libperf_marker O=$(CURDIR)/build

build/images/base: build/base.id
	scripts/build-kernel base

build/images/%: $(KERNEL_INPUTS)
	scripts/deps --check kernel $(filter arm64,$*)
	scripts/build-kernel $*

build/arm64/sysroot: scripts/arm64-sysroot
	scripts/deps --check arm64
	scripts/arm64-sysroot
	touch $@

build/arm64/perf: build/stamp/perf build/arm64/sysroot
	echo "  PERF    $@" >&2
	PKG_CONFIG_SYSROOT_DIR=$(CURDIR)/build/arm64/sysroot \
	PKG_CONFIG_LIBDIR=$(CURDIR)/build/arm64/sysroot/usr/lib/aarch64-linux-gnu/pkgconfig \
	scripts/build-perf build/linux build/obj/arm64 ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- \
		PKG_CONFIG=pkg-config CC="$(CURDIR)/scripts/lib/arm64-cc" $(CURDIR)/build/obj/arm64/perf
	cp build/obj/arm64/perf $@

# Our ABI headers, as "make headers_install" would export them
build/uapi: build/stamp/selftests
	mkdir -p $@/linux
	cp build/linux/include/uapi/linux/perf_*.h $@/linux
	touch $@

# The peers that tests and benchmarks compare with
build/stock/perf: build/base.id
	echo "  PERF    $@" >&2
	scripts/build-perf build/base build/obj/stock-perf
	install -D build/obj/stock-perf/perf $@

build/stock/rtla: build/base.id
	mkdir -p build/obj/rtla
	MAKEFLAGS= make -s -C build/base/tools/tracing/rtla O=$(CURDIR)/build/obj/rtla >&2
	install -D build/obj/rtla/rtla $@

clean:	## remove build/
	rm -rf build

help:	## this list
	sed -n 's/^\([a-z_.-]*\):.*## /\1\t/p' Makefile | expand -t 24
	echo 'BASE=path builds against another Linux tree or tarball: 6.12, or 7.3 for the kernel.'

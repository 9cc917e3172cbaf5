# SPDX-License-Identifier: GPL-2.0
# The work is done in scripts/. "make help" lists the targets.

PREFIX ?= /usr/local
export BASE FUZZ JOBS

SOURCE := $(if $(BASE),,source)
KERNEL_INPUTS := build/stamp/kernel scripts/build-kernel $(wildcard scripts/config/*.config)

MAKEFLAGS += --silent --no-builtin-rules --no-print-directory
.NOTPARALLEL:
.DELETE_ON_ERROR:
.PHONY: all perf kernel tree refresh deps clean help

all: perf kernel	## build the guest kernel and build/perf
perf: build/perf	## build the tool alone
kernel: build/images/default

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
	cp build/obj/perf/perf $@.new
	mv $@.new $@

build/images/base: build/base.id
	scripts/build-kernel base

build/images/%: $(KERNEL_INPUTS)
	scripts/deps --check kernel
	scripts/build-kernel $*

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
	sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

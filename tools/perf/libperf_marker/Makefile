# SPDX-License-Identifier: GPL-2.0
# libperf_marker.so, and in $(O)/python the module that loads it

O	?= .
prefix	?= /usr/local
libdir	?= $(prefix)/lib
CFLAGS	?= -O2 -g
PYTHON	?= python3
SONAME	:= libperf_marker.so.1

# Where this Python looks below the prefix, or else where it would by default
pythondir ?= $(shell $(PYTHON) -c 'import site, sysconfig; \
	print(*[d for d in site.getsitepackages() if d.startswith("$(prefix)/lib")][:1] or \
	[sysconfig.get_path("purelib", "posix_prefix", {"base": "$(prefix)"})])')

all: $(O)/$(SONAME) $(O)/python/perf_marker/__init__.py

# It is never unloaded, since it would leave its memory behind.  Other TLS models
# may call malloc(), which a signal handler must not.
$(O)/$(SONAME): libperf_marker.c ../include/perf/perf_marker.h
	mkdir -p $(O)
	$(CC) $(CPPFLAGS) $(CFLAGS) -Wall -Wextra -fno-omit-frame-pointer -fPIC -I../include \
		-ftls-model=initial-exec $(LDFLAGS) -shared \
		-Wl,-soname,$(SONAME),-z,nodelete,-z,now -o $@ $<
	ln -sf $(SONAME) $(O)/libperf_marker.so

$(O)/python/perf_marker/__init__.py: perf_marker/__init__.py
	install -D -m 644 -t $(@D) $< perf_marker/py.typed
	ln -sf ../../$(SONAME) $(@D)

install: all
	install -D -m 644 -t $(DESTDIR)$(libdir) $(O)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(libdir)/libperf_marker.so
	install -d $(DESTDIR)$(libdir)/pkgconfig
	sed 's|@prefix@|$(prefix)|; s|@libdir@|$(libdir)|' perf_marker.pc.in | \
		install -m 644 /dev/stdin $(DESTDIR)$(libdir)/pkgconfig/perf_marker.pc
	install -D -m 644 -t $(DESTDIR)$(pythondir)/perf_marker perf_marker/__init__.py \
		perf_marker/py.typed
	ln -sfr $(DESTDIR)$(libdir)/$(SONAME) $(DESTDIR)$(pythondir)/perf_marker

.PHONY: all install

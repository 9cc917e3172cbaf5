# SPDX-License-Identifier: GPL-2.0
# Builds the fuzz targets into build/fuzz. tests/fuzz/run uses it.
top := $(abspath ../..)
out := $(top)/build/fuzz
tools := $(top)/build/linux/tools

CC := clang
CFLAGS := -std=gnu11 -D_GNU_SOURCE -g -O1 -Wall -Werror -fno-strict-aliasing \
	-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	$(addprefix -I$(tools)/,include include/uapi lib lib/perf/include perf perf/util)

readers := $(shell find $(addprefix $(tools)/perf/util/,text walltime logs) -name '*.c')
helpers := $(addprefix $(tools)/perf/util/,hashmap.c strbuf.c marker/memory.c) \
	$(addprefix $(tools)/lib/,ctype.c perf/lib.c str_error_r.c vsprintf.c zalloc.c)
objects := $(patsubst $(tools)/%.c,$(out)/obj/%.o,$(readers) $(helpers)) $(out)/obj/fuzz.o
targets := $(addprefix $(out)/,stamp log table ring)

all: $(targets)

$(targets): $(out)/%: $(out)/obj/%.o $(objects)
	$(CC) -fsanitize=fuzzer,address,undefined -o $@ $^ -lz -lm

$(out)/obj/%.o: $(tools)/%.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

$(out)/obj/%.o: %.c
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(objects:.o=.d) $(patsubst $(out)/%,$(out)/obj/%.d,$(targets))

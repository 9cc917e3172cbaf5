// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/text/array.h"
#include "util/span/name.h"
#include "util/span/profile.h"
#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/hashmap.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/symbol.h"

struct span_stacks {
	int			max_depth;
	/* In these two sets a member is its own key. */
	struct hashmap		functions;
	struct hashmap		frames;
	struct hashmap		function_by_symbol;
	/* The callers of the sample at hand, in the cursor's order */
	struct span_function	**chain;
	size_t			alloc_chain;
};

static const char * const system_dsos[] = {
	"[", "libc.so", "libc-", "ld-", "libm.so", "libm-", "libpthread", "libstdc++", "libgcc_s",
};

static size_t function_hash(long key, void *ctx __maybe_unused)
{
	const struct span_function *function = (void *)key;

	return (size_t)function->name * 31 + (size_t)function->dso;
}

static bool function_equal(long a, long b, void *ctx __maybe_unused)
{
	const struct span_function *left = (void *)a, *right = (void *)b;

	return left->name == right->name && left->dso == right->dso;
}

static size_t frame_hash(long key, void *ctx __maybe_unused)
{
	const struct span_frame *frame = (void *)key;

	return (size_t)frame->function * 31 + (size_t)frame->caller;
}

static bool frame_equal(long a, long b, void *ctx __maybe_unused)
{
	const struct span_frame *left = (void *)a, *right = (void *)b;

	return left->function == right->function && left->caller == right->caller;
}

static size_t address_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool address_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static void *set__findnew(struct hashmap *set, const void *probe, size_t size)
{
	void *member;

	if (hashmap__find(set, probe, &member))
		return member;

	member = memdup(probe, size);
	if (member && hashmap__add(set, member, member))
		zfree(&member);
	return member;
}

static void set__clear(struct hashmap *set)
{
	struct hashmap_entry *cur;
	size_t bucket;

	hashmap__for_each_entry(set, cur, bucket)
		free(cur->pvalue);
	hashmap__clear(set);
}

static bool is_system_dso(const struct dso *dso)
{
	if (!dso || dso__kernel(dso))
		return true;

	for (size_t i = 0; i < ARRAY_SIZE(system_dsos); i++) {
		if (strstarts(dso__short_name(dso), system_dsos[i]))
			return !strstarts(dso__short_name(dso), "[JIT]");
	}
	return false;
}

/* What has no symbol is one function for each file. */
static struct span_function *span_stacks__function(struct span_stacks *stacks, struct map *map,
						   const struct symbol *sym)
{
	const struct dso *dso = map ? map__dso(map) : NULL;
	struct span_function probe, *function;

	if (sym && hashmap__find(&stacks->function_by_symbol, sym, &function))
		return function;

	probe = (struct span_function){
		.name	= span_name__intern(sym ? sym->name : "[unknown]"),
		.dso	= span_name__intern(dso ? dso__short_name(dso) : "[unknown]"),
		.system	= is_system_dso(dso),
	};
	if (!probe.name || !probe.dso)
		return NULL;

	function = set__findnew(&stacks->functions, &probe, sizeof(probe));
	if (function && sym && hashmap__add(&stacks->function_by_symbol, sym, function))
		return NULL;
	return function;
}

static int span_stacks__call(struct span_stacks *stacks, struct span_frame **frame,
			     struct span_function *function)
{
	const struct span_frame probe = { .function = function, .caller = *frame };

	*frame = function ? set__findnew(&stacks->frames, &probe, sizeof(probe)) : NULL;
	return *frame ? 0 : -ENOMEM;
}

static int span_stacks__resolve_chain(struct span_stacks *stacks, struct evsel *evsel,
				      struct perf_sample *sample, struct addr_location *al,
				      struct span_frame **frame)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	bool callee_first = callchain_param.order == ORDER_CALLEE;
	struct callchain_cursor_node *node;
	struct symbol *parent = NULL;
	size_t nr = 0;
	int err = 0;

	/* A sample whose chain cannot be read still has its own function. */
	if (sample__resolve_callchain(sample, cursor, &parent, evsel, al, stacks->max_depth))
		return 0;

	callchain_cursor_commit(cursor);
	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor)) {
		/* Code without frame pointers leaves addresses that are in no file. */
		if (!node->ms.map)
			continue;
		if (array__make_room(stacks->chain, nr, stacks->alloc_chain))
			return -ENOMEM;
		stacks->chain[nr++] = span_stacks__function(stacks, node->ms.map, node->ms.sym);
	}

	for (size_t i = 0; i < nr && !err; i++)
		err = span_stacks__call(stacks, frame,
					stacks->chain[callee_first ? nr - 1 - i : i]);
	return err;
}

int span_stacks__resolve(struct span_stacks *stacks, struct machine *machine, struct evsel *evsel,
			 struct perf_sample *sample, struct span_frame **frame)
{
	struct span_function *sampled;
	struct addr_location al;
	int err = 0;

	*frame = NULL;
	addr_location__init(&al);
	if (machine__resolve(machine, &al, sample) < 0 || al.filtered)
		goto out;

	if (sample->callchain && symbol_conf.use_callchain)
		err = span_stacks__resolve_chain(stacks, evsel, sample, &al, frame);
	if (err)
		goto out;

	/* The chain may be missing, or hold user space only. */
	sampled = span_stacks__function(stacks, al.map, al.sym);
	for (const struct span_frame *f = *frame; f; f = f->caller) {
		if (f->function == sampled)
			goto out;
	}
	err = span_stacks__call(stacks, frame, sampled);
out:
	addr_location__exit(&al);
	return err;
}

void span_stacks__forget_symbols(struct span_stacks *stacks)
{
	hashmap__clear(&stacks->function_by_symbol);
}

struct span_stacks *span_stacks__new(int max_depth)
{
	struct span_stacks *stacks = zalloc(sizeof(*stacks));

	if (!stacks)
		return NULL;

	stacks->max_depth = max_depth;
	hashmap__init(&stacks->functions, function_hash, function_equal, NULL);
	hashmap__init(&stacks->frames, frame_hash, frame_equal, NULL);
	hashmap__init(&stacks->function_by_symbol, address_hash, address_equal, NULL);
	return stacks;
}

void span_stacks__delete(struct span_stacks *stacks)
{
	if (!stacks)
		return;

	set__clear(&stacks->functions);
	set__clear(&stacks->frames);
	hashmap__clear(&stacks->function_by_symbol);
	free(stacks->chain);
	free(stacks);
}

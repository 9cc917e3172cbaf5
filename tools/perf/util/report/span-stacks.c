// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-stacks.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/text/array.h"
#include "util/text/intern.h"
#include "util/span/name.h"
#include "util/span/profile.h"
#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/sample.h"
#include "util/symbol.h"
#include "util/thread.h"

struct span_stacks {
	int			max_depth;
	bool			by_name;
	/* By name and file, by function and caller, and pointers to functions by symbol */
	struct intern_table	functions;
	struct intern_table	frames;
	struct intern_table	symbols;
	/* The callers of the sample at hand, in the cursor's order */
	struct span_function	**chain;
	size_t			alloc_chain;
};

static const char * const system_dsos[] = {
	"[", "libc.so", "libc-", "ld-", "libm.so", "libm-", "libpthread", "libstdc++", "libgcc_s",
};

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
	struct span_function **known = intern__findnew_pair(&stacks->symbols, sym, dso);
	const char *name, *file;
	bool system;

	if (!known || *known)
		return known ? *known : NULL;

	system = is_system_dso(dso);
	name = span_name__intern(sym ? sym->name : "[unknown]");
	file = span_name__intern(dso ? dso__short_name(dso) : "[unknown]");
	if (name && file)
		*known = intern__findnew_pair(&stacks->functions, name,
					      stacks->by_name && sym && !system ? NULL : file);
	if (*known) {
		(*known)->name = name;
		(*known)->dso = file;
		(*known)->kernel = dso && dso__kernel(dso);
		(*known)->system = system;
	}
	return *known;
}

static int span_stacks__call(struct span_stacks *stacks, struct span_frame **frame,
			     struct span_function *function)
{
	struct span_frame *caller = *frame;

	*frame = function ? intern__findnew_pair(&stacks->frames, function, caller) : NULL;
	if (!*frame)
		return -ENOMEM;

	(*frame)->function = function;
	(*frame)->caller = caller;
	return 0;
}

static int span_stacks__follow(struct span_stacks *stacks, struct evsel *evsel,
			       struct perf_sample *sample, struct thread *thread,
			       struct span_frame **frame)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	bool callee_first = callchain_param.order == ORDER_CALLEE;
	struct callchain_cursor_node *node;
	size_t nr = 0;
	int err = 0;

	if (!cursor)
		return -ENOMEM;
	/* A sample whose chain cannot be read still has its own function. */
	if (thread__resolve_callchain(thread, cursor, evsel, sample, NULL, NULL, stacks->max_depth))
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
		err = span_stacks__follow(stacks, evsel, sample, al.thread, frame);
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

int span_stacks__resolve_chain(struct span_stacks *stacks, struct machine *machine,
			       struct evsel *evsel, const struct perf_sample *sample, bool unwind,
			       struct span_frame **frame)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	struct perf_sample copy = *sample;
	int err;

	*frame = NULL;
	if (!unwind)
		copy.user_stack.size = 0;
	err = thread ? span_stacks__follow(stacks, evsel, &copy, thread, frame) : -ENOMEM;
	thread__put(thread);
	return err;
}

void span_stacks__ignore_files(struct span_stacks *stacks)
{
	stacks->by_name = true;
}

void span_stacks__forget_symbols(struct span_stacks *stacks)
{
	intern__clear(&stacks->symbols);
}

struct span_stacks *span_stacks__new(int max_depth)
{
	struct span_stacks *stacks = zalloc(sizeof(*stacks));

	if (!stacks)
		return NULL;

	stacks->max_depth = max_depth;
	intern__init(&stacks->functions, sizeof(struct span_function));
	intern__init(&stacks->frames, sizeof(struct span_frame));
	intern__init(&stacks->symbols, sizeof(struct span_function *));
	return stacks;
}

void span_stacks__delete(struct span_stacks *stacks)
{
	if (!stacks)
		return;

	intern__clear(&stacks->functions);
	intern__clear(&stacks->frames);
	intern__clear(&stacks->symbols);
	free(stacks->chain);
	free(stacks);
}

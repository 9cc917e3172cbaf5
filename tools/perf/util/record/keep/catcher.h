/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_KEEP_CATCHER_H
#define __PERF_RECORD_KEEP_CATCHER_H

/*
 * Pairs spans as they happen, and decides which stretches of the window are
 * written. A catch begins when a span outlasts the limit, and holds the window
 * until all the slow spans that overlap have ended, or until memory is short.
 */

#include <linux/types.h>
#include <stdio.h>

struct catcher;
struct keep_output;
struct record_hooks;
struct span_globs;

/**
 * struct catcher_opts - the user's choices
 * @limit_ns:	a longer span is slow
 * @before_ns:	what is kept ahead of it, or 0 to choose that
 * @globs:	the names of the spans that count
 * @max_memory: for recent records
 * @max_size:	of the output
 */
struct catcher_opts {
	u64			limit_ns;
	u64			before_ns;
	const struct span_globs	*globs;
	u64			max_memory;
	u64			max_size;
};

/* Times are the samples'. Functions that return an int return 0 or a negative errno. */
struct catcher *catcher__new(const struct catcher_opts *opts, struct record_hooks *hooks,
			     struct keep_output *output);
void catcher__delete(struct catcher *c);

/* Takes what perf record would have written. */
int catcher__add(struct catcher *c, const void *bytes, size_t size);
/* Writes a run without a catch, which makes the output readable until the first replaces it. */
int catcher__write_empty(struct catcher *c);
/* Every record up to @time_ns has been added. */
int catcher__advance(struct catcher *c, u64 time_ns);
/* Keeps all that is in memory, up to @time_ns. */
void catcher__keep_now(struct catcher *c, u64 time_ns);
/* No more records will come. */
int catcher__finish(struct catcher *c, u64 time_ns);

/* "204811 spans, p50 102 us, p99 1.2 ms, max 412 ms; 3 over 200 ms". Returns that last number. */
u64 catcher__describe(const struct catcher *c, char *buf, size_t size);

#endif /* __PERF_RECORD_KEEP_CATCHER_H */

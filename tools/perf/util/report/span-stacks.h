/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_REPORT_SPAN_STACKS_H
#define __PERF_REPORT_SPAN_STACKS_H

#include <stdbool.h>

struct evsel;
struct machine;
struct perf_sample;
struct span_frame;

/* The call stacks of samples, by name: they outlive the session that they came from. */
struct span_stacks;

struct span_stacks *span_stacks__new(int max_depth);
void span_stacks__delete(struct span_stacks *stacks);

/* Tell functions apart by name alone, as two builds of a program may be two files. */
void span_stacks__ignore_files(struct span_stacks *stacks);

/* Call when the symbols seen so far may be freed. */
void span_stacks__forget_symbols(struct span_stacks *stacks);

/*
 * Sets @frame to the sample's innermost frame, or to NULL if an option such as
 * --dsos filters it out. Returns 0 or a negative errno.
 */
int span_stacks__resolve(struct span_stacks *stacks, struct machine *machine, struct evsel *evsel,
			 struct perf_sample *sample, struct span_frame **frame);

/* Its call chain alone, whatever the filters. A user stack is left alone unless @unwind. */
int span_stacks__resolve_chain(struct span_stacks *stacks, struct machine *machine,
			       struct evsel *evsel, const struct perf_sample *sample, bool unwind,
			       struct span_frame **frame);

#endif /* __PERF_REPORT_SPAN_STACKS_H */

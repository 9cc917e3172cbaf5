/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_EXPLAIN_H
#define __PERF_LATENCY_EXPLAIN_H

#include <stdbool.h>
#include <stddef.h>
#include "util/latency/window.h"

enum latency_event_type {
	LATENCY_EVENT_ENTER,
	/* Of a handler whose exit is not traced. It lasts until the next event. */
	LATENCY_EVENT_ENTER_LEAF,
	LATENCY_EVENT_EXIT,
	/* To another thread, and back to the loop */
	LATENCY_EVENT_SWITCH,
	LATENCY_EVENT_RESUME,
	LATENCY_EVENT_NMI,
};

/* Here all times are in nanoseconds since the start of the window. */
struct latency_event {
	s64			time_ns;
	enum latency_event_type	type;
	struct latency_source	source;
};

/* Between two reads of the counter. It is @blind if its events may be missing. */
struct latency_interval {
	s64	start_ns;
	s64	end_ns;
	u32	smi;
	bool	blind;
};

/*
 * Adds to @window an interval that its summary has in loops and sum_ns only,
 * given the events inside it. With @os, the kernel's time makes gaps too.
 */
void latency_window__explain(struct latency_window *window, bool os,
			     const struct latency_interval *interval,
			     const struct latency_event *events, size_t nr_events);

/* Gives @window steal time that is known only to within @tick_ns. */
void latency_window__add_steal(struct latency_window *window, u64 steal_ns, u64 tick_ns);

#endif /* __PERF_LATENCY_EXPLAIN_H */

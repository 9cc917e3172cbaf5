/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_TRACE_H
#define __PERF_LATENCY_TRACE_H

#include "util/latency/explain.h"

struct latency_tracepoints;
struct perf_event_mmap_page;

#define LATENCY_MAX_TRACEPOINTS	32

/**
 * struct latency_trace - what the kernel does on one CPU. All zeroes is closed.
 * @tracepoints: what is traced
 * @fds:	 a group, led by the first
 * @nr_fds:	 how many
 * @ring:	 of the group
 * @running_ns:	 for how long the group has run
 * @nmi_handler: the one that each NMI calls first
 * @self:	 the loop's thread, as the tracepoints number it
 * @events:	 of the latest window, in order
 * @nr_events:	 how many
 * @alloc:	 how many there is room for
 * @switched:	 the loop's thread lost the CPU in that window
 * @overflowed:	 its last events may be missing
 */
struct latency_trace {
	const struct latency_tracepoints	*tracepoints;
	int					fds[LATENCY_MAX_TRACEPOINTS];
	unsigned int				nr_fds;
	struct perf_event_mmap_page		*ring;
	u64					running_ns;
	u64					nmi_handler;
	u64					self;
	struct latency_event			*events;
	size_t					nr_events;
	size_t					alloc;
	bool					switched;
	bool					overflowed;
};

/* Reads their formats from tracefs. Returns what free() takes, or an ERR_PTR(). */
struct latency_tracepoints *latency_tracepoints__new(void);
bool latency_tracepoints__have_nmi(const struct latency_tracepoints *tracepoints);

/* Returns 0 or a negative errno, which is -ENODEV for a CPU that is offline. */
int latency_trace__open(struct latency_trace *trace, const struct latency_tracepoints *tracepoints,
			unsigned int cpu);
void latency_trace__close(struct latency_trace *trace);

/* The rest is called on that CPU, which so gets no IPI. They do nothing if it is closed. */
void latency_trace__start(struct latency_trace *trace);
/* Whether the window has to end, so that no event is lost */
bool latency_trace__filling(const struct latency_trace *trace);
/*
 * Reads the events, with their times since @start_ns on CLOCK_MONOTONIC_RAW.
 * Returns 0, -ENOMEM, or -ENODEV if the CPU has been offline, which ends tracing.
 */
int latency_trace__stop(struct latency_trace *trace, u64 start_ns);

#endif /* __PERF_LATENCY_TRACE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_MEASURE_H
#define __PERF_LATENCY_MEASURE_H

#include <linux/types.h>

struct latency_result;
struct latency_window;

/*
 * Both are called in the caller's own thread, never at real-time priority.
 * A negative errno from either ends the run and is returned; a positive value
 * ends it as interrupted.
 */
struct latency_observer {
	/* After each window has been added to the result. */
	int	(*window)(void *data, const struct latency_window *window);
	/* About ten times a second. */
	int	(*tick)(void *data, u64 elapsed_ns);
	void	*data;
};

enum latency_support {
	LATENCY_SUPPORTED,
	LATENCY_NO_PRIVILEGE,
	LATENCY_NO_PERF_ACCESS,
	LATENCY_NO_REALTIME,
	LATENCY_NO_KERNEL,
	LATENCY_BROKEN,		/* errno says how */
};

/* Tries all that a run needs, with a window of a microsecond. */
enum latency_support latency__probe(void);

/* Carries out @result's settings and fills it in, short of finishing it. */
int latency__measure(struct latency_result *result, const struct latency_observer *observer);

#endif /* __PERF_LATENCY_MEASURE_H */

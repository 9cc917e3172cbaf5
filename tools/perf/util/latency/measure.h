/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_MEASURE_H
#define __PERF_LATENCY_MEASURE_H

#include <linux/types.h>

struct latency_result;
struct latency_settings;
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

/* Sets the best method that this kernel has. Returns 0, or -EPERM after saying why. */
int latency__choose_method(struct latency_settings *settings);

/* Carries out @result's settings and fills it in, short of finishing it. */
int latency__measure(struct latency_result *result, const struct latency_observer *observer);

#endif /* __PERF_LATENCY_MEASURE_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_METHOD_H
#define __PERF_LATENCY_METHOD_H

#include <linux/types.h>

struct latency_result;
struct latency_window;

/**
 * struct latency_method_ops - a way to watch CPUs
 * @open:    prepares for the CPUs of @result. Returns the state, or an ERR_PTR()
 * @measure: is called on the CPU at @idx in result->cpus, at SCHED_FIFO:99, with
 *	     a zeroed @window, and lets the CPU rest afterwards. Returns 0, a
 *	     LATENCY_OBSTACLE_* if there is no window, or a negative errno
 * @close:   frees the state
 */
struct latency_method_ops {
	void	*(*open)(const struct latency_result *result);
	int	(*measure)(void *state, unsigned int idx, u64 width_ns,
			   struct latency_window *window);
	void	(*close)(void *state);
};

extern const struct latency_method_ops latency_irqs_off_ops, latency_traced_ops;

/* Tries the ioctl for a microsecond. Returns 0, -EPERM if it refuses us, or another -errno. */
int latency_irqs_off__probe(void);

#endif /* __PERF_LATENCY_METHOD_H */

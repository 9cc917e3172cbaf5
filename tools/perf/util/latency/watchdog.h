/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_WATCHDOG_H
#define __PERF_LATENCY_WATCHDOG_H

#include <linux/types.h>

struct latency_result;
struct latency_watchdog;
struct latency_window;

/* Returns what free() takes, which is NULL if the watchdog raises no NMIs. */
struct latency_watchdog *latency_watchdog__new(const struct latency_result *result);
/* Marks the NMIs of @window if they were the watchdog's. @elapsed_ns is since the start. */
void latency_watchdog__mark(struct latency_watchdog *watchdog, struct latency_window *window,
			    u64 elapsed_ns);

#endif /* __PERF_LATENCY_WATCHDOG_H */

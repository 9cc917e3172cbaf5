/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PATTERNS_H
#define __PERF_LATENCY_PATTERNS_H

#include "util/latency/result.h"

/* Finishes @result, and finds its stalls and periods. Returns 0 or -ENOMEM. */
int latency_result__analyze(struct latency_result *result);

/* The index of a period of about this length, or -1. */
int latency_result__period_like(const struct latency_result *result, u64 period_ns,
				enum latency_cause cause);

/* Fills @gaps, and counts them. Of a stall it takes only the longest gap. */
unsigned int latency_result__longest_first(const struct latency_result *result,
					   struct latency_gap **gaps);

/* Sets the bits, of LATENCY_MAX_CPUS, of the CPUs that were hit. */
void latency_result__stall_cpus(const struct latency_result *result, unsigned int stall,
				unsigned long *cpus);
void latency_result__period_cpus(const struct latency_result *result, unsigned int period,
				 unsigned long *cpus);

#endif /* __PERF_LATENCY_PATTERNS_H */

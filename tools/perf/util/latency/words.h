/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_WORDS_H
#define __PERF_LATENCY_WORDS_H

#include "util/latency/result.h"
#include "util/walltime/duration.h"

/*
 * The phrases that the printers share. They are returned by value, so that
 * several can be the arguments of one printf().
 */
struct latency_words {
	char	s[512];
};

/* In the reader's time zone, and for JSON in UTC. */
struct latency_words latency_words__tod(s64 wall_ns);
struct latency_words latency_words__utc(s64 wall_ns);
/* "0,2-5", of LATENCY_MAX_CPUS bits. */
struct latency_words latency_words__cpus(const unsigned long *cpus);
struct latency_words latency_words__period(const struct latency_result *result,
					   unsigned int period);
/* "traced, with interrupts on" */
struct latency_words latency_words__method(const struct latency_settings *settings);
/* "irq local_timer", fit for a terminal */
struct latency_words latency_words__source(const struct latency_source *source);
/* "nmi", or with --os its parts: "kernel: thread worker 2 ms, irq local_timer 9 us" */
struct latency_words latency_words__cause(const struct latency_gap *gap);
/* Which CPUs were kept from being measured; empty if none was. */
struct latency_words latency_words__obstacle(const struct latency_result *result,
					     enum latency_obstacle obstacle);
/* Why the verdict is what it is, and "FAIL: " before that. */
struct latency_words latency_words__reason(const struct latency_result *result);
struct latency_words latency_words__verdict(const struct latency_result *result);

#endif /* __PERF_LATENCY_WORDS_H */

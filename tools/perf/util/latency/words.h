/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_WORDS_H
#define __PERF_LATENCY_WORDS_H

#include "util/latency/result.h"

/*
 * The phrases that the printers share. They are returned by value, so that
 * several can be the arguments of one printf().
 */
struct latency_words {
	char	s[256];
};

/* To four digits: "53 ns", "12.5 us", "200.3 ms", "2 h". */
struct latency_words latency_words__time(u64 ns);
/* In the reader's time zone, and for JSON in UTC. */
struct latency_words latency_words__tod(s64 wall_ns);
struct latency_words latency_words__utc(s64 wall_ns);
/* "0,2-5", of LATENCY_MAX_CPUS bits. */
struct latency_words latency_words__cpus(const unsigned long *cpus);
struct latency_words latency_words__period(const struct latency_result *result,
					   unsigned int period);
/* Which CPUs were kept from being measured; empty if none was. */
struct latency_words latency_words__obstacle(const struct latency_result *result,
					     enum latency_obstacle obstacle);
/* "FAIL: ...", with the reason. */
struct latency_words latency_words__verdict(const struct latency_result *result);

#endif /* __PERF_LATENCY_WORDS_H */

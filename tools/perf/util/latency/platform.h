/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PLATFORM_H
#define __PERF_LATENCY_PLATFORM_H

#include <stdbool.h>
#include <stddef.h>

/* The first say which machine it is, and the others how it is tuned. */
#define LATENCY_NR_IDENTITY_FACTS	8
#define LATENCY_NR_FACTS		14
#define LATENCY_FACT_SIZE		192

/* A fact that the machine does not tell is empty. */
struct latency_platform {
	char	facts[LATENCY_NR_FACTS][LATENCY_FACT_SIZE];
};

/* @cpus are those to be measured. @idle_held_off is whether /dev/cpu_dma_latency is held. */
void latency_platform__read(struct latency_platform *platform, const unsigned long *cpus,
			    bool idle_held_off);
/* Facts come from firmware and from files, so they are stored fit for a terminal. */
void latency_platform__set(struct latency_platform *platform, unsigned int fact, const char *text,
			   size_t len);

/* A mask for perf_hwlat::known, without the counts that mean nothing on this machine */
unsigned int latency_platform__known(const struct latency_platform *platform);

/* Adds the CPUs of isolcpus= and nohz_full= to @cpus. */
void latency_cpus__isolated(unsigned long *cpus);

/* A fact's key in JSON, and its label in a report. */
const char *latency_platform__key(unsigned int fact);
const char *latency_platform__label(unsigned int fact);

#endif /* __PERF_LATENCY_PLATFORM_H */

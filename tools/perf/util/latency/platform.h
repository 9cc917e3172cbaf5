/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_LATENCY_PLATFORM_H
#define __PERF_LATENCY_PLATFORM_H

#define LATENCY_NR_FACTS	8

/* Which machine was measured. A fact that it does not tell is empty. */
struct latency_platform {
	char	facts[LATENCY_NR_FACTS][192];
};

void latency_platform__read(struct latency_platform *platform);
/* Facts come from firmware and from files, so they are stored fit for a terminal. */
void latency_platform__set(struct latency_platform *platform, unsigned int fact, const char *text);

/* A fact's key in JSON, and its label in a report. */
const char *latency_platform__key(unsigned int fact);
const char *latency_platform__label(unsigned int fact);

#endif /* __PERF_LATENCY_PLATFORM_H */

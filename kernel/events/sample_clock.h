/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_SAMPLE_CLOCK_H
#define _KERNEL_EVENTS_SAMPLE_CLOCK_H

#include <linux/perf_event.h>

static inline bool has_sample_clock(u64 sample_type)
{
	return IS_ENABLED(CONFIG_PERF_SAMPLE_CLOCK) &&
	       unlikely(sample_type & PERF_SAMPLE_CLOCK_RAW);
}

/* The bits of @sample_type that make a valid request for a second timestamp. */
static inline u64 perf_sample_clock_bits(u64 sample_type)
{
	u64 clock = sample_type & PERF_SAMPLE_CLOCK_MASK;

	if (!has_sample_clock(sample_type) || clock > PERF_SAMPLE_CLOCK_TAI)
		return 0;

	return PERF_SAMPLE_CLOCK_RAW | clock;
}

u64 perf_sample_clock(u64 sample_type);

#endif /* _KERNEL_EVENTS_SAMPLE_CLOCK_H */

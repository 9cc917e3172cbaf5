// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_SAMPLE_CLOCK_RAW: a second timestamp in a sample.
 */
#include <linux/timekeeping.h>

#include "sample_clock.h"

/*
 * Samples are taken in NMIs and inside the timekeeper's own write section, so
 * only the latched readers will do.
 *
 * The caller does not note the value in perf_sample_data::sample_flags: events
 * that share a perf_sample_data may each have selected another clock.
 */
u64 perf_sample_clock(u64 sample_type)
{
	switch (sample_type & PERF_SAMPLE_CLOCK_MASK) {
	case PERF_SAMPLE_CLOCK_MONOTONIC:
		return ktime_get_mono_fast_ns();
	case PERF_SAMPLE_CLOCK_REALTIME:
		return ktime_get_real_fast_ns();
	case PERF_SAMPLE_CLOCK_BOOTTIME:
		return ktime_get_boot_fast_ns();
	case PERF_SAMPLE_CLOCK_TAI:
		return ktime_get_tai_fast_ns();
	default:
		return ktime_get_raw_fast_ns();
	}
}

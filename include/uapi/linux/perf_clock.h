/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * What read() returns on /dev/perf-clock.
 * See Documentation/userspace-api/perf_clock.rst.
 */
#ifndef _UAPI_LINUX_PERF_CLOCK_H
#define _UAPI_LINUX_PERF_CLOCK_H

#include <linux/types.h>

/**
 * struct perf_clock_step - the clocks' offsets from one instant on
 * @seq:	    rises by one with each step; a jump means that steps were lost
 * @mono_ns:	    the instant, on CLOCK_MONOTONIC
 * @real_offset_ns: CLOCK_REALTIME minus CLOCK_MONOTONIC
 * @boot_offset_ns: CLOCK_BOOTTIME minus CLOCK_MONOTONIC
 * @tai_offset_ns:  CLOCK_TAI minus CLOCK_MONOTONIC
 * @real_step_ns:   how far this step moved CLOCK_REALTIME
 *
 * Like samples, all values ignore time namespaces. The first record that a new
 * reader gets is the latest step, which gives the offsets now in force.
 */
struct perf_clock_step {
	__u64	seq;
	__u64	mono_ns;
	__s64	real_offset_ns;
	__s64	boot_offset_ns;
	__s64	tai_offset_ns;
	__s64	real_step_ns;
};

#endif /* _UAPI_LINUX_PERF_CLOCK_H */

/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The argument of PERF_EVENT_IOC_HWLAT.
 * See Documentation/userspace-api/perf_hwlat.rst.
 */
#ifndef _UAPI_LINUX_PERF_HWLAT_H
#define _UAPI_LINUX_PERF_HWLAT_H

#include <linux/types.h>

#define PERF_HWLAT_DEFAULT_WIDTH_NS	10000000
#define PERF_HWLAT_MAX_WIDTH_NS		100000000
#define PERF_HWLAT_DEFAULT_THRESHOLD_NS	10000
#define PERF_HWLAT_DEFAULT_DUTY_PCT	50
#define PERF_HWLAT_MAX_DUTY_PCT		90
#define PERF_HWLAT_MIN_REST_NS		1000000
#define PERF_HWLAT_MAX_GAPS		512	/* listed for one window */

/* perf_hwlat::known: the causes that this machine can count */
#define PERF_HWLAT_KNOWN_NMI		0x1
#define PERF_HWLAT_KNOWN_SMI		0x2
#define PERF_HWLAT_KNOWN_STEAL		0x4

/**
 * struct perf_hwlat_gap - two successive counter reads that lay too far apart
 * @mono_ns:	 its start on CLOCK_MONOTONIC, outside any time namespace
 * @real_ns:	 its start on CLOCK_REALTIME
 * @duration_ns: its length
 * @steal_ns:	 steal time since the previous gap or the start of the window
 * @smi:	 SMIs since the previous gap or the start of the window
 * @nmi:	 NMIs inside the gap
 */
struct perf_hwlat_gap {
	__u64	mono_ns;
	__s64	real_ns;
	__u64	duration_ns;
	__u64	steal_ns;
	__u32	smi;
	__u32	nmi;
};

/**
 * struct perf_hwlat - one interrupts-off window
 * @flags:	  in: must be 0
 * @duty_pct:	  in: the call rests after the window, so that the window is
 *		  this share of it; 0 for the default
 * @width_ns:	  in: length of the window; 0 for the default
 * @threshold_ns: in: a longer interval is a gap; 0 for the default
 * @gaps:	  in: address of @max_gaps struct perf_hwlat_gap
 * @max_gaps:	  in: may be 0
 * @nr_listed:	  gaps stored at @gaps, oldest first; the longest is among them
 * @cpu:	  the CPU that was measured
 * @known:	  PERF_HWLAT_KNOWN_*; a count whose bit is clear means nothing
 * @mono_ns:	  start of the window on CLOCK_MONOTONIC, outside any time
 *		  namespace
 * @real_ns:	  start of the window on CLOCK_REALTIME
 * @loops:	  number of intervals between successive reads of the counter
 * @min_ns:	  the shortest interval
 * @max_ns:	  the longest interval
 * @sum_ns:	  all intervals together, which is the time measured
 * @nr_gaps:	  number of gaps, listed or not
 * @gap_sum_ns:	  their total length
 * @steal_ns:	  steal time in the window
 * @smi:	  SMIs in the window
 * @nmi:	  NMIs in the window
 * @counter_hz:	  frequency of the counter
 * @__reserved:	  in: must be 0
 */
struct perf_hwlat {
	__u32		flags;
	__u32		duty_pct;
	__u64		width_ns;
	__u64		threshold_ns;
	__aligned_u64	gaps;
	__u32		max_gaps;

	__u32		nr_listed;
	__u32		cpu;
	__u32		known;
	__u64		mono_ns;
	__s64		real_ns;
	__u64		loops;
	__u64		min_ns;
	__u64		max_ns;
	__u64		sum_ns;
	__u64		nr_gaps;
	__u64		gap_sum_ns;
	__u64		steal_ns;
	__u32		smi;
	__u32		nmi;
	__u64		counter_hz;
	__u64		__reserved[3];
};

#endif /* _UAPI_LINUX_PERF_HWLAT_H */

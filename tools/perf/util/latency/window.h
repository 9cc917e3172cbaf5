/* SPDX-License-Identifier: GPL-2.0 */
/* What either method finds in one stretch of watching one CPU. */
#ifndef __PERF_LATENCY_WINDOW_H
#define __PERF_LATENCY_WINDOW_H

#include <linux/perf_hwlat.h>
#include <linux/types.h>

/* Beside PERF_HWLAT_KNOWN_*: the kernel's own interruptions are gaps too. */
#define LATENCY_KNOWN_KERNEL	0x100
/* Of one gap: the kernel took most of it; its NMI was the watchdog's. */
#define LATENCY_MARK_KERNEL	0x200
#define LATENCY_MARK_WATCHDOG	0x400

#define LATENCY_MAX_PARTS	6
#define LATENCY_MAX_NOISE	128

/* Why a CPU missed a turn, or had one that proves nothing. Recordings hold the values. */
enum latency_obstacle {
	LATENCY_OBSTACLE_NONE,
	LATENCY_OBSTACLE_ABSENT,
	LATENCY_OBSTACLE_OFFLINE,
	LATENCY_OBSTACLE_CPUSET,
	LATENCY_OBSTACLE_BUSY,
	LATENCY_OBSTACLE_ENDED,
	LATENCY_OBSTACLE_LATE,
	LATENCY_OBSTACLE_UNTRACED,
	LATENCY_OBSTACLE_LOST,
	LATENCY_NR_OBSTACLES
};

/* Recordings hold these values too, and the next three structures. */
enum latency_kind {
	LATENCY_KIND_OTHER,
	LATENCY_KIND_IRQ,
	LATENCY_KIND_SOFTIRQ,
	LATENCY_KIND_THREAD,
	LATENCY_KIND_NMI,
	LATENCY_KIND_HARDWARE,
	LATENCY_KIND_UNEXPLAINED,
	LATENCY_NR_KINDS
};

/* Who took time. @name is padded with NULs, and is empty if @kind says it all. */
struct latency_source {
	u32	kind;
	char	name[36];
};

struct latency_part {
	struct latency_source	source;
	u64			ns;
};

struct latency_noise {
	struct latency_source	source;
	u64			count;
	u64			total_ns;
	u64			max_ns;
};

/* A gap with its evidence. With --os its @parts add up to it, the longest first. */
struct latency_sighting {
	struct perf_hwlat_gap	gap;
	u32			marks;
	u32			nr_parts;
	struct latency_part	parts[LATENCY_MAX_PARTS];
};

/**
 * struct latency_window - one window
 * @summary:   as the ioctl gives it; its nr_listed counts @gaps
 * @kernel_ns: what the kernel was traced to take
 * @floor_ns:  what entering an interrupt takes, before it can be traced
 * @obstacle:  why some gaps could not be explained, if any
 * @nr_noise:  counts @noise
 * @noise:     the interruptions by source; without --os only the unexplained
 * @gaps:      oldest first; the longest is among them
 */
struct latency_window {
	struct perf_hwlat	summary;
	u64			kernel_ns;
	u64			floor_ns;
	enum latency_obstacle	obstacle;
	unsigned int		nr_noise;
	struct latency_noise	noise[LATENCY_MAX_NOISE];
	struct latency_sighting	gaps[PERF_HWLAT_MAX_GAPS];
};

/* On CLOCK_MONOTONIC */
static inline u64 latency_window__end_ns(const struct latency_window *window)
{
	const struct perf_hwlat *sum = &window->summary;
	u64 unwatched_ns = sum->known & LATENCY_KNOWN_KERNEL ? 0 : window->kernel_ns;

	return sum->mono_ns + sum->sum_ns + unwatched_ns;
}

#endif /* __PERF_LATENCY_WINDOW_H */

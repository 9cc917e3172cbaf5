/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_GAP_H
#define __PERF_SPAN_GAP_H

#include <sys/types.h>
#include <linux/bitops.h>
#include <linux/types.h>

/* Why a recording does not cover some time. These are bits of a mask. */
enum gap_cause {
	GAP_NO_THREAD	= 1 << 0,
	GAP_LOST	= 1 << 1,
	GAP_DAMAGED	= 1 << 2,
	GAP_OVERWRITTEN	= 1 << 3,
	GAP_PAUSED	= 1 << 4,
	GAP_OTHER_CPU	= 1 << 5,
	GAP_OUTSIDE	= 1 << 6,
};

#define NR_GAP_CAUSES	7

enum span_task_state {
	SPAN_TASK_BLOCKED,
	SPAN_TASK_PREEMPTED,
	SPAN_TASK_RUNNING,
	SPAN_TASK_UNKNOWN,
	/* Not seen yet, or exited */
	SPAN_TASK_ABSENT,
};

/* At one time, the first two come before any record and the others after. */
enum gap_edge_kind {
	GAP_TIME_KNOWN,
	GAP_MARKERS_KNOWN,
	GAP_TIME_HIDDEN,
	GAP_MARKERS_HIDDEN,
};

/**
 * struct gap_edge - where a recording stops or starts covering a thread
 * @time_ns:    when
 * @pid:        the thread's process
 * @tid:        the thread, or with GAP_TIME_HIDDEN -1 for all
 * @kind:       an enum gap_edge_kind
 * @state:      with GAP_TIME_KNOWN, the thread's enum span_task_state
 * @causes:     why something is hidden
 * @nr_missing: how many markers may be hidden: 1, or 2 for any number
 */
struct gap_edge {
	u64	time_ns;
	pid_t	pid;
	pid_t	tid;
	u8	kind;
	u8	state;
	u8	causes;
	u8	nr_missing;
};

/* The first of @causes, as a clause that can follow "unknown: " */
static inline const char *gap_causes__text(unsigned int causes)
{
	static const char * const texts[] = {
		"its thread was not recorded",
		"records were lost",
		"the file is damaged or cut off",
		"the buffer was overwritten",
		"recording was paused",
		"not every CPU was recorded",
		"its thread was not being recorded yet, or any more",
	};

	return causes ? texts[__ffs(causes)] : "";
}

#endif /* __PERF_SPAN_GAP_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_GAP_H
#define __PERF_SPAN_GAP_H

#include <linux/bitops.h>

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

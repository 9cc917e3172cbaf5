/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_CHANGE_H
#define __PERF_SPAN_CHANGE_H

/* Whether a percentile of spans' lengths differs between two recordings beyond chance */

#include "util/span/stats.h"

/* The most that the chance may be of finding any change among many, if there is none */
#define SPAN_CHANGE_RISK	0.01

enum span_trend {
	/* The spans are too few for any change to show. */
	SPAN_TREND_UNKNOWN,
	SPAN_TREND_NONE,
	SPAN_TREND_SLOWER,
	SPAN_TREND_FASTER,
};

/* @chance is the p-value, and @best the least that so many spans could give. */
struct span_change {
	enum span_trend	trend;
	double		chance;
	double		best;
};

/*
 * Tests whether one group's percentile is over 1 + @margin times the other's.
 * The trend is provisional until span_changes__settle(). Returns 0 or -ENOMEM.
 */
int span_change__init(struct span_change *change, const struct span_group *old,
		      const struct span_group *new, unsigned int percent, double margin);

/* Allows for the number of tests, and keeps only the trends that then stand. Reorders @changes. */
void span_changes__settle(struct span_change **changes, size_t nr);

#endif /* __PERF_SPAN_CHANGE_H */

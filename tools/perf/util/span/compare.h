/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_COMPARE_H
#define __PERF_SPAN_COMPARE_H

#include "util/span/profile.h"
#include "util/span/stats.h"

/**
 * struct span_typical - what is ordinary for spans of one kind
 * @group:   all of that kind
 * @sum:     over its typical members
 * @profile: their mean profile
 */
struct span_typical {
	const struct span_group	*group;
	struct span_sum		sum;
	struct span_profile	profile;
};

/**
 * struct span_comparison - one span beside the typical one
 * @instance: the span
 * @sum:      of it alone
 * @profile:  likewise
 * @typical:  NULL if no other span is like it
 * @blame:    for the extra weight, or without @typical for all of it
 */
struct span_comparison {
	const struct span_instance	*instance;
	struct span_sum			sum;
	struct span_profile		profile;
	const struct span_typical	*typical;
	struct span_blame		blame;
};

/* Set @set and @period_ns, the sampling period if known, and leave the rest zero. */
struct span_comparer {
	const struct span_set	*set;
	u64			period_ns;
	struct span_groups	groups[SPAN_NR_NAMINGS];
};

void span_comparer__exit(struct span_comparer *comparer);

/* Returns 0 or -ENOMEM; call span_comparison__exit() either way. */
int span_comparison__init(struct span_comparison *comparison, struct span_comparer *comparer,
			  const struct span_instance *instance);
void span_comparison__exit(struct span_comparison *comparison);

#endif /* __PERF_SPAN_COMPARE_H */

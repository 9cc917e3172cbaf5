/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_VERDICT_H
#define __PERF_SPAN_VERDICT_H

/* Why one span was slow, as data: all that --slowest prints. */

#include "util/span/meanwhile.h"
#include "util/span/profile.h"
#include "util/span/stats.h"
#include "util/span/waits.h"

/* Each has a fifth of the extra time, but for the one function that is to blame. */
#define SPAN_MAX_CAUSES	5

/**
 * struct span_cause - a notable part of the extra time
 * @time:     its kind. For SPAN_TIME_UNKNOWN, see span_instance__doubt().
 * @extra:    how much more than is typical; nanoseconds, if the basis gives times
 * @function: the one that ran or waited, or NULL if no one function stands out
 * @stack:    its heaviest stack, from the innermost function on
 * @story:    of the waits that it is made of; its ns is 0 if there are none to tell of
 */
struct span_cause {
	enum span_time			time;
	double				extra;
	const struct span_function	*function;
	const struct span_frame		*stack;
	struct wait_story		story;
};

/* The weight of the samples in a function itself */
struct span_function_row {
	const struct span_function	*function;
	double				weight;
	double				typical;
};

/**
 * struct span_verdict - one span beside the typical one
 * @instance:     the span
 * @members:      the spans that the figures are the mean of: just @instance, as a rule
 * @nr_members:   how many
 * @peers:        the spans of its kind, or NULL if there is no other
 * @nr_typical:   how many others the typical one is the mean of; 0 if there is none
 * @among:        it is one of the typical ones itself
 * @ns:           its time by kind
 * @typical_ns:   likewise
 * @unsampled_ns: the running time in no sample, in it and in the typical one
 * @causes:       largest first
 * @nr_causes:    how many
 * @functions:    heaviest first, in either span
 * @nr_functions: how many
 * @mixed:        many of the samples behind @functions may be another request's
 * @meanwhile:    what ran while it waited to be resumed
 * @profile:      its stacks
 */
struct span_verdict {
	const struct span_instance	*instance;
	const struct span_instance * const *members;
	size_t				nr_members;
	const struct span_group		*peers;
	size_t				nr_typical;
	bool				among;
	u64				ns[SPAN_NR_TIMES];
	double				typical_ns[SPAN_NR_TIMES];
	double				unsampled_ns[2];
	struct span_cause		causes[SPAN_MAX_CAUSES];
	size_t				nr_causes;
	struct span_function_row	*functions;
	size_t				nr_functions;
	bool				mixed;
	struct span_meanwhile		meanwhile;
	struct span_profile		profile;
};

/* Keeps what verdicts share. Set the first three, and leave the rest zero. */
struct span_judge {
	const struct span_set	*set;
	struct span_basis	basis;
	/* The mean time that a sample stands for, or 0 */
	u64			period_ns;
	struct span_groups	groups[SPAN_NR_NAMINGS];
};

void span_judge__exit(struct span_judge *judge);

/* It needs @judge to last. Returns 0 or -ENOMEM; call span_verdict__exit() either way. */
int span_verdict__init(struct span_verdict *verdict, struct span_judge *judge,
		       const struct span_instance *instance);
/*
 * Likewise for the mean of @slow beside that of @fast, which may be of another
 * recording. It sets the times and the causes; @instance is the middle one of
 * @slow, and the stories are its own.
 */
int span_verdict__compare(struct span_verdict *verdict, const struct span_basis *basis,
			  const struct span_group *slow, const struct span_group *fast);
void span_verdict__exit(struct span_verdict *verdict);

#endif /* __PERF_SPAN_VERDICT_H */

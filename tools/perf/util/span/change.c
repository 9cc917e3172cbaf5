// SPDX-License-Identifier: GPL-2.0
/*
 * Lengths follow no known distribution, so this is a quantile test: pool both
 * groups, take the longest, and ask by Fisher's exact test whether too many of
 * those come from one group. The faster group is first stretched by the margin,
 * since whole runs differ in ways that no one run can show.
 */
#include "util/span/change.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/kernel.h>

#define NR_BATCHES	20
/* A tail holds few spans, so it is tried at up to 8 times its share, in half doublings. */
#define NR_TAIL_CUTS	7

/* @nr_long of the group's members are among the longest of the pool. */
struct side {
	const struct span_group	*group;
	double			stretch;
	size_t			nr_long;
};

static double log_choose(double n, double k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* The chance that @hits or more of @drawn are from the @ours rather than the @theirs */
static double fisher(size_t hits, size_t drawn, size_t ours, size_t theirs)
{
	double all = log_choose(ours + theirs, drawn), sum = 0;

	for (; hits <= min(drawn, ours); hits++)
		sum += exp(log_choose(ours, hits) + log_choose(theirs, drawn - hits) - all);
	return sum;
}

static double side__next(const struct side *side, size_t nr_taken)
{
	size_t left = side->group->sum.nr - nr_taken;

	return left ? side->group->members[left - 1]->length_ns * side->stretch : -1;
}

/* Takes as near to @wanted of the longest as can be done without parting equal lengths. */
static void take_longest(struct side sides[2], size_t wanted)
{
	size_t all = sides[0].group->sum.nr + sides[1].group->sum.nr, had, nr[2] = {};

	while ((had = nr[0] + nr[1]) < wanted) {
		double length = fmax(side__next(&sides[0], nr[0]), side__next(&sides[1], nr[1]));

		for (int i = 0; i < 2; i++) {
			while (side__next(&sides[i], nr[i]) == length)
				nr[i]++;
		}
		if (had && (nr[0] + nr[1] == all || nr[0] + nr[1] + had > 2 * wanted))
			break;
		sides[0].nr_long = nr[0];
		sides[1].nr_long = nr[1];
	}
}

static int address_cmp(const void *a, const void *b)
{
	const void *left = *(void * const *)a, *right = *(void * const *)b;

	return (left > right) - (left < right);
}

/*
 * One stall slows many spans in a row, yet is one event. This is how many spans
 * count as one: how much more the long ones vary between batches of consecutive
 * spans than independent ones would (Rao and Scott's design effect).
 */
static double side__clumping(const struct side *side, const struct span_instance **in_order)
{
	size_t nr = side->group->sum.nr, nr_batches = min_t(size_t, nr, NR_BATCHES);
	double share = (double)side->nr_long / nr, squares = 0;
	u64 least_ns;

	if (!side->nr_long || side->nr_long == nr)
		return 1;

	least_ns = side->group->members[nr - side->nr_long]->length_ns;
	for (size_t batch = 1, i = 0; batch <= nr_batches; batch++) {
		double excess = 0;

		for (; i < nr * batch / nr_batches; i++)
			excess += (in_order[i]->length_ns >= least_ns) - share;
		squares += excess * excess;
	}
	return fmax(squares / (nr * share * (1 - share)), 1);
}

/* The least that fisher() can be */
static double best_chance(size_t drawn, size_t ours, size_t theirs)
{
	return fisher(min(drawn, ours), drawn, ours, theirs);
}

/* Lowers @change's figures to those of the first side having so many of the long ones. */
static void try_cut(struct span_change *change, const struct side sides[2],
		    const struct span_instance **in_order[2], size_t wanted, int nr_tries)
{
	double clump = fmax(side__clumping(&sides[0], in_order[0]),
			    side__clumping(&sides[1], in_order[1]));
	size_t hits = lround(sides[0].nr_long / clump), misses = lround(sides[1].nr_long / clump);
	size_t ours = lround(sides[0].group->sum.nr / clump);
	size_t theirs = lround(sides[1].group->sum.nr / clump);

	wanted = min_t(size_t, lround(wanted / clump), ours + theirs);
	change->chance = fmin(change->chance, nr_tries * fisher(hits, hits + misses, ours, theirs));
	change->best = fmin(change->best, nr_tries * best_chance(wanted, ours, theirs));
}

/* Instances are kept in the order of their ends. */
static const struct span_instance **in_time_order(const struct span_group *group)
{
	const struct span_instance **members = calloc(group->sum.nr, sizeof(*members));

	for (size_t i = 0; members && i < group->sum.nr; i++)
		members[i] = group->members[i];
	if (members)
		qsort(members, group->sum.nr, sizeof(*members), address_cmp);
	return members;
}

int span_change__init(struct span_change *change, const struct span_group *old,
		      const struct span_group *new, unsigned int percent, double margin)
{
	bool slower = span_group__percentile_ns(new, percent) >
		      span_group__percentile_ns(old, percent);
	const struct span_group *slow = slower ? new : old, *fast = slower ? old : new;
	const struct span_instance **in_order[] = { in_time_order(slow), in_time_order(fast) };
	size_t nr = slow->sum.nr, all = nr + fast->sum.nr;
	int nr_cuts = percent > 50 ? NR_TAIL_CUTS : 1;
	int err = in_order[0] && in_order[1] ? 0 : -ENOMEM;
	size_t wanted = 0;

	/* Either direction and any cut might have been the one. */
	*change = (struct span_change){ slower ? SPAN_TREND_SLOWER : SPAN_TREND_FASTER, 1, 1 };
	for (int cut = 0; cut < nr_cuts && !err; cut++) {
		struct side sides[] = { { slow, 1, 0 }, { fast, 1 + margin, 0 } };

		wanted = ceil(all * (100 - percent) * exp2(cut / 2.0) / 100);
		take_longest(sides, wanted);
		try_cut(change, sides, in_order, wanted, 2 * nr_cuts);
	}
	free(in_order[0]);
	free(in_order[1]);

	if (span_group__percentile_ns(slow, percent) <=
	    span_group__percentile_ns(fast, percent) * (1 + margin))
		change->chance = 1;
	/* What could never be marked does not count as a test. */
	if (2 * nr_cuts * best_chance(wanted, nr, all - nr) > SPAN_CHANGE_RISK)
		change->trend = SPAN_TREND_UNKNOWN;
	return err;
}

static int chance_cmp(const void *a, const void *b)
{
	const struct span_change *left = *(void * const *)a, *right = *(void * const *)b;

	return (left->chance > right->chance) - (left->chance < right->chance);
}

/* Holm's method, which holds however the tests depend on each other */
void span_changes__settle(struct span_change **changes, size_t nr)
{
	size_t left = 0;
	double worst = 0;

	for (size_t i = 0; i < nr; i++)
		left += changes[i]->trend != SPAN_TREND_UNKNOWN;
	qsort(changes, nr, sizeof(*changes), chance_cmp);

	for (size_t i = 0, nr_tests = left; i < nr; i++) {
		struct span_change *change = changes[i];

		if (change->trend == SPAN_TREND_UNKNOWN)
			continue;
		worst = fmax(worst, fmin(change->chance * left--, 1));
		change->chance = worst;
		if (worst > SPAN_CHANGE_RISK)
			change->trend = change->best * nr_tests > SPAN_CHANGE_RISK ?
					SPAN_TREND_UNKNOWN : SPAN_TREND_NONE;
	}
}

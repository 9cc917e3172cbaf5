// SPDX-License-Identifier: GPL-2.0
/*
 * The two signs of firmware among the listed gaps: several CPUs that stop at
 * once, and gaps that recur with a period.
 */
#include "util/latency/patterns.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>

/* For a @later that does not start before @gap: they share most of their time. */
static bool coincide(const struct latency_gap *gap, const struct latency_gap *later)
{
	u64 shared_ns = min(gap->duration_ns - (later->mono_ns - gap->mono_ns), later->duration_ns);

	return gap->cpu != later->cpu && shared_ns > max(gap->duration_ns, later->duration_ns) / 2;
}

/* Whether @later, which follows @gap in the list, is a gap that starts inside it. */
static bool starts_inside(const struct latency_result *result, const struct latency_gap *gap,
			  const struct latency_gap *later)
{
	return later < result->gaps + result->nr_gaps &&
	       later->mono_ns - gap->mono_ns < gap->duration_ns;
}

static int find_stalls(struct latency_result *result)
{
	result->stalls = calloc(result->nr_gaps / 2 + 1, sizeof(*result->stalls));
	if (!result->stalls)
		return -ENOMEM;

	for (struct latency_gap *gap = result->gaps; gap < result->gaps + result->nr_gaps; gap++) {
		struct latency_stall stall = { .first = gap, .longest = gap, .nr_cpus = 1 };
		struct latency_gap *later;

		if (gap->stall >= 0)
			continue;
		for (later = gap + 1; starts_inside(result, gap, later); later++) {
			if (later->stall >= 0 || !coincide(gap, later))
				continue;
			gap->stall = result->nr_stalls;
			later->stall = result->nr_stalls;
			stall.nr_cpus++;
			if (later->duration_ns > stall.longest->duration_ns)
				stall.longest = later;
		}
		if (stall.nr_cpus > 1)
			result->stalls[result->nr_stalls++] = stall;
	}
	return 0;
}

void latency_result__stall_cpus(const struct latency_result *result, unsigned int stall,
				unsigned long *cpus)
{
	const struct latency_gap *first = result->stalls[stall].first;

	bitmap_zero(cpus, LATENCY_MAX_CPUS);
	for (const struct latency_gap *gap = first; starts_inside(result, first, gap); gap++) {
		if (gap->stall == (int)stall)
			__set_bit(gap->cpu, cpus);
	}
}

void latency_result__period_cpus(const struct latency_result *result, unsigned int period,
				 unsigned long *cpus)
{
	bitmap_zero(cpus, LATENCY_MAX_CPUS);
	for (unsigned int i = 0; i < result->nr_gaps; i++) {
		if (result->gaps[i].period == (int)period)
			__set_bit(result->gaps[i].cpu, cpus);
	}
}

/*
 * A periodic gap is seen only when it falls into a window, so the distances
 * between sightings are whole multiples of the period, and other gaps lie in
 * between. The search takes groups of gaps of one cause and like length, tries
 * fractions of some of the distances as the period, and keeps the fit that
 * chance is least likely to have produced.
 */
#define MIN_SIGHTINGS	4
#define SHORT_SEEDS	4U	/* the shortest distances are tried, */
#define SPREAD_SEEDS	6	/* and this many from all the others, */
#define MAX_DIVISOR	4	/* each divided by up to this */
#define MAX_CHANCE	0.001	/* shared among all the gaps that are at least as long */
#define MAX_STRAYS	3	/* other gaps between two sightings */
#define ANY_CPU		(~0U)

/* A distance may miss a multiple by the period divided by one of these. */
static const unsigned int tolerances[] = { 25, 100, 1000 };

struct fit {
	u64	period_ns;
	/* By how much the worst of the matching distances misses its multiple. */
	u64	slack_ns;
	/* Logarithm of the number of fits as good as this that chance would give. */
	double	log_chance;
};

struct search {
	struct latency_result	*result;
	double			max_log_chance;
	/* Each array has room for all the listed gaps. */
	struct latency_gap	**by_length;
	struct latency_gap	**band;
	struct latency_gap	**group;
	u64			*distances;
	/* About the group at hand. */
	unsigned int		nr_distances;
	u64			longest_ns;
	double			coverage;
};

/* How many periods lie in @distance_ns, or 0 if it is not near a whole number. */
static u64 multiple(u64 distance_ns, u64 period_ns, u64 slack_ns, u64 *miss_ns)
{
	u64 n = (distance_ns + period_ns / 2) / period_ns;

	*miss_ns = llabs((s64)(distance_ns - n * period_ns));
	return *miss_ns <= slack_ns ? n : 0;
}

static double log_choose(unsigned int n, unsigned int k)
{
	return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1);
}

/* The distances ascend, so that each match sharpens the period for the longer ones. */
static u64 sharpen(const struct search *search, u64 period_ns, u64 slack_ns)
{
	u64 total_ns = 0, periods = 0, miss_ns;

	for (unsigned int i = 0; i < search->nr_distances; i++) {
		u64 n = multiple(search->distances[i], period_ns, slack_ns, &miss_ns);

		if (n) {
			total_ns += search->distances[i];
			periods += n;
			/* The sum of a damaged file's times can wrap. */
			period_ns = (total_ns + periods / 2) / periods ?: period_ns;
		}
	}
	return period_ns;
}

static void try_period(const struct search *search, u64 period_ns, u64 slack_ns, struct fit *best)
{
	unsigned int nr = search->nr_distances, matches = 0;
	u64 periods = 0, miss_ns, worst_ns = 1;
	double luck, log_chance;

	period_ns = sharpen(search, period_ns, slack_ns);
	for (unsigned int i = 0; i < nr; i++) {
		u64 n = multiple(search->distances[i], period_ns, slack_ns, &miss_ns);

		if (n) {
			worst_ns = max(worst_ns, miss_ns);
			periods += n;
			matches++;
		}
	}

	/* The rhythm of the windows makes a few times more matches than pure chance. */
	luck = 2.0 * worst_ns / period_ns;
	if (matches < MIN_SIGHTINGS - 1 || matches < 7 * luck * nr)
		return;
	/* Gaps that only keep to a grid, such as a host's tick, leave most of it empty. */
	if (3 * matches < search->coverage * periods)
		return;

	/* One match is free, because the period was made to fit. */
	log_chance = log(min(nr, SHORT_SEEDS + SPREAD_SEEDS) * MAX_DIVISOR) +
		     log_choose(nr, matches) + (matches - 1) * log(luck);
	if (log_chance < best->log_chance)
		*best = (struct fit) { period_ns, worst_ns, log_chance };
}

static void try_seed(const struct search *search, u64 seed_ns, struct fit *best)
{
	for (u64 divisor = 1; divisor <= MAX_DIVISOR; divisor++) {
		u64 period_ns = seed_ns / divisor;

		if (period_ns <= search->longest_ns)
			break;
		for (size_t i = 0; i < ARRAY_SIZE(tolerances); i++)
			try_period(search, period_ns, period_ns / tolerances[i], best);
	}
}

static int cmp_u64(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

static struct fit best_fit(struct search *search, unsigned int nr_gaps)
{
	struct fit best = { .log_chance = search->max_log_chance };
	unsigned int nr = nr_gaps - 1, stride = nr / SPREAD_SEEDS + 1;
	struct latency_gap **group = search->group;

	search->nr_distances = nr;
	search->longest_ns = 0;
	for (unsigned int i = 0; i < nr; i++) {
		search->distances[i] = group[i + 1]->mono_ns - group[i]->mono_ns;
		search->longest_ns = max(search->longest_ns, group[i]->duration_ns);
	}
	qsort(search->distances, nr, sizeof(*search->distances), cmp_u64);

	for (unsigned int i = 0; i < nr; i += i < SHORT_SEEDS ? 1 : stride)
		try_seed(search, search->distances[i], &best);
	return best;
}

/* How likely a gap on @cpu, or on all of them, was to be seen. */
static double coverage(const struct latency_result *result, unsigned int cpu)
{
	double share = 0;

	if (cpu != ANY_CPU)
		return latency_cpu__coverage(latency_result__cpu(result, cpu), result);

	for (unsigned int i = 0; i < result->nr_cpus; i++) {
		double own = latency_cpu__coverage(&result->cpus[i], result);

		share = result->settings.simultaneous ? fmax(share, own) : share + own;
	}
	return share;
}

static bool in_step(const struct fit *fit, const struct latency_gap *gap,
		    const struct latency_gap *later)
{
	u64 miss_ns;

	return multiple(later->mono_ns - gap->mono_ns, fit->period_ns, fit->slack_ns, &miss_ns);
}

/*
 * A period explains a fair share of its group, and goes on: the offset between
 * two sources recurs too, but never twice running.
 */
static bool goes_on(const struct fit *fit, struct latency_gap **group, unsigned int nr)
{
	unsigned int matches = 0, running = 0;
	bool previous = false;

	for (unsigned int i = 1; i < nr; i++) {
		bool match = in_step(fit, group[i - 1], group[i]);

		matches += match;
		running += match && previous;
		previous = match;
	}
	return matches >= nr / 4 && running >= DIV_ROUND_UP(matches, 3);
}

int latency_result__period_like(const struct latency_result *result, u64 period_ns,
				enum latency_cause cause)
{
	for (unsigned int i = 0; i < result->nr_periods; i++) {
		const struct latency_period *known = &result->periods[i];

		if (known->cause == cause &&
		    (u64)llabs((s64)(known->period_ns - period_ns)) <= period_ns / tolerances[0])
			return i;
	}
	return -1;
}

/* One source may be found piecemeal, by length or by CPU. Returns -1 when full. */
static int period_slot(struct latency_result *result, u64 period_ns, enum latency_cause cause)
{
	int slot = latency_result__period_like(result, period_ns, cause);

	if (slot >= 0 || result->nr_periods == LATENCY_MAX_PERIODS)
		return slot;

	result->periods[result->nr_periods] = (struct latency_period) {
		.period_ns	= period_ns,
		.cause		= cause,
	};
	return result->nr_periods++;
}

static void search_group(struct search *search, unsigned int nr_band, enum latency_cause cause,
			 unsigned int cpu)
{
	struct latency_gap **group = search->group;
	unsigned int nr = 0;
	struct fit fit;
	int slot;

	for (unsigned int i = 0; i < nr_band; i++) {
		struct latency_gap *gap = search->band[i];

		if (gap->period < 0 && gap->cause == cause && (cpu == ANY_CPU || gap->cpu == cpu))
			group[nr++] = gap;
	}
	if (nr < MIN_SIGHTINGS)
		return;

	search->coverage = coverage(search->result, cpu);
	fit = best_fit(search, nr);
	if (!fit.period_ns || !goes_on(&fit, group, nr))
		return;

	slot = period_slot(search->result, fit.period_ns, cause);
	for (unsigned int i = 0; i < nr; i++) {
		for (unsigned int j = i + 1; j < nr && j <= i + MAX_STRAYS + 1; j++) {
			if (in_step(&fit, group[i], group[j])) {
				group[i]->period = slot;
				group[j]->period = slot;
				break;
			}
		}
	}
}

/* The list is in time order, so this is too. */
static int cmp_position(const void *left, const void *right)
{
	const struct latency_gap *a = *(void * const *)left, *b = *(void * const *)right;

	return (a > b) - (a < b);
}

static int cmp_longest_first(const void *left, const void *right)
{
	const struct latency_gap *a = *(void * const *)left, *b = *(void * const *)right;

	return cmp_u64(&b->duration_ns, &a->duration_ns) ?: cmp_position(left, right);
}

/* Searches those at the head of @gaps that are at least @min_ns long, and counts them. */
static unsigned int search_band(struct search *search, struct latency_gap **gaps,
				unsigned int nr_gaps, u64 min_ns)
{
	const struct latency_result *result = search->result;
	unsigned int nr;

	for (nr = 0; nr < nr_gaps && gaps[nr]->duration_ns >= min_ns; nr++)
		search->band[nr] = gaps[nr];
	qsort(search->band, nr, sizeof(*search->band), cmp_position);
	search->max_log_chance = log(MAX_CHANCE / (gaps - search->by_length + nr));

	for (int cause = 0; cause < LATENCY_NR_CAUSES; cause++) {
		search_group(search, nr, cause, ANY_CPU);
		for (unsigned int i = 0; result->nr_cpus > 1 && i < result->nr_cpus; i++)
			search_group(search, nr, cause, result->cpus[i].cpu);
	}
	return nr;
}

/* The gap that stands for @gap in the search: a stall takes part once. */
static const struct latency_gap *delegate(const struct latency_result *result,
					  const struct latency_gap *gap)
{
	return gap->stall < 0 ? gap : result->stalls[gap->stall].longest;
}

static void tally_periods(struct latency_result *result)
{
	u64 sum_ns[LATENCY_MAX_PERIODS] = {};

	for (struct latency_gap *gap = result->gaps; gap < result->gaps + result->nr_gaps; gap++) {
		struct latency_period *period;

		gap->period = delegate(result, gap)->period;
		if (gap->period < 0 || gap != delegate(result, gap))
			continue;
		period = &result->periods[gap->period];
		sum_ns[gap->period] += gap->duration_ns;
		period->mean_ns = sum_ns[gap->period] / ++period->count;
	}
}

unsigned int latency_result__longest_first(const struct latency_result *result,
					   struct latency_gap **gaps)
{
	unsigned int nr = 0;

	for (struct latency_gap *gap = result->gaps; gap < result->gaps + result->nr_gaps; gap++) {
		if (gap == delegate(result, gap))
			gaps[nr++] = gap;
	}
	qsort(gaps, nr, sizeof(*gaps), cmp_longest_first);
	return nr;
}

static void search_all(struct search *search)
{
	struct latency_gap **gaps = search->by_length;
	unsigned int nr = latency_result__longest_first(search->result, gaps);

	/* A wide band holds a source that varies; a narrow one lifts a steady one out of noise. */
	for (unsigned int i = 0; i < nr;) {
		u64 top_ns = gaps[i]->duration_ns;

		search_band(search, gaps + i, nr - i, top_ns / 2);
		i += search_band(search, gaps + i, nr - i, top_ns - top_ns / 5);
	}
	tally_periods(search->result);
}

static int find_periods(struct latency_result *result)
{
	struct search search = { .result = result };
	int err = -ENOMEM;

	if (result->nr_gaps < MIN_SIGHTINGS)
		return 0;

	search.by_length = calloc(result->nr_gaps, sizeof(*search.by_length));
	search.band = calloc(result->nr_gaps, sizeof(*search.band));
	search.group = calloc(result->nr_gaps, sizeof(*search.group));
	search.distances = calloc(result->nr_gaps, sizeof(*search.distances));
	if (search.by_length && search.band && search.group && search.distances) {
		search_all(&search);
		err = 0;
	}
	free(search.by_length);
	free(search.band);
	free(search.group);
	free(search.distances);
	return err;
}

int latency_result__analyze(struct latency_result *result)
{
	int err;

	latency_result__finish(result);
	err = find_stalls(result);
	return err ? err : find_periods(result);
}

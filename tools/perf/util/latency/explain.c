// SPDX-License-Identifier: GPL-2.0
/*
 * Shares out an interval of the user-space loop among those who took it:
 *
 *	read	  irq entry   exit  softirq entry   exit    read
 *	 | way in    | handler |  way out  | handler | way out |
 *
 * A stall that begins while the loop runs lies in the way in, since it ends
 * with the interrupts that fell due meanwhile. So the way in, less the floor, is
 * the hardware's. A way out is the kernel's code, at whatever speed its cold
 * caches allow, and goes to the source before it.
 *
 * The longest interval does not depend on the threshold, because a recording can
 * be judged by a lower limit later.
 */
#include "util/latency/explain.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

/* No way out is this slow, so the hardware has stalled it. */
#define MAX_WAY_OUT_NS	NSEC_PER_MSEC
/* What cold caches may add to a way in */
#define MAX_JITTER_NS	(10 * NSEC_PER_USEC)
/* A thread, a softirq, an interrupt, a handler within it, and some to spare */
#define MAX_DEPTH	8
#define MAX_SHARES	32

/**
 * struct split - an interval that is being shared out
 * @window:   gets the result
 * @os:	      the interval is one gap, and not just the hardware's stretches
 * @at_ns:    how far it has come
 * @stack:    the sources that are running, innermost last
 * @depth:    how many
 * @leaf:     the innermost ends at the next event
 * @last:     the source that ended last, and can still get its way out
 * @entered:  the way in is over
 * @nmi:      NMIs in the untraced stretch at hand
 * @smi:      SMIs that no gap has got yet
 * @whole:    the interval as a gap
 * @shares:   its time by source
 * @nr_shares: how many
 * @kernel_ns: how much of it the kernel took
 * @watched:  how many stretches of it the kernel did not take
 */
struct split {
	struct latency_window	*window;
	bool			os;
	s64			at_ns;
	struct latency_part	stack[MAX_DEPTH];
	unsigned int		depth;
	bool			leaf;
	struct latency_part	last;
	bool			entered;
	u32			nmi;
	u32			smi;
	struct latency_sighting	whole;
	struct latency_part	shares[MAX_SHARES];
	unsigned int		nr_shares;
	u64			kernel_ns;
	unsigned int		watched;
};

/* The row of @source in a table that starts zeroed. The last is for all that do not fit. */
#define row_of(rows, nr, src) ({							\
	size_t i = 0;									\
											\
	while (i < (nr) && memcmp(&(rows)[i].source, src, sizeof(*(src))))		\
		i++;									\
	if (i >= ARRAY_SIZE(rows) - 1)							\
		i = ARRAY_SIZE(rows) - 1;						\
	else										\
		(rows)[i].source = *(src);						\
	(nr) = max_t(size_t, nr, i + 1);						\
	&(rows)[i];									\
})

static void count_noise(struct latency_window *window, const struct latency_part *part)
{
	struct latency_noise *noise = row_of(window->noise, window->nr_noise, &part->source);

	noise->count++;
	noise->total_ns += part->ns;
	noise->max_ns = max(noise->max_ns, part->ns);
}

/* One interruption is over. */
static void settle(struct split *s, struct latency_part *part)
{
	if (s->os && part->ns) {
		count_noise(s->window, part);
		row_of(s->shares, s->nr_shares, &part->source)->ns += part->ns;
	}
	part->ns = 0;
}

/* As in the kernel, the last entry of a full list gives way to a new maximum. */
static void add_interval(struct latency_window *window, s64 start_ns, struct latency_sighting *new)
{
	struct perf_hwlat *sum = &window->summary;
	u64 ns = new->gap.duration_ns;
	bool longest = ns > sum->max_ns;

	sum->max_ns = max_t(u64, sum->max_ns, ns);
	if (ns <= sum->threshold_ns)
		return;

	sum->nr_gaps++;
	sum->gap_sum_ns += ns;
	if (sum->nr_listed < ARRAY_SIZE(window->gaps))
		sum->nr_listed++;
	else if (!longest)
		return;

	new->gap.mono_ns = sum->mono_ns + start_ns;
	new->gap.real_ns = sum->real_ns + start_ns;
	window->gaps[sum->nr_listed - 1] = *new;
}

/* A longer stretch is named as the hardware's. */
static u64 jitter_ns(const struct latency_window *window)
{
	return min_t(u64, window->summary.threshold_ns, MAX_JITTER_NS);
}

/* The @ns from s->at_ns on were not the kernel's. */
static void add_hardware(struct split *s, u64 ns)
{
	struct latency_sighting seen = {
		.gap = { .duration_ns = ns, .nmi = s->nmi, .smi = s->smi },
	};
	struct latency_part part = {
		.source.kind	= s->nmi && !s->smi ? LATENCY_KIND_NMI : LATENCY_KIND_HARDWARE,
		.ns		= ns,
	};

	if (s->nmi || ns > jitter_ns(s->window))
		settle(s, &part);
	if (!s->os)
		add_interval(s->window, s->at_ns, &seen);
	s->whole.gap.nmi += s->nmi;
	s->nmi = 0;
	if (ns > s->window->summary.threshold_ns)
		s->smi = 0;
	s->watched++;
}

/* Moves on to @ns. Returns the time on the way in that goes to whoever comes next. */
static u64 advance(struct split *s, s64 ns, bool at_event)
{
	const struct latency_window *window = s->window;
	u64 length_ns = max_t(s64, ns - s->at_ns, 0), hardware_ns = 0;

	if (!s->depth && !s->entered && !at_event) {
		hardware_ns = length_ns;
	} else if (!s->depth && length_ns > window->floor_ns) {
		u64 allowed_ns = s->os ? jitter_ns(window) : 0;

		if (s->entered)
			allowed_ns = MAX_WAY_OUT_NS;
		if (s->nmi || length_ns - window->floor_ns > allowed_ns)
			hardware_ns = length_ns - window->floor_ns;
	}
	if (hardware_ns)
		add_hardware(s, hardware_ns);

	s->at_ns += length_ns;
	length_ns -= hardware_ns;
	s->kernel_ns += length_ns;
	if (!s->entered)
		return length_ns;
	(s->depth ? &s->stack[s->depth - 1] : &s->last)->ns += length_ns;
	return 0;
}

static void leave(struct split *s, unsigned int depth)
{
	while (s->depth > depth) {
		settle(s, &s->last);
		s->last = s->stack[--s->depth];
	}
	s->leaf = false;
}

static void follow(struct split *s, const struct latency_event *event)
{
	u64 way_in_ns;

	if (event->type == LATENCY_EVENT_NMI) {
		s->window->summary.nmi++;
		s->nmi += !s->depth;
		return;
	}
	/* The entry that goes with this exit was dated before the interval. */
	if (event->type == LATENCY_EVENT_EXIT && !s->entered) {
		s->entered = true;
		s->depth = 1;
	}

	way_in_ns = advance(s, event->time_ns, /*at_event=*/true);
	s->entered = true;
	leave(s, s->depth - s->leaf);

	if (event->type == LATENCY_EVENT_EXIT) {
		if (s->depth && s->stack[s->depth - 1].source.kind != LATENCY_KIND_THREAD)
			leave(s, s->depth - 1);
		return;
	}
	if (event->type == LATENCY_EVENT_SWITCH || event->type == LATENCY_EVENT_RESUME)
		leave(s, 0);
	if (event->type == LATENCY_EVENT_RESUME) {
		s->last.ns += way_in_ns;
		return;
	}
	leave(s, MAX_DEPTH - 1);
	s->stack[s->depth++] = (struct latency_part) { event->source, way_in_ns };
	s->leaf = event->type == LATENCY_EVENT_ENTER_LEAF;
}

static int cmp_longest_first(const void *left, const void *right)
{
	const struct latency_part *a = left, *b = right;

	return (a->ns < b->ns) - (a->ns > b->ns);
}

static void list_parts(struct split *s)
{
	struct latency_part *rest = &s->whole.parts[LATENCY_MAX_PARTS - 1];

	qsort(s->shares, s->nr_shares, sizeof(*s->shares), cmp_longest_first);
	s->whole.nr_parts = min_t(u32, s->nr_shares, LATENCY_MAX_PARTS);
	memcpy(s->whole.parts, s->shares, sizeof(s->whole.parts));
	for (unsigned int i = LATENCY_MAX_PARTS; i < s->nr_shares; i++)
		*rest = (struct latency_part) { .ns = rest->ns + s->shares[i].ns };
}

void latency_window__explain(struct latency_window *window, bool os,
			     const struct latency_interval *interval,
			     const struct latency_event *events, size_t nr_events)
{
	const u64 length_ns = interval->end_ns - interval->start_ns;
	struct perf_hwlat *sum = &window->summary;
	struct split s = {
		.window	= window,
		.os	= os,
		.at_ns	= interval->start_ns,
		.smi	= interval->smi,
	};
	u64 unwatched_ns = length_ns;

	if (interval->blind) {
		s.shares[0] = (struct latency_part) { { LATENCY_KIND_UNEXPLAINED, "" }, length_ns };
		count_noise(window, &s.shares[s.nr_shares++]);
	} else {
		for (size_t i = 0; i < nr_events; i++)
			follow(&s, &events[i]);
		advance(&s, interval->end_ns, /*at_event=*/false);
		leave(&s, 0);
		settle(&s, &s.last);
		unwatched_ns = s.kernel_ns;
		window->kernel_ns += s.kernel_ns;
	}

	if (!os) {
		sum->loops += s.watched;
		sum->loops--;
		sum->sum_ns -= min_t(u64, sum->sum_ns, unwatched_ns);
		return;
	}
	list_parts(&s);
	s.whole.gap.duration_ns = length_ns;
	s.whole.gap.smi = interval->smi;
	s.whole.marks = s.kernel_ns > length_ns / 2 ? LATENCY_MARK_KERNEL : 0;
	add_interval(window, interval->start_ns, &s.whole);
}

/* A tick may have been building up since before the window, so it explains no short gap. */
void latency_window__add_steal(struct latency_window *window, u64 steal_ns, u64 tick_ns)
{
	window->summary.known |= PERF_HWLAT_KNOWN_STEAL;
	window->summary.steal_ns = steal_ns;
	for (unsigned int i = 0; i < window->summary.nr_listed; i++) {
		struct perf_hwlat_gap *gap = &window->gaps[i].gap;

		if (gap->duration_ns >= 2 * tick_ns)
			gap->steal_ns = min_t(u64, steal_ns, gap->duration_ns);
		steal_ns -= gap->steal_ns;
	}
}

// SPDX-License-Identifier: GPL-2.0
/* Follows waits to their root. At each step it takes whatever has the most time. */
#include "util/span/waits.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/span/profile.h"
#include "util/text/array.h"

/* The span around a wait is looked for among so many that end after it. */
#define MAX_LATER_SPANS	1000
/* Nor is one named that has less than this part of the wait. */
#define SLIGHT_PART	20
/* From the tracepoint of a switch to its record */
#define SWITCH_NS	NSEC_PER_MSEC

typedef void (*part_key_t)(const struct wait_part *part, long key[2]);

static void key_by_ender(const struct wait_part *part, long key[2])
{
	key[0] = part->stretch->ender == WAIT_ENDER_TIMEOUT ? WAIT_ENDER_TIMER :
							      part->stretch->ender;
	key[1] = (long)part->stretch->waker;
}

/* Running and waiting for a CPU are one: the thread had work to do. */
static void key_by_activity(const struct wait_part *part, long key[2])
{
	const struct span_function *function = wait_part__function(part);

	key[0] = part->stretch->kind == SPAN_TIME_PREEMPTED ? SPAN_TIME_RUNNING :
							      part->stretch->kind;
	key[1] = (long)function;
}

static u64 part_ns(const struct wait_part *part)
{
	return part->until_ns - part->from_ns;
}

static u64 parts_ns(const struct wait_parts *list)
{
	u64 ns = 0;

	for (size_t i = 0; i < list->nr; i++)
		ns += part_ns(&list->parts[i]);
	return ns;
}

/* Leaves only the parts with the key that has the most time, and gives that time. */
static int keep_most(struct wait_parts *list, part_key_t key_of, u64 *most_ns)
{
	struct intern_table sums;
	u64 *sum, *best = NULL;
	size_t nr = 0;
	long key[2];

	intern__init(&sums, sizeof(*sum));
	for (size_t i = 0; i < list->nr; i++) {
		key_of(&list->parts[i], key);
		sum = intern__findnew(&sums, key, sizeof(key));
		if (!sum) {
			intern__clear(&sums);
			return -ENOMEM;
		}
		*sum += part_ns(&list->parts[i]);
		if (!best || *sum > *best)
			best = sum;
	}
	for (size_t i = 0; i < list->nr; i++) {
		key_of(&list->parts[i], key);
		if (intern__find(&sums, key, sizeof(key)) == best)
			list->parts[nr++] = list->parts[i];
	}
	list->nr = nr;
	*most_ns = best ? *best : 0;
	intern__clear(&sums);
	return 0;
}

/* The innermost of those that overlap @wait most */
static void span_during(struct wait_link *link, const struct history_marks *spans,
			const struct wait_part *wait)
{
	size_t i = history__search(spans->marks, spans->nr, wait->from_ns), nr_later = 0;
	s64 most_ns = part_ns(wait) / SLIGHT_PART;

	for (; i < spans->nr && nr_later < MAX_LATER_SPANS; i++) {
		const struct history_mark *span = &spans->marks[i];
		s64 ns = min(span->until_ns, wait->until_ns) - max(span->from_ns, wait->from_ns);

		nr_later += span->until_ns > wait->until_ns;
		if (ns > most_ns) {
			most_ns = ns;
			link->span = span->name;
			link->partly = (u64)ns < part_ns(wait) / 2;
		}
	}
}

static void wait_link__find_span(struct wait_link *link, const struct history *h,
				 const struct wait_parts *waits)
{
	const struct wait_part *longest = waits->parts;
	const struct history_process *process;

	for (size_t i = 1; i < waits->nr; i++) {
		if (part_ns(&waits->parts[i]) > part_ns(longest))
			longest = &waits->parts[i];
	}
	process = intern__find(&h->processes, &link->thread->pid, sizeof(pid_t));
	span_during(link, &link->thread->spans, longest);
	if (!link->span && process)
		span_during(link, &process->spans, longest);
}

static size_t first_sample_after(const struct span_track *track, u64 time_ns)
{
	if (!track->nr)
		return 0;
	return history__first_after(&track->samples->time_ns, track->nr, sizeof(*track->samples),
				    time_ns);
}

/* @busy is when the thread ran, or was ready to. */
static int wait_link__find_function(struct wait_link *link, const struct wait_parts *busy)
{
	struct span_slice *slices = calloc(busy->nr, sizeof(*slices));
	const struct span_track *track = &link->thread->samples;
	struct span_profile profile = {}, none = {};
	struct span_blame blame = {};
	int err;

	if (!slices)
		return -ENOMEM;

	for (size_t i = 0; i < busy->nr; i++) {
		const struct wait_part *part = &busy->parts[i];

		if (part->stretch->state == SPAN_TASK_PREEMPTED)
			link->cpu_ns += part_ns(part);
		slices[i] = (struct span_slice){
			track, first_sample_after(track, part->from_ns),
			first_sample_after(track, part->until_ns)
		};
	}
	link->doing_ns -= link->cpu_ns;

	err = span_profile__of_slices(&profile, slices, busy->nr, 1);
	if (!err)
		err = span_profile__blame(&profile, &none, &blame);
	/* The time given is the thread's, so the function must have most of it. */
	link->function = 2 * blame.extra >= profile.weight ? blame.function : NULL;
	span_profile__exit(&profile);
	free(slices);
	return err;
}

/* Replaces @waits by those of the link's thread meanwhile, if waiting is what it mostly did. */
static int wait_link__init(struct wait_link *link, const struct history *h,
			   struct wait_parts *waits)
{
	struct wait_parts own = {};
	const struct history_thread *waiter;
	int err;

	*link = (struct wait_link){ .all_ns = parts_ns(waits) };
	err = keep_most(waits, key_by_ender, &link->ns);
	waiter = waits->parts->thread;
	link->ender = waits->parts->stretch->ender;
	if (!link->ender && waits->parts->stretch == &waiter->stretches[waiter->nr - 1])
		link->ender = WAIT_ENDER_NONE;
	link->kind = waits->parts->stretch->kind;
	link->thread = waits->parts->stretch->waker;
	link->doing = SPAN_TIME_UNKNOWN;
	if (link->thread)
		wait_link__find_span(link, h, waits);

	for (size_t i = 0; i < waits->nr && link->thread && !err; i++)
		err = wait_parts__add_thread(&own, h, link->thread, waits->parts[i].from_ns,
					     waits->parts[i].until_ns);
	free(waits->parts);
	*waits = own;
	if (!err)
		err = keep_most(waits, key_by_activity, &link->doing_ns);
	if (err || !waits->nr)
		return err;

	if (waits->parts->stretch->state == SPAN_TASK_BLOCKED) {
		link->doing = waits->parts->stretch->kind;
		link->function = wait_part__function(waits->parts);
		return 0;
	}
	if (waits->parts->stretch->state != SPAN_TASK_UNKNOWN) {
		link->doing = SPAN_TIME_RUNNING;
		err = wait_link__find_function(link, waits);
	}
	waits->nr = 0;
	return err;
}

static int add_holder(struct intern_table *holders, const struct history_turn *turn,
		      const struct history_stretch *wait, u64 ns)
{
	/* A task that was only seen to take the CPU says nothing of a later wait. */
	bool known = turn && (turn->sure || turn->from_ns + SWITCH_NS >= wait->from_ns);
	const struct history_thread *thread = known ? turn->thread : NULL;
	bool sure = thread && turn->sure, woken = !thread && wait->woken;
	struct wait_holder *holder = intern__findnew_pair(holders, thread, sure || woken);

	if (!holder)
		return -ENOMEM;
	*holder = (struct wait_holder){ thread, holder->ns + ns, sure, woken };
	return 0;
}

static int add_holders(struct intern_table *holders, const struct history *h,
		       const struct wait_part *wait)
{
	const struct history_cpu none = {}, *cpu = &none;
	u64 from_ns = wait->from_ns;
	int err = 0;

	if ((u32)wait->stretch->cpu < min_t(size_t, h->alloc_cpus, HISTORY_MAX_CPUS))
		cpu = &h->cpus[wait->stretch->cpu];
	for (size_t i = history__search(cpu->turns, cpu->nr, from_ns);
	     from_ns < wait->until_ns && !err; i++) {
		const struct history_turn *turn = i ? &cpu->turns[i - 1] : NULL;
		u64 until_ns = wait->until_ns;

		if (i < cpu->nr)
			until_ns = min(until_ns, cpu->turns[i].from_ns);

		/* Its own turn starts a moment before its switch is recorded. */
		if (!turn || turn->thread != wait->thread)
			err = add_holder(holders, turn, wait->stretch, until_ns - from_ns);
		from_ns = until_ns;
	}
	return err;
}

static int holder_cmp(const void *a, const void *b)
{
	const struct wait_holder *left = *(void * const *)a, *right = *(void * const *)b;

	return (left->ns < right->ns) - (left->ns > right->ns);
}

static int wait_story__find_holders(struct wait_story *story, const struct history *h,
				    const struct wait_parts *waits)
{
	struct intern_table holders;
	int err = 0;

	intern__init(&holders, sizeof(struct wait_holder));
	for (size_t i = 0; i < waits->nr && !err; i++)
		err = add_holders(&holders, h, &waits->parts[i]);
	if (holders.nr)
		qsort(holders.items, holders.nr, sizeof(*holders.items), holder_cmp);

	for (size_t i = 0; i < holders.nr && i < WAIT_MAX_HOLDERS; i++) {
		const struct wait_holder *holder = holders.items[i];

		if (!i || holder->ns >= story->ns / 100)
			story->holders[story->nr_holders++] = *holder;
	}
	intern__clear(&holders);
	return err;
}

int wait_story__init(struct wait_story *story, const struct history *h, struct wait_parts *waits)
{
	struct wait_link *half = story->links + WAIT_MAX_LINKS / 2;
	int err = 0;

	*story = (struct wait_story){ .ns = parts_ns(waits) };
	if (waits->nr && waits->parts->stretch->state == SPAN_TASK_PREEMPTED)
		return wait_story__find_holders(story, h, waits);

	for (int depth = 0; waits->nr && depth < WAIT_MAX_DEPTH && !err; depth++) {
		if (story->nr_links == WAIT_MAX_LINKS) {
			memmove(half, half + 1, (WAIT_MAX_LINKS / 2 - 1) * sizeof(*half));
			story->nr_links--;
			story->nr_omitted++;
		}
		err = wait_link__init(&story->links[story->nr_links++], h, waits);
	}
	story->goes_on = waits->nr;
	return err;
}

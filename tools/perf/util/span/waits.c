// SPDX-License-Identifier: GPL-2.0
/* Finds the waits that make up a span. */
#include "util/span/waits.h"

#include <linux/kernel.h>

#include "util/span/profile.h"
#include "util/span/stats.h"
#include "util/text/array.h"

static int add_part(struct wait_parts *list, struct wait_part part)
{
	return array__append(list->parts, list->nr, list->alloc, part);
}

int wait_parts__add_thread(struct wait_parts *parts, const struct history *h,
			   const struct history_thread *thread, u64 from_ns, u64 until_ns)
{
	size_t i = history__search(thread->stretches, thread->nr, from_ns);

	for (i -= !!i; i < thread->nr && thread->stretches[i].from_ns < until_ns; i++) {
		const struct history_stretch *s = &thread->stretches[i];
		const struct wait_part part = {
			max(from_ns, s->from_ns), min(until_ns, history__stretch_end(h, thread, s)),
			thread, s
		};

		if (s->state != SPAN_TASK_ABSENT && part.from_ns < part.until_ns &&
		    add_part(parts, part))
			return -ENOMEM;
	}
	return 0;
}

/* The threads that a span covers, and when: parts without a stretch. @visit marks those listed. */
struct cover {
	struct history		*h;
	struct wait_parts	list;
	u64			visit;
};

static int cover__add(struct cover *cover, struct history_thread *thread, u64 from_ns, u64 until_ns)
{
	if (!thread || !thread->recorded || thread->ignored)
		return 0;
	thread->visit = cover->visit;
	return add_part(&cover->list, (struct wait_part){ from_ns, until_ns, thread, NULL });
}

static int cover__add_process(struct cover *cover, pid_t pid, u64 from_ns, u64 until_ns)
{
	const struct history_process *process;
	int err = 0;

	process = intern__find(&cover->h->processes, &pid, sizeof(pid));
	for (size_t i = 0; process && i < process->nr && !err; i++) {
		struct history_thread *thread = process->threads[i];

		if (thread->pid == pid && thread->visit != cover->visit)
			err = cover__add(cover, thread, from_ns, until_ns);
	}
	return err;
}

static int cover__add_tid(struct cover *cover, pid_t tid, u64 from_ns, u64 until_ns)
{
	return cover__add(cover, intern__find(&cover->h->threads, &tid, sizeof(tid)), from_ns,
			  until_ns);
}

static int cover__add_own(struct cover *cover, const struct span_instance *instance, u64 end_ns)
{
	const struct history *h = cover->h;
	u64 begin_ns = instance->begin_ns;
	int err = 0;

	if (instance->turns) {
		size_t i = h->nr_entries ? history__first_after(&h->entries->id, h->nr_entries,
								sizeof(*h->entries),
								instance->id - 1) : 0;

		for (; i < h->nr_entries && h->entries[i].id == instance->id && !err; i++)
			err = cover__add_tid(cover, h->entries[i].tid, h->entries[i].from_ns,
					     min(h->entries[i].until_ns, end_ns));
		return err;
	}
	if (instance->scope == SPAN_SCOPE_THREAD)
		return cover__add_tid(cover, instance->tid, begin_ns, end_ns);
	if (instance->scope == SPAN_SCOPE_PROCESS)
		return cover__add_process(cover, instance->pid, begin_ns, end_ns);

	for (size_t i = 0; i < h->threads.nr && !err; i++)
		err = cover__add(cover, h->threads.items[i], begin_ns, end_ns);
	return err;
}

/* The list grows under the loop, which so reaches every descendant. */
static int cover__add_children(struct cover *cover, u64 end_ns)
{
	int err = 0;

	for (size_t i = 0; i < cover->list.nr && !err; i++) {
		const struct wait_part parent = cover->list.parts[i];
		const struct history_marks *forks = &parent.thread->forks;
		size_t f = history__search(forks->marks, forks->nr, parent.from_ns);

		for (; f < forks->nr && forks->marks[f].until_ns < parent.until_ns && !err; f++)
			err = cover__add_process(cover, forks->marks[f].pid,
						 forks->marks[f].until_ns, end_ns);
	}
	return err;
}

static bool is_wait(const struct wait_part *part)
{
	return part->stretch->state == SPAN_TASK_BLOCKED ||
	       part->stretch->state == SPAN_TASK_PREEMPTED;
}

/* Of two that overlap, does @a say more about the span? */
static bool outranks(const struct history *h, const struct wait_part *a, const struct wait_part *b)
{
	if (is_wait(a) != is_wait(b))
		return !is_wait(a);
	if (is_wait(a) && a->stretch->state != b->stretch->state)
		return a->stretch->state == SPAN_TASK_PREEMPTED;
	return history__stretch_end(h, a->thread, a->stretch) <
	       history__stretch_end(h, b->thread, b->stretch);
}

static int part_cmp(const void *a, const void *b)
{
	const struct wait_part *left = a, *right = b;

	if (left->from_ns != right->from_ns)
		return left->from_ns < right->from_ns ? -1 : 1;
	return (left->thread->tid > right->thread->tid) - (left->thread->tid < right->thread->tid);
}

/* @all is sorted. Those that are under way are moved to its front. */
static int sweep(const struct history *h, struct wait_parts *all, struct wait_parts *waits)
{
	size_t next = 0, nr_open = 0;
	u64 now_ns = 0;

	while (next < all->nr || nr_open) {
		struct wait_part best = {};
		size_t kept = 0;

		if (!nr_open)
			now_ns = max(now_ns, all->parts[next].from_ns);
		while (next < all->nr && all->parts[next].from_ns <= now_ns)
			all->parts[nr_open++] = all->parts[next++];

		for (size_t i = 0; i < nr_open; i++) {
			const struct wait_part part = all->parts[i];

			if (part.until_ns <= now_ns)
				continue;
			all->parts[kept++] = part;
			if (!best.stretch || outranks(h, &part, &best))
				best = part;
		}
		nr_open = kept;
		if (!best.stretch)
			continue;

		best.from_ns = now_ns;
		if (is_wait(&best) && next < all->nr)
			best.until_ns = min(best.until_ns, all->parts[next].from_ns);
		if (is_wait(&best) && add_part(waits, best))
			return -ENOMEM;
		now_ns = best.until_ns;
	}
	return 0;
}

static void keep_waits(struct wait_parts *list)
{
	size_t nr = 0;

	for (size_t i = 0; i < list->nr; i++) {
		if (is_wait(&list->parts[i]))
			list->parts[nr++] = list->parts[i];
	}
	list->nr = nr;
}

bool span_instance__is_shared(const struct span_instance *instance)
{
	const struct span_usage *usage = &instance->usage;

	return instance->crowded ||
	       (span_instance__overlaps(instance, usage->shared_ns) &&
		2 * usage->shared_ns > usage->running_ns + usage->preempted_ns);
}

int span_instance__threads(const struct span_instance *instance, struct wait_parts *threads)
{
	struct cover cover = { .h = instance->history, .visit = ++instance->history->nr_visits };
	u64 end_ns = instance->begin_ns + instance->window_ns;
	int err = cover__add_own(&cover, instance, end_ns);

	if (!err)
		err = cover__add_children(&cover, end_ns);
	*threads = cover.list;
	return err;
}

int span_instance__waits(const struct span_instance *instance, struct wait_parts *waits)
{
	const struct history *h = instance->history;
	struct wait_parts all = {}, threads;
	int err;

	waits->nr = 0;
	if (!h || span_instance__is_shared(instance))
		return 0;

	err = span_instance__threads(instance, &threads);
	for (size_t i = 0; i < threads.nr && !err; i++) {
		const struct wait_part *when = &threads.parts[i];

		err = wait_parts__add_thread(threads.nr > 1 ? &all : waits, h, when->thread,
					     when->from_ns, when->until_ns);
	}
	keep_waits(waits);
	if (!err && all.nr) {
		qsort(all.parts, all.nr, sizeof(*all.parts), part_cmp);
		err = sweep(h, &all, waits);
	}
	free(all.parts);
	free(threads.parts);
	return err;
}

int history__explain(struct history *h, struct span_instance *instances, size_t nr)
{
	struct wait_parts waits = {};
	int err = 0;

	h->wait_ns = calloc(nr + 1, sizeof(*h->wait_ns));
	if (!h->wait_ns)
		return -ENOMEM;

	for (size_t i = 0; i < nr && !err; i++) {
		instances[i].history = h;
		instances[i].wait_ns = h->wait_ns[i];
		err = span_instance__waits(&instances[i], &waits);

		for (size_t w = 0; w < waits.nr; w++) {
			const struct wait_part *part = &waits.parts[w];
			const struct history_stretch *s = part->stretch;

			if (s->state == SPAN_TASK_BLOCKED || s->woken)
				h->wait_ns[i][s->kind] += part->until_ns - part->from_ns;
		}
	}
	free(waits.parts);
	return err;
}

const struct span_function *wait_part__function(const struct wait_part *part)
{
	const struct span_frame *site = NULL;

	if (part->stretch->state == SPAN_TASK_BLOCKED)
		site = wait_stack__site(part->stretch->stack);
	return site ? site->function : NULL;
}

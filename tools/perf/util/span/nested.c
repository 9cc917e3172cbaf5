// SPDX-License-Identifier: GPL-2.0
/* Decides which begin an end belongs to, among the spans of one thread. */
#include <errno.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/marker/grammar.h"
#include "util/span/entry.h"

/* What a return pops: the address, on x86 */
#define MAX_POPPED	8

static struct entry *task__top(struct task *task)
{
	return list_empty(&task->stack) ? NULL :
					  list_last_entry(&task->stack, struct entry, stack_node);
}

static bool same_but_for_digits(const char *a, const char *b)
{
	for (;; a++, b++) {
		while (isdigit(*a))
			a++;
		while (isdigit(*b))
			b++;
		if (*a != *b || !*a)
			return *a == *b;
	}
}

int nested__begin(struct span_matcher *m, struct task *task, const struct span_stamp *at,
		  const struct marker *marker)
{
	struct entry *e = entry__new(m, at, marker->name, marker->name_len, 0);
	struct entry *outer = task__top(task);
	struct numbering *numbering = &task->numbering;

	if (!e)
		return -ENOMEM;

	if (outer && !outer->doubted && !outer->has_twin)
		outer->has_twin = same_but_for_digits(outer->text, e->text);
	e->nr_seen = ++numbering->nr_seen;
	e->serial = e->nr_seen + numbering->offset;
	e->serial_state = numbering->holds ? SERIAL_LIKELY : SERIAL_OPEN;
	e->span.scope = SPAN_SCOPE_THREAD;
	list_add_tail(&e->stack_node, &task->stack);
	return entry__open_marked(e, m, &task->scope, &task->hidden);
}

/*
 * An end has said that the thread's count is @offset ahead of the begins seen.
 * That numbers those begun since its last end, on either side of a gap, or
 * anywhere if none is missing. Any other can never be told from a lost one.
 */
static int task__settle_serials(struct task *task, struct span_matcher *m, u64 time_ns, u32 offset)
{
	struct numbering *numbering = &task->numbering;
	const bool none_missing = offset == numbering->offset;
	const bool unforeseen = !none_missing && numbering->has_ended && numbering->holds;
	struct entry *e, *outer;
	int err = 0;

	list_for_each_entry_safe_reverse(e, outer, &task->stack, stack_node) {
		if (unforeseen && !e->doubted)
			entry__doubt(e, m, e->span.begin_ns, GAP_LOST);
		else if (e->serial_state == SERIAL_SURE)
			break;

		if (e->serial_state == SERIAL_SURE)
			continue;
		if (none_missing || !e->doubted) {
			e->serial = e->nr_seen + offset;
		} else if (unforeseen || e->serial_state == SERIAL_OPEN) {
			err = entry__close(e, m, time_ns, SPAN_RECORDS_LOST) ?: err;
			continue;
		}
		e->serial_state = SERIAL_SURE;
	}
	numbering->offset = offset;
	numbering->has_ended = true;
	numbering->holds = task->hidden.depth <= 0;
	return err;
}

static int numbered_end(struct span_matcher *m, struct task *task, u64 time_ns,
			const struct marker *marker)
{
	int err = task__settle_serials(task, m, time_ns, marker->latest - task->numbering.nr_seen);
	struct entry *e;

	while (!err && (e = task__top(task)) && (s32)(e->serial - marker->closes) >= 0) {
		if (e->serial == marker->closes)
			return entry__close(e, m, time_ns, SPAN_COMPLETE);
		err = entry__close(e, m, time_ns, SPAN_NEVER_ENDED);
	}
	return err ?: span_matcher__no_begin(m, task);
}

/* The span that an end names, or else the innermost */
static struct entry *task__find_nested(struct task *task, const struct marker *marker)
{
	int left = marker->name_len ? MAX_SEARCH : 0;
	struct entry *e;

	list_for_each_entry_reverse(e, &task->stack, stack_node) {
		if (!left--)
			break;
		if (!strncmp(e->text, marker->name, marker->name_len) && !e->text[marker->name_len])
			return e;
	}
	return task__top(task);
}

int nested__end(struct span_matcher *m, struct task *task, u64 time_ns,
		const struct marker *marker)
{
	struct numbering *numbering = &task->numbering;
	struct entry *e;
	int err = 0;

	if (marker->numbered) {
		const s32 nr_missing = marker->latest - numbering->nr_seen - numbering->offset;

		numbering->mixed |= nr_missing < 0 &&
				    (numbering->has_ended || marker->latest < numbering->nr_seen);
		if (!numbering->mixed)
			return numbered_end(m, task, time_ns, marker);
	}

	e = task__find_nested(task, marker);
	if (e && !e->doubted) {
		while (!err && task__top(task) != e)
			err = entry__close(task__top(task), m, time_ns, SPAN_NEVER_ENDED);
		return err ?: entry__close(e, m, time_ns, SPAN_COMPLETE);
	}

	/* The thread's one lost record was not both this span's end and a begin. */
	if (e && list_is_singular(&task->stack) && task->hidden.nr_missing == 1 && !e->nr_missing) {
		entry__doubt(e, m, time_ns, task->hidden.causes);
		return entry__close(e, m, time_ns, SPAN_RECORDS_LOST);
	}
	while (!err && task__top(task))
		err = entry__close(task__top(task), m, time_ns, SPAN_RECORDS_LOST);
	return err ?: span_matcher__no_begin(m, task);
}

/* The innermost of @kinds. A return is that of the call with its @frame, if both have one. */
static struct entry *task__find_kind(struct task *task, u32 kinds, u64 frame)
{
	struct entry *e;
	u32 seen = 0;

	if (!(task->kinds & kinds))
		return NULL;

	list_for_each_entry_reverse(e, &task->scope.open, node) {
		if (e->kind & kinds && (!frame || !e->frame || frame - e->frame <= MAX_POPPED))
			return e;
		seen |= e->kind;
	}
	task->kinds = seen;
	return NULL;
}

/* Calls inside the one that returns were left by longjmp(), or lie too deep for the kernel. */
static int event_end(struct span_matcher *m, struct task *task, u64 time_ns,
		     const struct span_event *event)
{
	struct entry *inner, *e = task__find_kind(task, event->ends, event->frame);
	int err = 0;

	if (e && !e->doubted) {
		while (!err && (inner = task__find_kind(task, e->kind, 0)) != e)
			err = entry__close(inner, m, time_ns, SPAN_NEVER_ENDED);
		return err ?: entry__close(e, m, time_ns, SPAN_COMPLETE);
	}

	while (!err && e && (inner = task__find_kind(task, event->ends, 0)))
		err = entry__close(inner, m, time_ns, SPAN_RECORDS_LOST);
	return err || event->begins & event->ends ? err : span_matcher__no_begin(m, task);
}

int nested__event(struct span_matcher *m, struct task *task, const struct span_stamp *at,
		  const struct span_event *event)
{
	int err = event->ends ? event_end(m, task, at->time_ns, event) : 0;
	struct entry *e, *outer;

	if (err || !event->begins)
		return err;

	e = entry__new(m, at, event->name, event->name_len, 0);
	if (!e)
		return -ENOMEM;

	outer = task__find_kind(task, event->begins, 0);
	if (outer && !outer->doubted && event->frame >= outer->frame)
		outer->has_twin = true;
	e->kind = event->begins;
	e->frame = event->frame;
	e->span.scope = SPAN_SCOPE_THREAD;
	task->kinds |= e->kind;
	return entry__open_marked(e, m, &task->scope, &task->hidden);
}

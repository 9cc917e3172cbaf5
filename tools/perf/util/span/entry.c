// SPDX-License-Identifier: GPL-2.0
/* An open span, and the account of its time and samples */
#include "util/span/entry.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

/* Entries whose text is up to this long are all of one size, and are reused. */
#define SHORT_TEXT	64

struct entry *entry__new(struct span_matcher *m, const struct span_stamp *at, const char *name,
			 size_t len, size_t more)
{
	const struct span_ops *ops = &m->tasks.ops;
	const size_t size = len + 1 + more;
	struct entry *e = list_first_entry_or_null(&m->spare, struct entry, stack_node);

	if (e && size <= SHORT_TEXT)
		list_del(&e->stack_node);
	else
		e = malloc(sizeof(*e) + max_t(size_t, size, SHORT_TEXT));
	if (!e)
		return NULL;

	*e = (struct entry){
		.span.name	= e->text,
		.span.pid	= at->pid,
		.span.tid	= at->tid,
		.span.begin_ns	= at->time_ns,
		.long_text	= size > SHORT_TEXT,
	};
	INIT_LIST_HEAD(&e->stack_node);
	memcpy(e->text, name, len);
	e->text[len] = '\0';
	e->span.selected = !ops->select || ops->select(m->tasks.ctx, e->text);
	return e;
}

static bool entry__is_nested(const struct entry *e)
{
	return e->span.marked && e->span.scope == SPAN_SCOPE_THREAD;
}

static void entry__want_samples(struct entry *e, bool wants)
{
	if (!e->span.turns)
		e->home->nr_selected += wants - e->wants;
	if (e->extra)
		e->extra->nr_selected += wants - e->wants;
	e->wants = wants;
}

void entry__attach(struct entry *e, struct span_matcher *m, struct scope *home, u64 time_ns)
{
	if (!m->tasks.ops.skip_times) {
		scope__advance(home, time_ns);
		e->before = home->usage;
		e->span.own = (struct span_slice){ &home->track, home->track.nr, home->track.nr };
	}
	if (!entry__is_nested(e) && (!e->nr_akin || !(*e->nr_akin)++))
		scope__add_rivals(home, time_ns, 1);
	e->home = home;
	list_add_tail(&e->node, &home->open);
	entry__want_samples(e, e->span.selected);
}

void entry__set_extra(struct entry *e, struct scope *extra)
{
	const bool wants = e->wants;

	entry__want_samples(e, false);
	if (e->extra)
		list_del(&e->extra_node);
	e->extra = extra;
	if (extra)
		list_add_tail(&e->extra_node, &extra->open);
	if (extra && extra->process)
		e->span.turns = &extra->process->turns;
	entry__want_samples(e, wants);
}

inline void entry__detach(struct entry *e, u64 time_ns)
{
	entry__want_samples(e, false);
	if (e->extra)
		scope__advance(e->extra, time_ns);
	entry__set_extra(e, NULL);
	list_del(&e->node);
	if (!entry__is_nested(e) && (!e->nr_akin || !--*e->nr_akin))
		scope__add_rivals(e->home, time_ns, -1);
}

void entry__account(struct entry *e, u64 time_ns)
{
	struct scope *times = e->extra ?: e->home, *own = e->span.turns ? times : e->home;
	const struct span_usage *before = &e->before, *now = &times->usage;
	struct span *span = &e->span;
	struct span_usage *usage = &span->usage;
	u64 left_ns;

	span->end_ns = max(time_ns, span->begin_ns);
	scope__advance(times, span->end_ns);

	/* The limits matter only if events came out of order. */
	left_ns = span->end_ns - span->begin_ns;
	usage->running_ns = min(now->running_ns - before->running_ns, left_ns);
	left_ns -= usage->running_ns;
	usage->preempted_ns = min(now->preempted_ns - before->preempted_ns, left_ns);
	left_ns -= usage->preempted_ns;
	usage->unknown_ns = min(now->unknown_ns - before->unknown_ns, left_ns);
	left_ns -= usage->unknown_ns;
	usage->suspended_ns = min(now->suspended_ns - before->suspended_ns, left_ns);
	usage->shared_ns = min(now->shared_ns - before->shared_ns,
			       usage->running_ns + usage->preempted_ns);
	span->gaps = usage->unknown_ns ? scope__causes_since(times, span->begin_ns) : 0;

	usage->weight = own->usage.weight - before->weight;
	usage->shared_weight = own->usage.shared_weight - before->shared_weight;
	usage->nr_samples = own->usage.nr_samples - before->nr_samples;
	span->own.end = own->track.nr;
	if (own != times) {
		usage->weight += now->weight;
		usage->shared_weight += now->shared_weight;
		usage->nr_samples += now->nr_samples;
		span->children = (struct span_slice){ &times->track, 0, times->track.nr };
	}
}

void entry__doubt(struct entry *e, struct span_matcher *m, u64 time_ns, unsigned int causes)
{
	entry__account(e, time_ns);
	e->span.gaps |= causes;
	e->doubted = true;
	if (m->tasks.ops.select)
		entry__want_samples(e, false);
}

void entries__doubt(struct span_matcher *m, struct list_head *spans, u64 time_ns,
		    unsigned int causes)
{
	struct entry *e;

	list_for_each_entry_reverse(e, spans, node) {
		if (e->doubted || !e->span.marked)
			break;
		entry__doubt(e, m, time_ns, causes);
	}
}

int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns, enum span_fate fate)
{
	const struct span_ops *ops = &m->tasks.ops;
	int err = 0;

	if (fate != SPAN_COMPLETE && e->doubted)
		fate = SPAN_RECORDS_LOST;
	else if (ops->skip_times)
		e->span.end_ns = max(time_ns, e->span.begin_ns);
	else
		entry__account(e, time_ns);
	if (fate != SPAN_COMPLETE && e->has_twin)
		fate = SPAN_NEVER_ENDED;
	e->span.fate = fate;

	entry__detach(e, time_ns);
	list_del(&e->stack_node);
	if (e->key.owner)
		hashmap__delete(&m->async_by_key, &e->key, NULL, NULL);

	if (e->span.marked)
		m->counts.fates[fate]++;
	if (ops->ended)
		err = ops->ended(m->tasks.ctx, &e->span);
	if (e->long_text)
		free(e);
	else
		list_add(&e->stack_node, &m->spare);
	return err;
}

int entries__close(struct span_matcher *m, struct list_head *spans, u64 time_ns,
		   enum span_fate fate, bool only_marked)
{
	struct entry *e, *older;
	int err = 0;

	list_for_each_entry_safe_reverse(e, older, spans, node) {
		if (e->span.marked || !only_marked)
			err = entry__close(e, m, time_ns, fate) ?: err;
	}
	return err;
}

int span_matcher__no_begin(struct span_matcher *m, const struct task *task)
{
	if (task->young || m->had_gap)
		m->counts.no_begin++;
	else
		m->counts.open_at_start++;
	return 0;
}

int entry__open_marked(struct entry *e, struct span_matcher *m, struct scope *home,
		       const struct hidden_markers *hidden)
{
	e->span.marked = true;
	entry__attach(e, m, home, e->span.begin_ns);
	e->nr_missing = hidden->nr_missing - (hidden->depth > 0 ? 2 : 0);
	if (hidden->depth > 0)
		entry__doubt(e, m, e->span.begin_ns, hidden->causes);
	return m->tasks.ops.begun ? m->tasks.ops.begun(m->tasks.ctx, &e->span) : 0;
}

// SPDX-License-Identifier: GPL-2.0
/* Opens a span in its scope, and works out its usage when it closes. */
#include <linux/kernel.h>
#include <linux/list.h>

#include "util/span/matcher-private.h"

void entry__open(struct entry *e, struct span_matcher *m, struct scope *scope,
		 enum span_scope kind)
{
	e->span.scope = kind;
	e->span.selected = !m->ops.select || m->ops.select(m->ctx, e->text);
	e->span.own.track = &scope->tally.track;
	e->span.own.first = scope->tally.track.nr;

	tally__advance(&scope->tally, e->span.begin_ns);
	e->usage_at_begin = scope->tally.usage;
	e->scope = scope;
	e->open = true;
	scope->nr_selected += e->span.selected;
	list_add_tail(&e->node, &scope->open);
	if (list_empty(&scope->busy_node))
		list_add_tail(&scope->busy_node, &m->busy_scopes);
}

static void entry__account(struct entry *e)
{
	const struct span_usage *before = &e->usage_at_begin;
	struct tally *own = &e->scope->tally;
	struct tally *times = e->family ? &e->family->tally : own;
	struct span *span = &e->span;
	struct span_usage *usage = &span->usage;
	u64 length_ns = span->end_ns - span->begin_ns;

	*usage = (struct span_usage){};
	/* The limits matter only if events came out of order. */
	tally__advance(times, span->end_ns);
	usage->running_ns = min(times->usage.running_ns - before->running_ns, length_ns);
	usage->preempted_ns = min(times->usage.preempted_ns - before->preempted_ns,
				  length_ns - usage->running_ns);

	usage->weight = own->usage.weight - before->weight;
	usage->nr_samples = own->usage.nr_samples - before->nr_samples;
	span->own.end = own->track.nr;
	if (e->family) {
		usage->weight += times->usage.weight;
		usage->nr_samples += times->usage.nr_samples;
		span->children = (struct span_slice){ &times->track, 0, times->track.nr };
	}
}

/* A nested span that is not its task's innermost stays linked from the one inside it. */
int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns,
		 enum span_fate fate)
{
	int err = 0;

	e->span.end_ns = max(time_ns, e->span.begin_ns);
	e->span.fate = fate;
	entry__account(e);

	if (e->task && e->task->top == e)
		e->task->top = e->outer;
	if (e->key.name)
		hashmap__delete(&m->async_by_key, e, NULL, NULL);
	list_del(&e->node);
	e->scope->nr_selected -= e->span.selected;
	e->scope->nr_families -= !!e->family;
	e->open = false;

	if (e->span.marked)
		m->counts.fates[fate]++;
	if (m->ops.ended)
		err = m->ops.ended(m->ctx, &e->span);
	entry__put(e, m);
	return err;
}

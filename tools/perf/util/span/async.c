// SPDX-License-Identifier: GPL-2.0
/* Async spans: which process owns one, who may end it, and which threads work for it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/marker/grammar.h"
#include "util/span/entry.h"

static size_t async_key__hash(long key, void *ctx __maybe_unused)
{
	const struct async_key *k = (void *)key;
	size_t hash = k->cookie * 1000003 + k->owner->pid;

	for (size_t i = 0; i < k->track_len; i++)
		hash = hash * 31 + k->track[i];
	return hash;
}

static bool async_key__equal(long left, long right, void *ctx __maybe_unused)
{
	const struct async_key *a = (void *)left, *b = (void *)right;

	return a->owner == b->owner && a->cookie == b->cookie && a->track_len == b->track_len &&
	       !memcmp(a->track, b->track, a->track_len);
}

void async__init(struct span_matcher *m)
{
	hashmap__init(&m->async_by_key, async_key__hash, async_key__equal, NULL);
}

static struct entry *find_async(struct span_matcher *m, struct process *owner,
				const struct marker *marker)
{
	const struct async_key key = { owner, marker->track, marker->track_len, marker->cookie };
	struct entry *e;

	return hashmap__find(&m->async_by_key, &key, &e) ? e : NULL;
}

/* Every pid namespace has a process 1, so that number names nobody. */
static bool process__is_named(const struct process *process, pid_t written_pid)
{
	return process && written_pid > 1 && process->pid == written_pid;
}

/*
 * A process ends its own spans. A script has a short-lived child do it, with the
 * script's pid in the text. In a pid namespace that number tells nothing, and
 * the child is known by writing just this one marker.
 */
static struct entry *find_async_to_end(struct span_matcher *m, struct process *writer,
				       const struct marker *marker)
{
	struct entry *e = find_async(m, writer, marker);
	struct process *owner = writer->parent;

	for (int i = 0; !e && owner && i < MAX_SEARCH; i++, owner = owner->parent) {
		struct entry *its = find_async(m, owner, marker);

		if (!its || its->written_pid != marker->pid)
			continue;
		if (process__is_named(owner, marker->pid) ||
		    (writer->nr_markers == 1 && (its->adopted || (!i && writer->execed))))
			e = its;
	}
	return e;
}

/* Left open, an earlier one would take this one's end, and so on for each use of the cookie. */
static int entry__claim_key(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct entry *earlier;
	int err = 0;

	if (hashmap__find(&m->async_by_key, &e->key, &earlier))
		err = entry__close(earlier, m, time_ns, SPAN_BEGUN_AGAIN);
	e->span.pid = e->key.owner->pid;
	return err ?: hashmap__add(&m->async_by_key, &e->key, e);
}

/* From now on it has only what is done by the threads that enter it. */
static int entry__take_turns(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct scope *scope = tasks__new_scope(&m->tasks);
	struct process *owner = e->key.owner;

	if (!scope)
		return -ENOMEM;
	if (m->tasks.ops.keep_turns) {
		scope->name = intern__string(&m->names, e->text);
		if (!scope->name)
			return -ENOMEM;
	}

	scope->id = ++m->last_id;
	scope->process = owner;
	scope->since_ns = e->span.begin_ns;
	scope->adrift_ns = process__adrift_ns(owner, time_ns);
	scope->nr_missing = e->nr_missing;
	entry__set_extra(e, scope);
	list_move_tail(&e->node, &owner->entered);
	e->span.id = scope->id;
	e->span.own = (struct span_slice){ .track = &scope->track };
	e->span.children = (struct span_slice){};
	e->before = (struct span_usage){};
	if (e->doubted || owner->hidden.depth > 0)
		entry__doubt(e, m, e->span.begin_ns, owner->hidden.causes);
	return 0;
}

int async__begin(struct span_matcher *m, struct process *owner, const struct span_stamp *at,
		 const struct marker *marker, bool will_enter)
{
	const size_t more = marker->track == marker->name ? 0 : marker->track_len;
	struct entry *e = entry__new(m, at, marker->name, marker->name_len, more);
	int err;

	if (!e)
		return -ENOMEM;
	if (process__is_named(owner->parent, marker->pid))
		owner = owner->parent;

	e->key = (struct async_key){ owner, e->text, marker->track_len, marker->cookie };
	if (more)
		e->key.track = memcpy(e->text + marker->name_len + 1, marker->track, more);
	e->written_pid = marker->pid;
	e->span.scope = SPAN_SCOPE_PROCESS;
	err = entry__claim_key(e, m, at->time_ns);
	if (err) {
		free(e);
		return err;
	}
	err = entry__open_marked(e, m, &owner->scope, &owner->hidden);
	return !err && will_enter ? entry__take_turns(e, m, at->time_ns) : err;
}

int async__end(struct span_matcher *m, struct task *task, u64 time_ns, const struct marker *marker)
{
	struct entry *e = find_async_to_end(m, task->process, marker);
	bool own;

	if (!e)
		return span_matcher__no_begin(m, task);

	/* To be another's, this end needs a lost end and a lost begin with the same cookie. */
	own = !e->doubted || marker->cookie >> 48 == MARKER_COOKIE_UNIQUE ||
	      e->key.owner->hidden.nr_missing - e->nr_missing == 1;
	return entry__close(e, m, time_ns, own ? SPAN_COMPLETE : SPAN_RECORDS_LOST);
}

int async__enter_or_leave(struct span_matcher *m, struct task *task, u64 time_ns,
			  const struct marker *marker)
{
	struct entry *e = NULL;
	int err = 0;

	task->enters = true;
	if (marker->kind != MARKER_LEAVE)
		e = find_async(m, task->process, marker);
	if (e && !e->span.turns)
		err = entry__take_turns(e, m, time_ns);
	if (err || task->hidden.depth > 0)
		return err;

	if (marker->kind != MARKER_ENTER_ALSO) {
		task__set_adrift(task, time_ns, false);
		err = task__leave(task, time_ns);
	}
	return err || !e ? err : task__enter(task, (struct tie){ e->extra, time_ns, false });
}

/* It keeps its time so far, but not the samples of the process that only wrote it. */
static int entry__adopt(struct entry *e, struct span_matcher *m, u64 time_ns)
{
	struct process *heir = e->key.owner->parent, *named = heir;
	const struct span_usage *so_far = &e->span.usage;

	for (int i = 0; named && i < MAX_SEARCH && !process__is_named(named, e->written_pid); i++)
		named = named->parent;
	if (process__is_named(named, e->written_pid))
		heir = named;

	entry__account(e, time_ns);
	entry__detach(e, time_ns);
	hashmap__delete(&m->async_by_key, &e->key, NULL, NULL);
	entry__attach(e, m, &heir->scope, time_ns);
	e->before.running_ns -= so_far->running_ns;
	e->before.preempted_ns -= so_far->preempted_ns;
	e->before.unknown_ns -= so_far->unknown_ns;
	e->span.children = (struct span_slice){};
	e->key.owner = heir;
	e->nr_missing = heir->hidden.nr_missing - 2;
	e->adopted = true;
	if (heir->hidden.depth > 0)
		entry__doubt(e, m, time_ns, heir->hidden.causes);
	return entry__claim_key(e, m, time_ns);
}

int async__bequeath(struct process *process, struct span_matcher *m, u64 time_ns)
{
	struct entry *e = list_first_entry_or_null(&process->scope.open, struct entry, node);

	if (!e || !e->key.owner || e->adopted || e->doubted || process->nr_markers != 1 ||
	    !process->parent || process->parent == process || e->written_pid == process->pid)
		return 0;
	return entry__adopt(e, m, time_ns);
}

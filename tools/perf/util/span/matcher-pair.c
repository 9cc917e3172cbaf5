// SPDX-License-Identifier: GPL-2.0
/* Decides which begin an end belongs to, and which begins a loss leaves in doubt. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include "util/span/matcher-private.h"

static int task__count_no_begin(const struct task *task, struct span_matcher *m)
{
	if (task->young || m->epoch > 1)
		m->counts.no_begin++;
	else
		m->counts.open_at_start++;
	return 1;
}

int span_matcher__begin(struct span_matcher *m, const struct span_stamp *at,
			const char *name, size_t name_len)
{
	struct task *task = marker_task(m, at);
	struct entry *e;

	if (!task)
		return -ENOMEM;

	if (task->top && task->top->span.depth == SPAN_MAX_DEPTH - 1) {
		task->nr_too_deep++;
		m->counts.too_deep++;
		return 0;
	}

	e = entry__new(m, at, name, name_len);
	if (!e)
		return -ENOMEM;

	e->span.marked = true;
	e->span.depth = task->top ? task->top->span.depth + 1 : 0;
	e->task = task;
	e->outer = task->top;
	task->top = e;
	entry__open(e, m, &task->scope, SPAN_SCOPE_THREAD);
	return 0;
}

int span_matcher__end(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = marker_task(m, at);

	if (!task)
		return -ENOMEM;

	if (task->nr_too_deep) {
		task->nr_too_deep--;
		return 0;
	}
	if (!task->top)
		return task__count_no_begin(task, m);
	return entry__close(task->top, m, at->time_ns, SPAN_COMPLETE);
}

size_t matcher__async_hash(long entry, void *ctx __maybe_unused)
{
	const struct span_key *key = &((const struct entry *)entry)->key;
	size_t hash = key->cookie * 1000003 + key->pid;

	for (size_t i = 0; i < key->name_len; i++)
		hash = hash * 31 + key->name[i];
	return hash;
}

/* Entries may share a key, so the map tells them apart by their address. */
static struct entry *find_async(struct span_matcher *m, const struct span_key *key,
				pid_t writer_pid)
{
	const struct hashmap *map = &m->async_by_key;
	const struct entry probe = { .key = *key };
	struct entry *found = NULL;
	struct hashmap_entry *cur;

	if (!map->buckets)
		return NULL;

	cur = map->buckets[hash_bits(matcher__async_hash((long)&probe, NULL), map->cap_bits)];
	for (; cur; cur = cur->next) {
		struct entry *e = cur->pvalue;

		if (e->key.pid != key->pid || e->key.cookie != key->cookie ||
		    e->key.name_len != key->name_len ||
		    memcmp(e->key.name, key->name, key->name_len))
			continue;

		/* Two containers may each have a process 1 that counts cookies from 0. */
		if (e->span.pid == writer_pid)
			return e;
		if (!found || e->span.begin_ns > found->span.begin_ns)
			found = e;
	}
	return found;
}

/* A script has a short-lived child write the marker, with the script's pid in it. */
static struct process *async_owner(struct span_matcher *m, const struct task *writer,
				   const struct span_key *key)
{
	struct process *process = writer->process;

	if (key->pid > 0 && key->pid == process->parent_pid)
		return find_process(m, key->pid) ?: process;
	return process;
}

int span_matcher__async_begin(struct span_matcher *m, const struct span_stamp *at,
			      const struct span_key *key)
{
	struct task *task = marker_task(m, at);
	struct process *owner;
	struct entry *e;
	int err;

	if (!task)
		return -ENOMEM;

	/* Left open, it would take this one's end, and so on for every reuse of the cookie. */
	owner = async_owner(m, task, key);
	e = find_async(m, key, owner->pid);
	if (e && e->span.pid == owner->pid) {
		err = entry__close(e, m, at->time_ns, SPAN_BEGUN_AGAIN);
		if (err)
			return err;
	}

	e = entry__new(m, at, key->name, key->name_len);
	if (!e)
		return -ENOMEM;

	e->key = *key;
	e->key.name = e->text;
	if (hashmap__append(&m->async_by_key, e, e)) {
		free(e);
		return -ENOMEM;
	}

	e->span.marked = true;
	e->span.pid = owner->pid;
	entry__open(e, m, &owner->scope, SPAN_SCOPE_PROCESS);
	return 0;
}

int span_matcher__async_end(struct span_matcher *m, const struct span_stamp *at,
			    const struct span_key *key)
{
	struct task *task = marker_task(m, at);
	struct entry *e;

	if (!task)
		return -ENOMEM;

	e = find_async(m, key, async_owner(m, task, key)->pid);
	if (!e)
		return task__count_no_begin(task, m);
	return entry__close(e, m, at->time_ns, SPAN_COMPLETE);
}

struct span *span_matcher__open(struct span_matcher *m, const struct span_stamp *at,
				const char *name)
{
	enum span_scope kind = SPAN_SCOPE_ALL;
	struct scope *scope = &m->all;
	struct entry *e;

	if (at->tid != -1) {
		struct task *task = matcher__findnew_task(m, at->tid);

		if (!task)
			return NULL;
		kind = SPAN_SCOPE_THREAD;
		scope = &task->scope;
	} else if (at->pid != -1) {
		struct process *process = matcher__findnew_process(m, at->pid);

		if (!process)
			return NULL;
		kind = SPAN_SCOPE_PROCESS;
		scope = &process->scope;
	}

	e = entry__new(m, at, name, strlen(name));
	if (!e)
		return NULL;
	entry__open(e, m, scope, kind);
	return &e->span;
}

int span_matcher__close(struct span_matcher *m, struct span *span, u64 time_ns,
			enum span_fate fate)
{
	const struct task *task = span->scope == SPAN_SCOPE_THREAD ? find_task(m, span->tid) : NULL;

	if (task && task->process)
		span->pid = task->process->pid;
	return entry__close(container_of(span, struct entry, span), m, time_ns, fate);
}

/* Takes the spans that had begun by @until_ns from under a task's stack. */
static void task__cut_stack(struct task *task, u64 until_ns)
{
	struct entry *e, *lowest = NULL;
	u16 depth = 0;

	for (e = task->top; e && e->span.begin_ns > until_ns; e = e->outer) {
		lowest = e;
		depth++;
	}
	if (!e)
		return;

	task->nr_too_deep = 0;
	if (!lowest)
		return;

	lowest->outer = NULL;
	for (e = task->top; e; e = e->outer)
		e->span.depth = --depth;
}

int span_matcher__lost(struct span_matcher *m, u64 until_ns)
{
	struct scope *scope, *next;
	struct entry *e, *prev;
	int err;

	m->epoch++;
	list_for_each_entry_safe(scope, next, &m->busy_scopes, busy_node) {
		if (scope->task)
			task__cut_stack(scope->task, until_ns);

		list_for_each_entry_safe_reverse(e, prev, &scope->open, node) {
			if (!e->span.marked || e->span.begin_ns > until_ns)
				continue;

			err = entry__close(e, m, until_ns, SPAN_RECORDS_LOST);
			if (err)
				return err;
		}
		if (list_empty(&scope->open))
			list_del_init(&scope->busy_node);
	}
	return 0;
}

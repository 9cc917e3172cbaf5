// SPDX-License-Identifier: GPL-2.0
/* A matcher's life, and the questions that it answers about the current moment. */
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "util/span/matcher-private.h"

static struct process *process_of(struct span_matcher *m, const struct task *task, pid_t pid)
{
	return task && task->process ? task->process : find_process(m, pid);
}

bool span_matcher__selected(struct span_matcher *m, pid_t pid, pid_t tid)
{
	const struct task *task = find_task(m, tid);
	const struct process *process;

	if (m->all.nr_selected || (task && task->scope.nr_selected))
		return true;

	process = process_of(m, task, pid);
	if (!process)
		return false;

	for (size_t i = 0; i < process->nr_inherited; i++) {
		if (process->inherited[i]->open && process->inherited[i]->span.selected)
			return true;
	}
	return process->scope.nr_selected;
}

static struct span *scope__last_span(struct scope *scope)
{
	if (list_empty(&scope->open))
		return NULL;
	return &list_last_entry(&scope->open, struct entry, node)->span;
}

static struct span *process__last_span(struct process *process)
{
	struct span *span = scope__last_span(&process->scope);

	for (size_t i = process->nr_inherited; i > 0 && !span; i--) {
		if (process->inherited[i - 1]->open)
			span = &process->inherited[i - 1]->span;
	}
	return span;
}

struct span *span_matcher__innermost(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct task *task = find_task(m, tid);
	struct span *span = task ? scope__last_span(&task->scope) : NULL;
	struct process *process = span ? NULL : process_of(m, task, pid);

	if (process)
		span = process__last_span(process);
	return span ?: scope__last_span(&m->all);
}

bool span_matcher__has_seen(struct span_matcher *m, pid_t pid, pid_t tid)
{
	const struct process *process;
	const struct task *task;

	if (tid == -1) {
		process = find_process(m, pid);
		return process && process->seen;
	}
	task = find_task(m, tid);
	return task && task->process;
}

const struct span_counts *span_matcher__counts(const struct span_matcher *m)
{
	return &m->counts;
}

static size_t id_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool id_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

struct span_matcher *span_matcher__new(const struct span_ops *ops, void *ctx)
{
	struct span_matcher *m = zalloc(sizeof(*m));

	if (!m)
		return NULL;

	m->ops = *ops;
	m->ctx = ctx;
	m->epoch = 1;
	hashmap__init(&m->task_by_tid, id_hash, id_equal, NULL);
	hashmap__init(&m->process_by_pid, id_hash, id_equal, NULL);
	hashmap__init(&m->async_by_key, matcher__async_hash, id_equal, NULL);
	INIT_LIST_HEAD(&m->tasks);
	INIT_LIST_HEAD(&m->processes);
	INIT_LIST_HEAD(&m->families);
	INIT_LIST_HEAD(&m->scopes);
	INIT_LIST_HEAD(&m->busy_scopes);
	scope__init(&m->all, m);
	return m;
}

int span_matcher__finish(struct span_matcher *m, u64 time_ns)
{
	struct entry *e, *prev;
	struct scope *scope;
	int err = 0;

	list_for_each_entry(scope, &m->scopes, node) {
		list_for_each_entry_safe_reverse(e, prev, &scope->open, node)
			err = entry__close(e, m, time_ns, SPAN_OPEN_AT_END) ?: err;
	}
	return err;
}

void span_matcher__delete(struct span_matcher *m)
{
	struct process *process, *next_process;
	struct family *family, *next_family;
	struct task *task, *next_task;
	struct scope *scope;

	if (!m)
		return;

	m->ops.ended = NULL;
	span_matcher__finish(m, 0);

	list_for_each_entry(scope, &m->scopes, node)
		free(scope->tally.track.samples);
	list_for_each_entry_safe(task, next_task, &m->tasks, node)
		free(task);
	list_for_each_entry_safe(process, next_process, &m->processes, node) {
		for (size_t i = 0; i < process->nr_inherited; i++)
			entry__put(process->inherited[i], m);
		free(process->inherited);
		free(process);
	}
	list_for_each_entry_safe(family, next_family, &m->families, node) {
		free(family->tally.track.samples);
		free(family);
	}
	while (m->spare) {
		struct entry *e = m->spare;

		m->spare = e->outer;
		free(e);
	}
	hashmap__clear(&m->task_by_tid);
	hashmap__clear(&m->process_by_pid);
	hashmap__clear(&m->async_by_key);
	free(m);
}

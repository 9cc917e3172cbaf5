// SPDX-License-Identifier: GPL-2.0
/* Follows a run's tasks and gaps, and passes each marker to what pairs its kind. */
#include "util/span/matcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/marker/grammar.h"
#include "util/span/entry.h"

/* The task of a record that only a running one can leave, or NULL with *@err set */
static inline struct task *running_task(struct span_matcher *m, const struct span_stamp *at,
					int *err)
{
	struct task *task = tasks__see(&m->tasks, at);

	*err = task ? 0 : -ENOMEM;
	if (!task || task->state == SPAN_TASK_RUNNING || task->blind)
		return task;

	*err = tasks__set_state(&m->tasks, task, at->time_ns, SPAN_TASK_RUNNING, 0);
	return *err ? NULL : task;
}

/*
 * Nested spans may be steps of their process's async ones. Once one of a thread's
 * lies outside those, and it has no hand in them, it serves requests of its own.
 */
static void task__update_rivalry(struct task *task, u64 time_ns)
{
	struct scope *process = &task->process->scope;
	struct entry *outer = list_first_entry_or_null(&task->stack, struct entry, stack_node);
	struct entry *async = list_first_entry_or_null(&process->open, struct entry, node);
	bool rival;

	task->apart |= outer && (!async || async->span.begin_ns > outer->span.begin_ns);
	rival = outer && task->apart && !task->writes_async;
	if (rival != task->rival)
		scope__add_rivals(process, time_ns, rival - task->rival);
	task->rival = rival;
}

static inline int task__marker(struct task *task, struct span_matcher *m,
			       const struct span_stamp *at, const struct marker *marker,
			       bool will_enter)
{
	switch (marker->kind) {
	case MARKER_BEGIN:
		return nested__begin(m, task, at, marker);
	case MARKER_END:
		return nested__end(m, task, at->time_ns, marker);
	case MARKER_ASYNC_BEGIN:
		return async__begin(m, task->process, at, marker, will_enter);
	case MARKER_ASYNC_END:
		return async__end(m, task, at->time_ns, marker);
	case MARKER_ENTER:
	case MARKER_ENTER_ALSO:
	case MARKER_LEAVE:
		return async__enter_or_leave(m, task, at->time_ns, marker);
	case MARKER_INSTANT:
	case MARKER_COUNTER:
	default:
		return 0;
	}
}

int span_matcher__marker(struct span_matcher *m, const struct span_stamp *at,
			 const struct marker *marker, bool will_enter)
{
	struct task *task;
	int err;

	if (marker->kind == MARKER_INSTANT || marker->kind == MARKER_COUNTER)
		return 0;
	task = running_task(m, at, &err);
	if (!task)
		return err;

	task->process->nr_markers++;
	if (m->tasks.ops.skip_times)
		return task__marker(task, m, at, marker, will_enter);

	task->writes_async |= marker->kind != MARKER_BEGIN && marker->kind != MARKER_END;
	task__update_rivalry(task, at->time_ns);
	err = task__marker(task, m, at, marker, will_enter);
	task__update_rivalry(task, at->time_ns);
	return err;
}

int span_matcher__event(struct span_matcher *m, const struct span_stamp *at,
			const struct span_event *event)
{
	int err;
	struct task *task = running_task(m, at, &err);

	return task ? nested__event(m, task, at, event) : err;
}

/* Markers may be hidden for a while. Spans are known to have lasted until @sure_ns. */
static int task__hide_markers(struct task *task, struct span_matcher *m,
			      const struct gap_edge *edge, u64 sure_ns)
{
	struct process *process = task->process;
	struct hidden_markers *const both[] = { &task->hidden, &process->hidden };

	entries__doubt(m, &task->scope.open, sure_ns, edge->causes);
	entries__doubt(m, &process->scope.open, sure_ns, edge->causes);
	entries__doubt(m, &process->entered, sure_ns, edge->causes);
	for (size_t i = 0; i < ARRAY_SIZE(both); i++) {
		both[i]->depth++;
		both[i]->nr_missing += edge->nr_missing;
		both[i]->causes = edge->causes;
	}
	task->numbering.holds = false;
	task__set_adrift(task, edge->time_ns, true);
	m->had_gap = true;
	return task__leave(task, edge->time_ns);
}

/* What a thread that enters spans works for stays unknown until it says so again. */
static void task__show_markers(struct task *task, u64 time_ns)
{
	if (task->hidden.depth <= 0)
		return;
	task->process->hidden.depth--;
	if (!--task->hidden.depth && !task->enters)
		task__set_adrift(task, time_ns, false);
}

static int task__pass_edge(struct task *task, struct span_matcher *m, const struct gap_edge *edge)
{
	switch (edge->kind) {
	case GAP_MARKERS_HIDDEN:
		return task__hide_markers(task, m, edge, edge->time_ns);
	case GAP_MARKERS_KNOWN:
		task__show_markers(task, edge->time_ns);
		return 0;
	default:
		task->blind = edge->kind == GAP_TIME_HIDDEN;
		return tasks__set_state(&m->tasks, task, edge->time_ns,
					task->blind ? SPAN_TASK_UNKNOWN : edge->state,
					edge->causes);
	}
}

static bool task__is_live(const struct task *task)
{
	return task->process && !task->exited;
}

static int pass_edge(struct span_matcher *m, const struct gap_edge *edge)
{
	const struct span_stamp at = { edge->time_ns, edge->pid, edge->tid };
	struct task *task;
	int err = 0;

	if (edge->tid != -1) {
		task = tasks__see(&m->tasks, &at);
		return task ? task__pass_edge(task, m, edge) : -ENOMEM;
	}
	for (size_t i = 0; i < m->tasks.by_tid.nr && !err; i++) {
		task = m->tasks.by_tid.items[i];
		if (task__is_live(task))
			err = task__pass_edge(task, m, edge);
	}
	return err;
}

void span_matcher__foresee(struct span_matcher *m, const struct gap_edge *edges, size_t nr)
{
	m->edge = edges;
	m->edges_end = edges + nr;
}

int span_matcher__advance(struct span_matcher *m, u64 time_ns)
{
	int err = 0;

	while (!err && m->edge != m->edges_end &&
	       (m->edge->time_ns < time_ns ||
		(m->edge->time_ns == time_ns && m->edge->kind < GAP_TIME_HIDDEN)))
		err = pass_edge(m, m->edge++);
	return err;
}

int span_matcher__lost(struct span_matcher *m, u64 time_ns)
{
	const struct gap_edge edge = { .time_ns = time_ns, .causes = GAP_LOST, .nr_missing = 2 };
	int err = 0;

	for (size_t i = 0; i < m->tasks.by_tid.nr && !err; i++) {
		struct task *task = m->tasks.by_tid.items[i];

		if (!task__is_live(task))
			continue;
		err = task__hide_markers(task, m, &edge, 0);
		task__show_markers(task, time_ns);
		if (!err)
			err = tasks__set_state(&m->tasks, task, time_ns, SPAN_TASK_UNKNOWN,
					       GAP_LOST);
	}
	return err;
}

struct span *span_matcher__open(struct span_matcher *m, const struct span_stamp *at,
				const char *name, const void *request)
{
	enum span_scope kind = SPAN_SCOPE_ALL;
	unsigned int *nr_akin = NULL;
	struct scope *home = &m->tasks.all;
	struct entry *e;

	if (at->tid != -1) {
		struct task *task = tasks__findnew(&m->tasks, at->tid);

		kind = SPAN_SCOPE_THREAD;
		home = task ? &task->scope : NULL;
	} else if (at->pid != -1) {
		struct process *process = tasks__findnew_process(&m->tasks, at->pid);

		kind = SPAN_SCOPE_PROCESS;
		home = process ? &process->scope : NULL;
	}
	if (!home || span_matcher__advance(m, at->time_ns))
		return NULL;

	if (request) {
		nr_akin = intern__findnew_pair(&m->requests, home, request);
		if (!nr_akin)
			return NULL;
	}

	e = entry__new(m, at, name, strlen(name), 0);
	if (!e)
		return NULL;
	e->nr_akin = nr_akin;
	e->span.scope = kind;
	entry__attach(e, m, home, at->time_ns);
	return &e->span;
}

int span_matcher__close(struct span_matcher *m, struct span *span, u64 time_ns,
			enum span_fate fate)
{
	const struct task *task = span->tid != -1 ? tasks__find(&m->tasks, span->tid) : NULL;
	int err = span_matcher__advance(m, time_ns);

	if (task && task->process)
		span->pid = task->process->pid;
	return err ?: entry__close(container_of(span, struct entry, span), m, time_ns, fate);
}

static int task__exit(struct task *task, struct span_matcher *m, u64 time_ns)
{
	int err = entries__close(m, &task->scope.open, time_ns, SPAN_THREAD_EXITED,
			      /*only_marked=*/true);

	err = task__leave(task, time_ns) ?: err;
	err = tasks__set_state(&m->tasks, task, time_ns, SPAN_TASK_ABSENT, 0) ?: err;
	task__set_adrift(task, time_ns, false);
	task__update_rivalry(task, time_ns);
	task->exited = true;
	return err;
}

int span_matcher__exit(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = tasks__see(&m->tasks, at);
	int err = task ? task__exit(task, m, at->time_ns) : -ENOMEM;

	return err || at->pid != at->tid ? err : async__bequeath(task->process, m, at->time_ns);
}

/* The spans that have seen the same forks share a family, so a switch need not visit each. */
static int process__inherit(struct process *child, struct span_matcher *m, struct scope *from)
{
	struct scope *family = NULL;
	struct entry *e, *first = NULL;

	list_for_each_entry_reverse(e, &from->open, node) {
		if (e->extra)
			break;
		first = e;
	}
	if (first) {
		family = tasks__new_family(&m->tasks, from);
		if (!family)
			return -ENOMEM;
		list_for_each_entry_from(first, &from->open, node)
			entry__set_extra(first, family);
	}

	for (size_t i = 0; i < from->nr_ties; i++) {
		if (!list_empty(&from->ties[i].scope->open) &&
		    scope__tie(&child->scope, from->ties[i]))
			return -ENOMEM;
	}
	return 0;
}

/* Nothing passes from the last holder of a pid to the next. */
static int process__start(struct process *child, struct span_matcher *m, struct task *parent,
			  u64 time_ns)
{
	int err = entries__close(m, &child->scope.open, time_ns, SPAN_THREAD_EXITED, true) ?:
		  entries__close(m, &child->entered, time_ns, SPAN_THREAD_EXITED, true);

	child->scope.nr_ties = 0;
	child->parent = parent->process;
	child->execed = false;
	child->nr_markers = 0;
	if (err || child == parent->process)
		return err;
	return process__inherit(child, m, &parent->process->scope) ?:
	       process__inherit(child, m, &parent->scope);
}

int span_matcher__fork(struct span_matcher *m, const struct span_stamp *child,
		       pid_t parent_pid, pid_t parent_tid)
{
	const struct span_stamp at = { child->time_ns, parent_pid, parent_tid };
	struct task *parent = tasks__see(&m->tasks, &at), *task = tasks__see(&m->tasks, child);
	int err = parent && task ? task__exit(task, m, at.time_ns) : -ENOMEM;

	if (err)
		return err;

	/* The tid may have been used before. */
	task->process->hidden.depth -= task->hidden.depth;
	if (!tasks__first_sight(&m->tasks, child))
		return -ENOMEM;
	task->process->hidden.depth += task->hidden.depth;
	task->numbering = (struct numbering){ .holds = task->hidden.depth <= 0 };
	task->exited = false;
	task->enters = false;
	task->writes_async = false;
	task->apart = false;
	task->young = true;

	if (child->pid != parent_pid)
		err = process__start(task->process, m, parent, at.time_ns);
	return err ?: tasks__set_state(&m->tasks, task, at.time_ns, SPAN_TASK_PREEMPTED, 0);
}

int span_matcher__exec(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = tasks__see(&m->tasks, at);
	struct entry *e;
	int err;

	if (!task)
		return -ENOMEM;

	/* When a thread execs it takes over the tid of the leader, which has exited. */
	task->exited = false;
	if (!running_task(m, at, &err))
		return err;

	/* The new program counts from 1, and what the old one began comes before that. */
	list_for_each_entry(e, &task->stack, stack_node) {
		e->serial = 0;
		e->serial_state = SERIAL_SURE;
	}
	task->numbering = (struct numbering){ .holds = task->hidden.depth <= 0 };
	task->young = true;
	task->process->execed = true;
	return 0;
}

int span_matcher__switch(struct span_matcher *m, const struct span_stamp *at,
			 enum span_task_state state)
{
	struct task *task = tasks__see(&m->tasks, at);

	if (!task)
		return -ENOMEM;
	return task->blind ? 0 : tasks__set_state(&m->tasks, task, at->time_ns, state, 0);
}

int span_matcher__sample(struct span_matcher *m, const struct span_stamp *at,
			 u64 weight, void *what)
{
	const struct span_sample sample = { what, weight, at->time_ns, false };
	struct task *task = tasks__see(&m->tasks, at);
	int err = 0;

	if (!task)
		return -ENOMEM;

	/* A known state stands: an NMI can sample a task just after its switch out. */
	if (task->state >= SPAN_TASK_UNKNOWN && !task->blind)
		err = tasks__set_state(&m->tasks, task, at->time_ns, SPAN_TASK_RUNNING, 0);
	return err ?: tasks__add_sample(&m->tasks, task, sample);
}

/* The scopes of the thread, its process and all tasks, as far as they exist. Returns how many. */
static int find_scopes(struct span_matcher *m, pid_t pid, pid_t tid, struct scope *scopes[3])
{
	struct task *task = tasks__find(&m->tasks, tid);
	struct process *process = task ? task->process : NULL;
	int nr = 0;

	process = process ?: intern__find(&m->tasks.by_pid, &pid, sizeof(pid));
	if (task)
		scopes[nr++] = &task->scope;
	if (process)
		scopes[nr++] = &process->scope;
	scopes[nr++] = &m->tasks.all;
	return nr;
}

bool span_matcher__selected(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct scope *scopes[3];
	const int nr = find_scopes(m, pid, tid, scopes);

	for (int i = 0; i < nr; i++) {
		if (scopes[i]->nr_selected)
			return true;
		for (size_t j = 0; j < scopes[i]->nr_ties; j++) {
			if (scopes[i]->ties[j].scope->nr_selected)
				return true;
		}
	}
	return false;
}

static struct entry *later(struct entry *best, struct entry *e)
{
	return !e->doubted && (!best || e->span.begin_ns >= best->span.begin_ns) ? e : best;
}

struct span *span_matcher__innermost(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct scope *scopes[3];
	const int nr = find_scopes(m, pid, tid, scopes);
	struct entry *e = NULL;

	for (int i = 0; i < nr && !e; i++) {
		for (size_t j = 0; j < scopes[i]->nr_ties; j++) {
			struct list_head *open = &scopes[i]->ties[j].scope->open;

			if (!list_empty(open))
				e = later(e, list_last_entry(open, struct entry, extra_node));
		}
		if (!list_empty(&scopes[i]->open))
			e = later(e, list_last_entry(&scopes[i]->open, struct entry, node));
	}
	return e ? &e->span : NULL;
}

bool span_matcher__has_seen(struct span_matcher *m, pid_t pid, pid_t tid)
{
	const struct process *process = intern__find(&m->tasks.by_pid, &pid, sizeof(pid));
	const struct task *task = tasks__find(&m->tasks, tid);

	return tid == -1 ? process && process->seen : task && task->process;
}

const struct span_counts *span_matcher__counts(const struct span_matcher *m)
{
	return &m->counts;
}

struct span_matcher *span_matcher__new(const struct span_ops *ops, void *ctx)
{
	struct span_matcher *m = zalloc(sizeof(*m));

	if (!m)
		return NULL;

	tasks__init(&m->tasks, ops, ctx);
	async__init(m);
	INIT_LIST_HEAD(&m->spare);
	intern__init(&m->requests, sizeof(unsigned int));
	return m;
}

void span_matcher__sweep(struct span_matcher *m)
{
	tasks__sweep(&m->tasks);
}

int span_matcher__finish(struct span_matcher *m, u64 time_ns)
{
	const enum span_fate fate = SPAN_OPEN_AT_END;
	int err = span_matcher__advance(m, time_ns);

	span_matcher__foresee(m, NULL, 0);
	for (size_t i = 0; i < m->tasks.by_tid.nr; i++) {
		struct task *task = m->tasks.by_tid.items[i];

		err = entries__close(m, &task->scope.open, time_ns, fate, false) ?: err;
		err = task__leave(task, time_ns) ?: err;
	}
	for (size_t i = 0; i < m->tasks.by_pid.nr; i++) {
		struct process *process = m->tasks.by_pid.items[i];

		err = entries__close(m, &process->scope.open, time_ns, fate, false) ?: err;
		err = entries__close(m, &process->entered, time_ns, fate, false) ?: err;
	}
	return entries__close(m, &m->tasks.all.open, time_ns, fate, false) ?: err;
}

void span_matcher__delete(struct span_matcher *m)
{
	struct entry *e, *next;

	if (!m)
		return;

	m->tasks.ops = (struct span_ops){};
	span_matcher__foresee(m, NULL, 0);
	span_matcher__finish(m, 0);
	list_for_each_entry_safe(e, next, &m->spare, stack_node)
		free(e);
	hashmap__clear(&m->async_by_key);
	intern__clear(&m->names);
	intern__clear(&m->requests);
	tasks__exit(&m->tasks);
	free(m);
}

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every thread, every process and the system as a whole is a scope, with a list
 * of open spans and running totals of what its tasks have done. A span's usage
 * is the difference of those totals at its two ends, so a sample or a switch
 * costs the same however many spans are open.
 *
 * The functions that are inline here run for every marker or sample.
 */
#ifndef __PERF_SPAN_MATCHER_PRIVATE_H
#define __PERF_SPAN_MATCHER_PRIVATE_H

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/list.h>

#include "util/span/matcher.h"
#include "util/hashmap.h"

#define NR_RECENT_TASKS	256

/* Entries for names up to this long are all of one size, and are reused. */
#define SHORT_NAME	63

/* The running totals of a set of tasks */
struct tally {
	struct span_usage	usage;
	u64			since_ns;
	int			nr_running;
	int			nr_preempted;
	struct span_track	track;
};

struct scope {
	struct list_head	open;
	unsigned int		nr_selected;
	/* Open spans that have a family */
	unsigned int		nr_families;
	struct tally		tally;
	/* The task whose scope it is, if any */
	struct task		*task;
	struct list_head	node;
	struct list_head	busy_node;
};

/*
 * Once a process is forked inside a span, no scope is the same set of tasks as
 * the span covers. It goes on with a copy of its scope's totals.
 */
struct family {
	struct tally		tally;
	struct list_head	node;
};

struct entry {
	struct span		span;
	struct scope		*scope;
	struct list_head	node;
	struct span_usage	usage_at_begin;
	struct family		*family;
	/* A nested span is on its task's stack, an async one in the matcher's map. */
	struct task		*task;
	struct entry		*outer;
	struct span_key		key;
	/* One while open, and one for each process that inherited it */
	unsigned int		refs;
	bool			open;
	bool			long_name;
	char			text[];
};

struct process {
	struct scope		scope;
	pid_t			pid;
	pid_t			parent_pid;
	bool			seen;
	/* The spans that it was forked inside, outermost first */
	struct entry		**inherited;
	size_t			nr_inherited;
	size_t			alloc_inherited;
	struct list_head	node;
};

struct task {
	struct scope		scope;
	pid_t			tid;
	/* NULL until an event has come from it */
	struct process		*process;
	struct entry		*top;
	u64			nr_too_deep;
	enum span_task_state	state;
	/* The matcher's epoch when @state was last known for sure */
	unsigned int		epoch;
	/* Born, or given a new program, while the recording ran */
	bool			young;
	bool			exited;
	struct list_head	node;
};

struct span_matcher {
	struct span_ops		ops;
	void			*ctx;
	struct scope		all;
	struct hashmap		task_by_tid;
	struct hashmap		process_by_pid;
	struct hashmap		async_by_key;
	struct task		*recent_tasks[NR_RECENT_TASKS];
	/* Ended entries of the usual size, linked by @outer */
	struct entry		*spare;
	/* All that ever were: slices point into them. */
	struct list_head	tasks;
	struct list_head	processes;
	struct list_head	families;
	struct list_head	scopes;
	/* Those that may have open spans, so that a loss need not visit every task */
	struct list_head	busy_scopes;
	/* Counts losses, from 1. */
	unsigned int		epoch;
	struct span_counts	counts;
};

/* matcher-entry.c */
void entry__open(struct entry *e, struct span_matcher *m, struct scope *scope,
		 enum span_scope kind);
int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns, enum span_fate fate);

/* matcher-tasks.c. Those that return a pointer return NULL when out of memory. */
struct process *matcher__findnew_process(struct span_matcher *m, pid_t pid);
struct task *matcher__findnew_task(struct span_matcher *m, pid_t tid);
struct task *matcher__first_sight(struct span_matcher *m, pid_t pid, pid_t tid);
void task__set_state(struct task *task, struct span_matcher *m, u64 time_ns,
		     enum span_task_state to);

/* matcher-pair.c */
size_t matcher__async_hash(long entry, void *ctx);

static inline void tally__advance(struct tally *tally, u64 time_ns)
{
	if (time_ns <= tally->since_ns)
		return;

	if (tally->nr_running > 0)
		tally->usage.running_ns += time_ns - tally->since_ns;
	else if (tally->nr_preempted > 0)
		tally->usage.preempted_ns += time_ns - tally->since_ns;
	tally->since_ns = time_ns;
}

static inline void scope__init(struct scope *scope, struct span_matcher *m)
{
	INIT_LIST_HEAD(&scope->open);
	INIT_LIST_HEAD(&scope->busy_node);
	list_add_tail(&scope->node, &m->scopes);
}

/* Only what entry__open() and entry__close() do not set is set: this runs for every span. */
static inline struct entry *entry__new(struct span_matcher *m, const struct span_stamp *at,
				       const char *name, size_t name_len)
{
	struct entry *e = m->spare;

	if (e && name_len <= SHORT_NAME)
		m->spare = e->outer;
	else
		e = malloc(sizeof(*e) + max(name_len, (size_t)SHORT_NAME) + 1);
	if (!e)
		return NULL;

	e->span.name = e->text;
	e->span.pid = at->pid;
	e->span.tid = at->tid;
	e->span.depth = 0;
	e->span.marked = false;
	e->span.priv = NULL;
	e->span.begin_ns = at->time_ns;
	e->span.children = (struct span_slice){};
	e->family = NULL;
	e->task = NULL;
	e->key.name = NULL;
	e->refs = 1;
	e->long_name = name_len > SHORT_NAME;
	memcpy(e->text, name, name_len);
	e->text[name_len] = '\0';
	return e;
}

static inline void entry__put(struct entry *e, struct span_matcher *m)
{
	if (--e->refs)
		return;

	if (e->long_name) {
		free(e);
	} else {
		e->outer = m->spare;
		m->spare = e;
	}
}

static inline struct process *find_process(struct span_matcher *m, pid_t pid)
{
	struct process *process;

	return hashmap__find(&m->process_by_pid, pid, &process) ? process : NULL;
}

static inline struct task *find_task(struct span_matcher *m, pid_t tid)
{
	struct task **recent = &m->recent_tasks[(u32)tid % NR_RECENT_TASKS];

	if (*recent && (*recent)->tid == tid)
		return *recent;
	return hashmap__find(&m->task_by_tid, tid, recent) ? *recent : NULL;
}

/* The task that an event came from */
static inline struct task *seen_task(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct task *task = find_task(m, tid);

	return task && task->process ? task : matcher__first_sight(m, pid, tid);
}

static inline struct task *marker_task(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = seen_task(m, at->pid, at->tid);

	if (!task)
		return NULL;

	/* When a thread execs it takes over the tid of the leader, which has exited. */
	task->exited = false;
	task->epoch = m->epoch;
	if (task->state != SPAN_TASK_RUNNING)
		task__set_state(task, m, at->time_ns, SPAN_TASK_RUNNING);
	return task;
}

#endif /* __PERF_SPAN_MATCHER_PRIVATE_H */

// SPDX-License-Identifier: GPL-2.0
/* Follows threads and processes: their births, states and samples, and what they inherit. */
#include <errno.h>
#include <stdlib.h>
#include <linux/compiler.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "util/text/array.h"
#include "util/span/matcher-private.h"

static void tally__move_task(struct tally *tally, u64 time_ns,
			     enum span_task_state from, enum span_task_state to)
{
	tally__advance(tally, time_ns);
	tally->nr_running += (to == SPAN_TASK_RUNNING) - (from == SPAN_TASK_RUNNING);
	tally->nr_preempted += (to == SPAN_TASK_PREEMPTED) - (from == SPAN_TASK_PREEMPTED);
}

static int tally__add_sample(struct tally *tally, u64 weight, void *what)
{
	struct span_track *track = &tally->track;

	tally->usage.weight += weight;
	tally->usage.nr_samples++;
	if (!what)
		return 0;

	if (array__make_room(track->samples, track->nr, track->alloc))
		return -ENOMEM;
	track->samples[track->nr++] = (struct span_sample){ what, weight, 0 };
	return 0;
}

static void scope__move_task(struct scope *scope, u64 time_ns,
			     enum span_task_state from, enum span_task_state to)
{
	struct entry *e;

	tally__move_task(&scope->tally, time_ns, from, to);
	if (!scope->nr_families)
		return;

	list_for_each_entry(e, &scope->open, node) {
		if (e->family)
			tally__move_task(&e->family->tally, time_ns, from, to);
	}
}

static int scope__add_sample(struct scope *scope, u64 weight, void *what)
{
	return tally__add_sample(&scope->tally, weight, scope->nr_selected ? what : NULL);
}

/* It takes the place of any earlier holder of @pid. */
static struct process *new_process(struct span_matcher *m, pid_t pid)
{
	struct process *process = zalloc(sizeof(*process));

	if (!process || hashmap__set(&m->process_by_pid, pid, process, NULL, NULL)) {
		free(process);
		return NULL;
	}
	process->pid = pid;
	process->parent_pid = -1;
	scope__init(&process->scope, m);
	list_add(&process->node, &m->processes);
	return process;
}

struct process *matcher__findnew_process(struct span_matcher *m, pid_t pid)
{
	return find_process(m, pid) ?: new_process(m, pid);
}

static struct task *new_task(struct span_matcher *m, pid_t tid)
{
	struct task *task = zalloc(sizeof(*task));

	if (!task || hashmap__set(&m->task_by_tid, tid, task, NULL, NULL)) {
		free(task);
		return NULL;
	}
	task->tid = tid;
	task->scope.task = task;
	scope__init(&task->scope, m);
	list_add(&task->node, &m->tasks);
	m->recent_tasks[(u32)tid % NR_RECENT_TASKS] = task;
	return task;
}

struct task *matcher__findnew_task(struct span_matcher *m, pid_t tid)
{
	return find_task(m, tid) ?: new_task(m, tid);
}

noinline struct task *matcher__first_sight(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct task *task = matcher__findnew_task(m, tid);

	if (!task)
		return NULL;

	task->process = matcher__findnew_process(m, pid);
	if (!task->process)
		return NULL;
	task->process->seen = true;
	return task;
}

void task__set_state(struct task *task, struct span_matcher *m, u64 time_ns,
		     enum span_task_state to)
{
	struct process *process = task->process;
	enum span_task_state from = task->state;

	/* The idle task does nobody's work, and a dead one's last switch has no tid. */
	task->epoch = m->epoch;
	if (from == to || task->tid <= 0 || task->exited)
		return;

	task->state = to;
	scope__move_task(&task->scope, time_ns, from, to);
	scope__move_task(&process->scope, time_ns, from, to);
	scope__move_task(&m->all, time_ns, from, to);
	for (size_t i = 0; i < process->nr_inherited; i++) {
		if (process->inherited[i]->open)
			tally__move_task(&process->inherited[i]->family->tally, time_ns, from, to);
	}
}

static int task__give_up_spans(struct task *task, struct span_matcher *m, u64 time_ns,
			       enum span_fate fate)
{
	int err = 0;

	task->nr_too_deep = 0;
	while (task->top && !err)
		err = entry__close(task->top, m, time_ns, fate);
	return err;
}

static int process__inherit(struct process *child, struct span_matcher *m, struct entry *e)
{
	if (!e->open)
		return 0;

	if (!e->family) {
		e->family = zalloc(sizeof(*e->family));
		if (!e->family)
			return -ENOMEM;

		e->family->tally = e->scope->tally;
		e->family->tally.usage.weight = 0;
		e->family->tally.usage.nr_samples = 0;
		e->family->tally.track = (struct span_track){};
		list_add(&e->family->node, &m->families);
		e->scope->nr_families++;
	}

	if (array__make_room(child->inherited, child->nr_inherited, child->alloc_inherited))
		return -ENOMEM;
	child->inherited[child->nr_inherited++] = e;
	e->refs++;
	return 0;
}

static int process__inherit_all(struct process *child, struct span_matcher *m,
				struct task *parent)
{
	struct process *process = parent->process;
	struct entry *e;
	int err = 0;

	for (size_t i = 0; i < process->nr_inherited; i++)
		err = err ?: process__inherit(child, m, process->inherited[i]);
	list_for_each_entry(e, &process->scope.open, node)
		err = err ?: process__inherit(child, m, e);
	list_for_each_entry(e, &parent->scope.open, node)
		err = err ?: process__inherit(child, m, e);
	return err;
}

static int fork_process(struct span_matcher *m, pid_t pid, pid_t parent_pid, pid_t parent_tid)
{
	struct task *parent = seen_task(m, parent_pid, parent_tid);
	struct process *child = find_process(m, pid);

	/* One that has only been named, by span_matcher__open(), is this very one. */
	if (!child || child->seen)
		child = new_process(m, pid);
	if (!parent || !child)
		return -ENOMEM;

	child->seen = true;
	child->parent_pid = parent_pid;
	return process__inherit_all(child, m, parent);
}

int span_matcher__fork(struct span_matcher *m, const struct span_stamp *child,
		       pid_t parent_pid, pid_t parent_tid)
{
	struct task *task = find_task(m, child->tid);
	int err;

	/* The tid has been used before. */
	if (task && task->process) {
		err = span_matcher__exit(m, child);
		if (err)
			return err;
		if (!new_task(m, child->tid))
			return -ENOMEM;
	}

	if (child->pid != parent_pid) {
		err = fork_process(m, child->pid, parent_pid, parent_tid);
		if (err)
			return err;
	}

	task = seen_task(m, child->pid, child->tid);
	if (!task)
		return -ENOMEM;
	task->young = true;
	task__set_state(task, m, child->time_ns, SPAN_TASK_PREEMPTED);
	return 0;
}

int span_matcher__exec(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = marker_task(m, at);

	if (!task)
		return -ENOMEM;
	task->young = true;
	return 0;
}

int span_matcher__exit(struct span_matcher *m, const struct span_stamp *at)
{
	struct task *task = seen_task(m, at->pid, at->tid);

	if (!task)
		return -ENOMEM;

	task__set_state(task, m, at->time_ns, SPAN_TASK_BLOCKED);
	task->exited = true;
	return task__give_up_spans(task, m, at->time_ns, SPAN_THREAD_EXITED);
}

int span_matcher__switch(struct span_matcher *m, const struct span_stamp *at,
			 enum span_task_state state)
{
	struct task *task = seen_task(m, at->pid, at->tid);

	if (!task)
		return -ENOMEM;
	task__set_state(task, m, at->time_ns, state);
	return 0;
}

int span_matcher__sample(struct span_matcher *m, const struct span_stamp *at,
			 u64 weight, void *what)
{
	struct task *task = seen_task(m, at->pid, at->tid);
	struct process *process;
	int err;

	if (!task)
		return -ENOMEM;

	/* A known state stands: an NMI can sample a task just after its switch out. */
	if (task->epoch != m->epoch)
		task__set_state(task, m, at->time_ns, SPAN_TASK_RUNNING);

	process = task->process;
	err = scope__add_sample(&task->scope, weight, what) ?:
	      scope__add_sample(&process->scope, weight, what) ?:
	      scope__add_sample(&m->all, weight, what);

	for (size_t i = 0; i < process->nr_inherited && !err; i++) {
		struct entry *e = process->inherited[i];

		if (e->open)
			err = tally__add_sample(&e->family->tally, weight,
						e->span.selected ? what : NULL);
	}
	return err;
}

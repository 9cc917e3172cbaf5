// SPDX-License-Identifier: GPL-2.0
#include "util/span/tasks.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/text/array.h"

u64 process__adrift_ns(const struct process *process, u64 time_ns)
{
	if (!process->nr_adrift || time_ns < process->adrift_since_ns)
		return process->adrift_ns;
	return process->adrift_ns + time_ns - process->adrift_since_ns;
}

void task__set_adrift(struct task *task, u64 time_ns, bool adrift)
{
	struct process *process = task->process;

	process->adrift_ns = process__adrift_ns(process, time_ns);
	process->adrift_since_ns = max(process->adrift_since_ns, time_ns);
	process->nr_adrift += adrift - task->adrift;
	task->adrift = adrift;
}

static void scope__add_unknown(struct scope *scope, u64 ns, unsigned int causes)
{
	scope->usage.unknown_ns += ns;
	for (; ns && causes; causes &= causes - 1)
		scope->cause_ns[__ffs(causes)] = scope->since_ns;
}

unsigned int scope__causes_since(const struct scope *scope, u64 time_ns)
{
	unsigned int causes = 0;

	for (int i = 0; i < NR_GAP_CAUSES; i++)
		causes |= (scope->cause_ns[i] > time_ns) << i;

	/* A task that turned up later was only not being recorded yet. */
	if (scope->seen && (causes & GAP_NO_THREAD))
		causes = (causes & ~GAP_NO_THREAD) | GAP_OUTSIDE;
	return causes;
}

/* A child that was forked inside rival spans may work for any of them. */
static bool scope__is_shared(const struct scope *scope)
{
	return (scope->origin ?: scope)->nr_rivals > 1;
}

void scope__advance(struct scope *scope, u64 time_ns)
{
	struct span_usage *usage = &scope->usage;
	const int *nr_in = scope->nr_in;
	u64 ns = time_ns - scope->since_ns, adrift_ns = 0;

	if (time_ns <= scope->since_ns)
		return;
	scope->since_ns = time_ns;

	if (scope->process) {
		adrift_ns = process__adrift_ns(scope->process, time_ns) - scope->adrift_ns;
		scope->adrift_ns += adrift_ns;
		/* No thread can have entered it in a gap that was over when it began. */
		adrift_ns = scope->process->hidden.nr_missing == scope->nr_missing ?
			    0 : min(adrift_ns, ns);
	}

	if (nr_in[SPAN_TASK_RUNNING]) {
		usage->running_ns += ns;
		usage->shared_ns += scope__is_shared(scope) ? ns : 0;
	} else if (nr_in[SPAN_TASK_UNKNOWN]) {
		scope__add_unknown(scope, ns, scope->causes);
	} else if (nr_in[SPAN_TASK_PREEMPTED]) {
		usage->preempted_ns += ns;
		usage->shared_ns += scope__is_shared(scope) ? ns : 0;
	} else if (scope->process) {
		scope__add_unknown(scope, adrift_ns, scope->process->hidden.causes);
		usage->suspended_ns += nr_in[SPAN_TASK_BLOCKED] ? 0 : ns - adrift_ns;
	} else if (!nr_in[SPAN_TASK_BLOCKED]) {
		scope__add_unknown(scope, ns, GAP_NO_THREAD);
	}
}

/* One whose spans have all ended stays as it was then. */
static bool tie__is_live(const struct tie *tie)
{
	return !list_empty(&tie->scope->open);
}

static struct tie *scope__next_tie(struct scope *scope, size_t *index)
{
	while (*index < scope->nr_ties && !tie__is_live(&scope->ties[*index]))
		++*index;
	return *index < scope->nr_ties ? &scope->ties[*index] : NULL;
}

#define for_each_live_tie(scope, pos) \
	for (size_t n = 0; ((pos) = scope__next_tie(scope, &n)); n++)

void scope__add_rivals(struct scope *scope, u64 time_ns, int nr)
{
	const bool was_shared = scope->nr_rivals > 1, shared = scope->nr_rivals + nr > 1;
	struct tie *tie;

	if (shared != was_shared) {
		scope__advance(scope, time_ns);
		for_each_live_tie(scope, tie)
			scope__advance(tie->scope, time_ns);
	}
	scope->nr_rivals += nr;
}

static void scope__move_task(struct scope *scope, u64 time_ns, enum span_task_state from,
			     enum span_task_state to, unsigned int causes)
{
	scope__advance(scope, time_ns);
	scope->nr_in[from]--;
	scope->causes = (scope->nr_in[SPAN_TASK_UNKNOWN] ? scope->causes : 0) | causes;
	scope->nr_in[to]++;
	scope->seen |= causes != GAP_NO_THREAD;
}

/* A thread's turns end in task__leave(), so only its other ties are let go here. */
static void scope__prune(struct scope *scope, bool keep_turns)
{
	size_t nr = 0;

	for (size_t i = 0; i < scope->nr_ties; i++) {
		if (tie__is_live(&scope->ties[i]) || (keep_turns && scope->ties[i].scope->process))
			scope->ties[nr++] = scope->ties[i];
	}
	scope->nr_ties = nr;
}

int scope__tie(struct scope *scope, struct tie tie)
{
	return array__append(scope->ties, scope->nr_ties, scope->alloc_ties, tie);
}

int tasks__set_state(struct tasks *tasks, struct task *task, u64 time_ns,
		     enum span_task_state state, unsigned int causes)
{
	struct scope *const own[] = { &task->scope, &task->process->scope, &tasks->all };
	const struct span_stamp at = { time_ns, task->process->pid, task->tid };
	const enum span_task_state from = task->state;
	struct tie *tie;

	/* The idle task does nobody's work, and a dead one's last switch has no tid. */
	if ((from == state && !causes) || task->tid <= 0 || task->exited)
		return 0;

	task->state = state;
	for (size_t i = 0; i < ARRAY_SIZE(own) && !task->ignored; i++) {
		scope__move_task(own[i], time_ns, from, state, causes);
		scope__prune(own[i], /*keep_turns=*/own[i] == &task->scope);
		for_each_live_tie(own[i], tie)
			scope__move_task(tie->scope, time_ns, from, state, causes);
	}
	return tasks->ops.changed ? tasks->ops.changed(tasks->ctx, &at, state, causes) : 0;
}

static int scope__add_sample(struct scope *scope, struct span_sample sample)
{
	struct span_track *track = &scope->track;

	sample.shared = scope__is_shared(scope);
	scope->usage.weight += sample.weight;
	scope->usage.shared_weight += sample.shared ? sample.weight : 0;
	scope->usage.nr_samples++;
	if (!sample.what || !scope->nr_selected)
		return 0;
	return array__append(track->samples, track->nr, track->alloc, sample);
}

int tasks__add_sample(struct tasks *tasks, struct task *task, struct span_sample sample)
{
	struct scope *const own[] = { &task->scope, &task->process->scope, &tasks->all };
	struct tie *tie;

	for (size_t i = 0; i < ARRAY_SIZE(own) && !task->ignored; i++) {
		if (scope__add_sample(own[i], sample))
			return -ENOMEM;
		for_each_live_tie(own[i], tie) {
			if (tie->scope->origin != own[i] && scope__add_sample(tie->scope, sample))
				return -ENOMEM;
		}
	}
	return 0;
}

int task__enter(struct task *task, struct tie tie)
{
	struct tie *old;

	for_each_live_tie(&task->scope, old) {
		if (old->scope == tie.scope)
			return 0;
		tie.also |= !!old->scope->process;
	}
	if (scope__tie(&task->scope, tie))
		return -ENOMEM;
	if (!task->ignored)
		scope__move_task(tie.scope, tie.from_ns, SPAN_TASK_ABSENT, task->state,
				 task->scope.causes);
	return 0;
}

static int task__end_turn(struct task *task, const struct tie *tie, u64 time_ns)
{
	struct scope *scope = tie->scope;
	struct span_turns *log = &scope->process->turns;
	struct span_turn turn = {
		.name		= scope->name,
		.id		= scope->id,
		.from_ns	= tie->from_ns,
		.until_ns	= tie__is_live(tie) ? time_ns : scope->since_ns,
		.tid		= task->tid,
		.also		= tie->also,
	};

	if (tie__is_live(tie) && !task->ignored)
		scope__move_task(scope, time_ns, task->state, SPAN_TASK_ABSENT, 0);
	return turn.name ? array__append(log->turns, log->nr, log->alloc, turn) : 0;
}

int task__leave(struct task *task, u64 time_ns)
{
	struct scope *own = &task->scope;
	size_t nr = 0;

	for (size_t i = 0; i < own->nr_ties; i++) {
		if (!own->ties[i].scope->process)
			own->ties[nr++] = own->ties[i];
		else if (task__end_turn(task, &own->ties[i], time_ns))
			return -ENOMEM;
	}
	own->nr_ties = nr;
	return 0;
}

struct scope *tasks__new_scope(struct tasks *tasks)
{
	struct scope *scope = zalloc(sizeof(*scope));

	if (!scope)
		return NULL;
	INIT_LIST_HEAD(&scope->open);
	scope->next = tasks->extra;
	tasks->extra = scope;
	return scope;
}

struct scope *tasks__new_family(struct tasks *tasks, struct scope *origin)
{
	struct scope *family = tasks__new_scope(tasks);
	const struct tie tie = { .scope = family };

	if (!family || scope__tie(origin, tie))
		return NULL;

	family->origin = origin;
	family->usage = origin->usage;
	family->usage.weight = 0;
	family->usage.shared_weight = 0;
	family->usage.nr_samples = 0;
	family->since_ns = origin->since_ns;
	family->causes = origin->causes;
	memcpy(family->nr_in, origin->nr_in, sizeof(family->nr_in));
	memcpy(family->cause_ns, origin->cause_ns, sizeof(family->cause_ns));
	return family;
}

struct process *tasks__findnew_process(struct tasks *tasks, pid_t pid)
{
	struct process *process = intern__findnew(&tasks->by_pid, &pid, sizeof(pid));

	if (process && !process->entered.next) {
		process->pid = pid;
		INIT_LIST_HEAD(&process->scope.open);
		INIT_LIST_HEAD(&process->entered);
	}
	return process;
}

struct task *tasks__findnew(struct tasks *tasks, pid_t tid)
{
	struct task *task = intern__findnew(&tasks->by_tid, &tid, sizeof(tid));

	if (task && !task->stack.next) {
		task->tid = tid;
		task->state = SPAN_TASK_ABSENT;
		INIT_LIST_HEAD(&task->scope.open);
		INIT_LIST_HEAD(&task->stack);
	}
	return task;
}

struct task *tasks__first_sight(struct tasks *tasks, const struct span_stamp *at)
{
	struct process *process = tasks__findnew_process(tasks, at->pid);
	struct task *task = tasks__findnew(tasks, at->tid);

	if (!task || !process)
		return NULL;

	process->seen = true;
	task->process = process;
	task->ignored = tasks->ops.ignores && tasks->ops.ignores(tasks->ctx, at->pid, at->tid);
	return task;
}

void tasks__init(struct tasks *tasks, const struct span_ops *ops, void *ctx)
{
	*tasks = (struct tasks){ .ops = *ops, .ctx = ctx };
	INIT_LIST_HEAD(&tasks->all.open);
	intern__init(&tasks->by_tid, sizeof(struct task));
	intern__init(&tasks->by_pid, sizeof(struct process));
}

static void scope__exit(struct scope *scope)
{
	free(scope->track.samples);
	free(scope->ties);
}

static bool scope__is_needed(struct scope *scope)
{
	scope__prune(scope, /*keep_turns=*/false);
	return !list_empty(&scope->open) || scope->nr_ties;
}

static bool task__sweep(void *item)
{
	struct task *task = item;

	if (scope__is_needed(&task->scope) || !task->exited) {
		if (task->process)
			task->process->seen = true;
		return false;
	}
	scope__exit(&task->scope);
	return true;
}

static bool process__sweep(void *item)
{
	struct process *process = item;

	if (process->seen)
		return false;
	scope__exit(&process->scope);
	free(process->turns.turns);
	return true;
}

void tasks__sweep(struct tasks *tasks)
{
	struct process **processes = (struct process **)tasks->by_pid.items;

	for (size_t i = 0; i < tasks->by_pid.nr; i++)
		processes[i]->seen = scope__is_needed(&processes[i]->scope) ||
				     !list_empty(&processes[i]->entered);
	intern__remove_if(&tasks->by_tid, task__sweep);
	memset(tasks->recent, 0, sizeof(tasks->recent));

	for (size_t i = 0; i < tasks->by_pid.nr; i++) {
		if (processes[i]->parent && !processes[i]->parent->seen)
			processes[i]->parent = NULL;
	}
	intern__remove_if(&tasks->by_pid, process__sweep);

	scope__prune(&tasks->all, /*keep_turns=*/false);
	for (struct scope **link = &tasks->extra, *scope; (scope = *link);) {
		if (!list_empty(&scope->open)) {
			link = &scope->next;
			continue;
		}
		*link = scope->next;
		scope__exit(scope);
		free(scope);
	}
}

void tasks__exit(struct tasks *tasks)
{
	scope__exit(&tasks->all);
	for (size_t i = 0; i < tasks->by_tid.nr; i++)
		scope__exit(&((struct task *)tasks->by_tid.items[i])->scope);
	for (size_t i = 0; i < tasks->by_pid.nr; i++) {
		struct process *process = tasks->by_pid.items[i];

		scope__exit(&process->scope);
		free(process->turns.turns);
	}
	while (tasks->extra) {
		struct scope *scope = tasks->extra;

		tasks->extra = scope->next;
		scope__exit(scope);
		free(scope);
	}
	intern__clear(&tasks->by_tid);
	intern__clear(&tasks->by_pid);
}

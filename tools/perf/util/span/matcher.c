// SPDX-License-Identifier: GPL-2.0
/*
 * Every thread, every process and the system as a whole is a scope, with a list
 * of open spans and running totals of what its tasks have done. A span's usage
 * is the difference of those totals at its two ends, so a sample or a switch
 * costs the same however many spans are open.
 */
#include "matcher.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>

#include "array.h"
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

static void tally__advance(struct tally *tally, u64 time_ns)
{
	if (time_ns <= tally->since_ns)
		return;

	if (tally->nr_running > 0)
		tally->usage.running_ns += time_ns - tally->since_ns;
	else if (tally->nr_preempted > 0)
		tally->usage.preempted_ns += time_ns - tally->since_ns;
	tally->since_ns = time_ns;
}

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
	track->samples[track->nr++] = (struct span_sample){ what, weight };
	return 0;
}

static void scope__init(struct scope *scope, struct span_matcher *m)
{
	INIT_LIST_HEAD(&scope->open);
	INIT_LIST_HEAD(&scope->busy_node);
	list_add_tail(&scope->node, &m->scopes);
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

static struct span *scope__last_span(struct scope *scope)
{
	if (list_empty(&scope->open))
		return NULL;
	return &list_last_entry(&scope->open, struct entry, node)->span;
}

static void entry__put(struct entry *e, struct span_matcher *m)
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

static void entry__open(struct entry *e, struct span_matcher *m, struct scope *scope,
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
static int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns,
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

static size_t id_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool id_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static size_t async_hash(long entry, void *ctx __maybe_unused)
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

	cur = map->buckets[hash_bits(async_hash((long)&probe, NULL), map->cap_bits)];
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

static struct process *find_process(struct span_matcher *m, pid_t pid)
{
	struct process *process;

	return hashmap__find(&m->process_by_pid, pid, &process) ? process : NULL;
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

static struct process *findnew_process(struct span_matcher *m, pid_t pid)
{
	return find_process(m, pid) ?: new_process(m, pid);
}

static struct task *find_task(struct span_matcher *m, pid_t tid)
{
	struct task **recent = &m->recent_tasks[(u32)tid % NR_RECENT_TASKS];

	if (*recent && (*recent)->tid == tid)
		return *recent;
	return hashmap__find(&m->task_by_tid, tid, recent) ? *recent : NULL;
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

static noinline struct task *first_sight(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct task *task = find_task(m, tid) ?: new_task(m, tid);

	if (!task)
		return NULL;

	task->process = findnew_process(m, pid);
	if (!task->process)
		return NULL;
	task->process->seen = true;
	return task;
}

/* The task that an event came from */
static inline struct task *seen_task(struct span_matcher *m, pid_t pid, pid_t tid)
{
	struct task *task = find_task(m, tid);

	return task && task->process ? task : first_sight(m, pid, tid);
}

static void task__set_state(struct task *task, struct span_matcher *m, u64 time_ns,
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

static int task__count_no_begin(const struct task *task, struct span_matcher *m)
{
	if (task->young || m->epoch > 1)
		m->counts.no_begin++;
	else
		m->counts.open_at_start++;
	return 1;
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
		struct task *task = find_task(m, at->tid) ?: new_task(m, at->tid);

		if (!task)
			return NULL;
		kind = SPAN_SCOPE_THREAD;
		scope = &task->scope;
	} else if (at->pid != -1) {
		struct process *process = findnew_process(m, at->pid);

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
	hashmap__init(&m->async_by_key, async_hash, id_equal, NULL);
	INIT_LIST_HEAD(&m->tasks);
	INIT_LIST_HEAD(&m->processes);
	INIT_LIST_HEAD(&m->families);
	INIT_LIST_HEAD(&m->scopes);
	INIT_LIST_HEAD(&m->busy_scopes);
	scope__init(&m->all, m);
	return m;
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

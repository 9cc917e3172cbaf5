/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The matcher's ground floor: threads, processes and what they have done. It
 * knows nothing of how markers pair up.
 *
 * A scope is a set of tasks with running totals. A span's usage is the
 * difference of those totals at its two ends, so a sample or a switch costs the
 * same however many spans are open.
 */
#ifndef __PERF_SPAN_TASKS_H
#define __PERF_SPAN_TASKS_H

#include <linux/list.h>

#include "util/span/matcher.h"
#include "util/text/intern.h"

#define NR_RECENT_TASKS	256

/* A thread or process also counts towards @scope, since @from_ns. */
struct tie {
	struct scope	*scope;
	u64		from_ns;
	bool		also;
};

/**
 * struct scope - a set of tasks
 * @usage:	 their totals until @since_ns
 * @since_ns:	 when those were last brought up to date
 * @nr_in:	 how many are in each state
 * @causes:	 why some are unknown
 * @cause_ns:	 when each cause last made time unknown
 * @seen:	 it has had a task
 * @track:	 their kept samples
 * @open:	 its spans, oldest first
 * @nr_selected: how many of them want samples
 * @nr_rivals:	 how many may be different requests
 * @ties:	 of a thread's or a process's own scope: the others that its tasks are in
 * @nr_ties:	 how many
 * @alloc_ties:	 room for them
 * @origin:	 of a family: the scope whose tasks it has, besides their children.
 *		 The samples of those stay in @origin.
 * @process:	 of a span that threads enter: whose threads
 * @adrift_ns:	 that process's total at @since_ns
 * @nr_missing:	 and its total of hidden markers before that span began
 * @name:	 that span's, if turns are kept
 * @id:		 that span's
 * @next:	 in the list of those that belong to no thread or process
 */
struct scope {
	struct span_usage	usage;
	u64			since_ns;
	int			nr_in[SPAN_TASK_ABSENT + 1];
	unsigned int		causes;
	u64			cause_ns[NR_GAP_CAUSES];
	bool			seen;
	struct span_track	track;
	struct list_head	open;
	unsigned int		nr_selected;
	unsigned int		nr_rivals;
	struct tie		*ties;
	size_t			nr_ties;
	size_t			alloc_ties;
	struct scope		*origin;
	struct process		*process;
	u64			adrift_ns;
	u64			nr_missing;
	const char		*name;
	u64			id;
	struct scope		*next;
};

/**
 * struct hidden_markers - what a thread or process may have written unseen
 * @depth:	the gaps that it is in now
 * @nr_missing:	a total that grows by 1 with a gap of one record, and by more with others
 * @causes:	of the latest gap
 */
struct hidden_markers {
	int		depth;
	u64		nr_missing;
	unsigned int	causes;
};

/**
 * struct process - a pid, and its latest holder
 * @scope:	     its threads
 * @pid:	     as perf sees it
 * @parent:	     who forked it, if that was recorded
 * @seen:	     an event has come from it
 * @execed:	     it has run a new program since it was forked
 * @nr_markers:	     how many it has written
 * @hidden:	     over all its threads
 * @entered:	     its open spans that threads enter, oldest first
 * @turns:	     the turns of those
 * @nr_adrift:	     threads of which it is unknown what they work for
 * @adrift_ns:	     for how long there had been any, by @adrift_since_ns
 * @adrift_since_ns: when @nr_adrift last changed
 */
struct process {
	struct scope		scope;
	pid_t			pid;
	struct process		*parent;
	bool			seen;
	bool			execed;
	u64			nr_markers;
	struct hidden_markers	hidden;
	struct list_head	entered;
	struct span_turns	turns;
	int			nr_adrift;
	u64			adrift_ns;
	u64			adrift_since_ns;
};

/**
 * struct numbering - how the begins that were seen of a thread relate to its own count
 * @nr_seen:   begins so far
 * @offset:    its count less @nr_seen, at its last numbered end
 * @has_ended: there has been such an end
 * @holds:     no marker can have been hidden since @offset was true
 * @mixed:     it writes begins that it does not count, so its numbers mean nothing
 */
struct numbering {
	u32	nr_seen;
	u32	offset;
	bool	has_ended;
	bool	holds;
	bool	mixed;
};

/**
 * struct task - a tid, and its latest holder
 * @scope:     itself
 * @tid:       as perf sees it
 * @process:   NULL until an event has come from it
 * @state:     what it does
 * @blind:     in a gap, where its records do not tell its state
 * @ignored:   it counts towards no scope
 * @young:     born, or given a new program, while the recording ran
 * @exited:    it has no state any more. After a set-uid exec it may still write markers.
 * @writes_async: it has begun, ended or entered an async span
 * @apart:     it has had a nested span that lay in no async one
 * @rival:     it counts in its process's nr_rivals
 * @enters:    it has entered a span
 * @adrift:    it counts in its process's nr_adrift
 * @kinds:     at least those of its open spans between two events
 * @stack:     its nested spans, outermost first
 * @hidden:    its own
 * @numbering: of its begins
 */
struct task {
	struct scope		scope;
	pid_t			tid;
	struct process		*process;
	enum span_task_state	state;
	bool			blind;
	bool			ignored;
	bool			young;
	bool			exited;
	bool			writes_async;
	bool			apart;
	bool			rival;
	bool			enters;
	bool			adrift;
	u32			kinds;
	struct list_head	stack;
	struct hidden_markers	hidden;
	struct numbering	numbering;
};

/* No scope is freed before tasks__exit() or tasks__sweep(): slices point into them. */
struct tasks {
	struct span_ops		ops;
	void			*ctx;
	struct scope		all;
	struct intern_table	by_tid;
	struct intern_table	by_pid;
	struct task		*recent[NR_RECENT_TASKS];
	struct scope		*extra;
};

/* Those that return a pointer return NULL when out of memory, and an int is 0 or an error. */
void tasks__init(struct tasks *tasks, const struct span_ops *ops, void *ctx);
void tasks__exit(struct tasks *tasks);
void tasks__sweep(struct tasks *tasks);
struct task *tasks__findnew(struct tasks *tasks, pid_t tid);
struct process *tasks__findnew_process(struct tasks *tasks, pid_t pid);
struct task *tasks__first_sight(struct tasks *tasks, const struct span_stamp *at);
struct scope *tasks__new_scope(struct tasks *tasks);

int tasks__set_state(struct tasks *tasks, struct task *task, u64 time_ns,
		     enum span_task_state state, unsigned int causes);
int tasks__add_sample(struct tasks *tasks, struct task *task, struct span_sample sample);

void scope__advance(struct scope *scope, u64 time_ns);
void scope__add_rivals(struct scope *scope, u64 time_ns, int nr);
/* The causes of the time that has been unknown since @time_ns */
unsigned int scope__causes_since(const struct scope *scope, u64 time_ns);
int scope__tie(struct scope *scope, struct tie tie);
/* A copy of @origin that children can join, or NULL */
struct scope *tasks__new_family(struct tasks *tasks, struct scope *origin);

u64 process__adrift_ns(const struct process *process, u64 time_ns);
void task__set_adrift(struct task *task, u64 time_ns, bool adrift);
int task__enter(struct task *task, struct tie tie);
int task__leave(struct task *task, u64 time_ns);

/* These are inline because they run for every marker or sample. */
static inline struct task *tasks__find(struct tasks *tasks, pid_t tid)
{
	struct task **recent = &tasks->recent[(u32)tid % NR_RECENT_TASKS];

	if (!*recent || (*recent)->tid != tid)
		*recent = intern__find(&tasks->by_tid, &tid, sizeof(tid));
	return *recent;
}

/* The task that an event came from */
static inline struct task *tasks__see(struct tasks *tasks, const struct span_stamp *at)
{
	struct task *task = tasks__find(tasks, at->tid);

	return task && task->process ? task : tasks__first_sight(tasks, at);
}

#endif /* __PERF_SPAN_TASKS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The matcher's insides. matcher.c follows tasks and gaps, and hands each marker
 * to nested.c or async.c, which pair them. All keep their open spans with entry.c.
 *
 * Once markers of a thread may be hidden, its open spans and its process's async
 * ones are in doubt: each may have ended unseen, and the next end may be another
 * request's. Such a span keeps the account that it had then, and ends with that
 * unless its end proves to be its own.
 */
#ifndef __PERF_SPAN_ENTRY_H
#define __PERF_SPAN_ENTRY_H

#include "util/span/tasks.h"

/* How far an end looks for its begin: down the stack by name, or up the writer's ancestors */
#define MAX_SEARCH	32

struct async_key {
	struct process	*owner;
	const char	*track;
	size_t		track_len;
	u64		cookie;
};

/* How far a nested span's place in its thread's own count is known */
enum serial_state {
	SERIAL_OPEN,
	SERIAL_LIKELY,
	SERIAL_SURE,
};

/**
 * struct entry - an open span
 * @span:	  what the caller sees
 * @home:	  the scope of its thread or process, or of all tasks
 * @node:	  in the spans of @home, or in its process's entered ones
 * @before:	  the totals at its begin
 * @extra:	  its family once a child is forked inside it, or the scope that threads enter
 * @extra_node:	  in the spans of @extra
 * @stack_node:	  in its thread's stack, if it is nested; or among the spare entries
 * @nr_seen:	  its number among the begins that were seen of its thread
 * @serial:	  its number among those that the thread wrote
 * @serial_state: whether that is known
 * @key:	  of an async span; else the owner is NULL
 * @nr_akin:	  if it is one of a request's spans, how many of those are open in @home
 * @kind:	  of a span between two events, which is on no stack; else 0
 * @frame:	  the stack pointer at its begin, or 0
 * @written_pid:  the pid in an async begin, which is in its writer's namespace
 * @nr_missing:	  its thread's or process's total before it began
 * @adopted:	  its writer has exited and left it to an ancestor
 * @doubted:	  it may have ended unseen
 * @has_twin:	  a span of the same name, but for digits, began directly inside it
 * @wants:	  it counts in its scopes' nr_selected
 * @long_text:	  @text is not of the usual size
 * @text:	  its name, and then any track
 */
struct entry {
	struct span		span;
	struct scope		*home;
	struct list_head	node;
	struct span_usage	before;
	struct scope		*extra;
	struct list_head	extra_node;
	struct list_head	stack_node;
	u32			nr_seen;
	u32			serial;
	enum serial_state	serial_state;
	struct async_key	key;
	unsigned int		*nr_akin;
	u32			kind;
	u64			frame;
	pid_t			written_pid;
	u64			nr_missing;
	bool			adopted;
	bool			doubted;
	bool			has_twin;
	bool			wants;
	bool			long_text;
	char			text[];
};

struct span_matcher {
	struct tasks		tasks;
	struct hashmap		async_by_key;
	struct list_head	spare;
	struct intern_table	names;
	struct intern_table	requests;
	const struct gap_edge	*edge;
	const struct gap_edge	*edges_end;
	bool			had_gap;
	u64			last_id;
	struct span_counts	counts;
};

struct entry *entry__new(struct span_matcher *m, const struct span_stamp *at, const char *name,
			 size_t len, size_t more);
void entry__attach(struct entry *e, struct span_matcher *m, struct scope *home, u64 time_ns);
void entry__set_extra(struct entry *e, struct scope *extra);
void entry__detach(struct entry *e, u64 time_ns);

/* Fills in the span as it would be if it ended at @time_ns. */
void entry__account(struct entry *e, u64 time_ns);

void entry__doubt(struct entry *e, struct span_matcher *m, u64 time_ns, unsigned int causes);

/* The marked ones that are older than one in doubt are in doubt already. */
void entries__doubt(struct span_matcher *m, struct list_head *spans, u64 time_ns,
		    unsigned int causes);

/* @fate is what seems to have happened, which the span's past may overrule. */
int entry__close(struct entry *e, struct span_matcher *m, u64 time_ns, enum span_fate fate);

int entries__close(struct span_matcher *m, struct list_head *spans, u64 time_ns,
		   enum span_fate fate, bool only_marked);
int span_matcher__no_begin(struct span_matcher *m, const struct task *task);

/* Begun inside a gap, it has no length that is sure. */
int entry__open_marked(struct entry *e, struct span_matcher *m, struct scope *home,
		       const struct hidden_markers *hidden);

/* nested.c */
int nested__begin(struct span_matcher *m, struct task *task, const struct span_stamp *at,
		  const struct marker *marker);
int nested__end(struct span_matcher *m, struct task *task, u64 time_ns,
		const struct marker *marker);
int nested__event(struct span_matcher *m, struct task *task, const struct span_stamp *at,
		  const struct span_event *event);

/* async.c */
void async__init(struct span_matcher *m);
int async__begin(struct span_matcher *m, struct process *owner, const struct span_stamp *at,
		 const struct marker *marker, bool will_enter);
int async__end(struct span_matcher *m, struct task *task, u64 time_ns, const struct marker *marker);
int async__enter_or_leave(struct span_matcher *m, struct task *task, u64 time_ns,
			  const struct marker *marker);

/* A process that wrote one begin, under a pid that is not its own, wrote it for a script. */
int async__bequeath(struct process *process, struct span_matcher *m, u64 time_ns);

#endif /* __PERF_SPAN_ENTRY_H */

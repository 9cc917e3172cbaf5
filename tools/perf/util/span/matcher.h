/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_MATCHER_H
#define __PERF_SPAN_MATCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <linux/types.h>

#include "util/span/gap.h"

/*
 * A matcher pairs begins with ends, knows which spans cover a thread at this
 * moment, and accounts for the time of each. It is given the events of one run
 * in time order, on any one clock, and knows nothing of sessions or options.
 *
 * A nested span covers the thread that began it, and an async span all threads
 * of that thread's process. Either also covers, until it ends, the processes
 * that are forked inside it. An async span that threads enter covers only
 * those, and only until they leave it.
 *
 * Functions that return an int return 0 or a negative errno.
 */
struct span_matcher;

struct marker;

enum span_scope {
	SPAN_SCOPE_THREAD,
	SPAN_SCOPE_PROCESS,
	SPAN_SCOPE_ALL,
};

/*
 * How a span came to its end. Only a complete one has a known length. If
 * records were lost, it lasted at least until its end_ns.
 */
enum span_fate {
	SPAN_COMPLETE,
	SPAN_OPEN_AT_END,
	SPAN_THREAD_EXITED,
	SPAN_BEGUN_AGAIN,
	SPAN_RECORDS_LOST,
	SPAN_NEVER_ENDED,
	SPAN_NR_FATES,
};

struct span_sample {
	void	*what;
	u64	weight;
	u64	time_ns;
	bool	shared;
};

/* Samples in the order given. They live as long as the matcher does. */
struct span_track {
	struct span_sample	*samples;
	size_t			nr;
	size_t			alloc;
};

/* The samples from @first up to, but without, @end. @track may be NULL. */
struct span_slice {
	const struct span_track	*track;
	size_t			first;
	size_t			end;
};

/**
 * struct span_usage - what the tasks that a span covers did during it
 * @running_ns:   time in which at least one of them ran
 * @preempted_ns: time in which none ran and at least one was ready to
 * @unknown_ns:   time that the recording does not cover
 * @suspended_ns: time in which it waited for a thread to enter it
 * @shared_ns:    the running and preempted time that may be another request's
 * @weight:       the sum over their samples
 * @shared_weight: the part of that which may be another request's
 * @nr_samples:   how many those are
 *
 * For the rest of the span, all of them were blocked.
 */
struct span_usage {
	u64	running_ns;
	u64	preempted_ns;
	u64	unknown_ns;
	u64	suspended_ns;
	u64	shared_ns;
	u64	weight;
	u64	shared_weight;
	u64	nr_samples;
};

/* A thread worked for the span with this @id. With @also, it worked for another too. */
struct span_turn {
	const char	*name;
	u64		id;
	u64		from_ns;
	u64		until_ns;
	pid_t		tid;
	bool		also;
};

/* Those of a process, in no order. They are complete after span_matcher__finish(). */
struct span_turns {
	struct span_turn	*turns;
	size_t			nr;
	size_t			alloc;
};

/**
 * struct span - one instance. From @end_ns on, it is valid once it has ended.
 * @name:     as written, so not fit for printing; NUL-terminated
 * @pid:      of the task that began it, or -1 when unknown
 * @tid:      likewise
 * @scope:    whom it covers, besides their children
 * @marked:   it comes from markers, not from span_matcher__open()
 * @selected: what span_ops.select() said
 * @priv:     the caller's; NULL at first
 * @begin_ns: when it began
 * @end_ns:   when it ended, or when the matcher gave it up
 * @fate:     which of the two
 * @gaps:     why some of it is unknown: a mask of enum gap_cause
 * @turns:    if threads enter it, where its turns are; else NULL
 * @id:       tells its turns from others'
 * @usage:    its time and samples
 * @own:      the kept samples of its scope
 * @children: those of the processes forked inside it
 */
struct span {
	const char		*name;
	pid_t			pid;
	pid_t			tid;
	enum span_scope		scope;
	bool			marked;
	bool			selected;
	void			*priv;
	u64			begin_ns;
	u64			end_ns;
	enum span_fate		fate;
	unsigned int		gaps;
	const struct span_turns	*turns;
	u64			id;
	struct span_usage	usage;
	struct span_slice	own;
	struct span_slice	children;
};

/* Who did something, and when. */
struct span_stamp {
	u64	time_ns;
	pid_t	pid;
	pid_t	tid;
};

/**
 * struct span_ops - what the matcher asks and tells; any may be NULL
 * @select: is a span of this name of interest? By default all are.
 * @ignores: is this thread to add no time and no samples to any span?
 * @changed: a thread is in another state from now on; @causes say why it is unknown
 * @begun:  a marker has begun @span
 * @ended:  called once for each span, inner ones first. @span is freed after it.
 * @keep_turns: fill span.turns
 * @skip_times: no span's usage, slices or gaps are read, so they may be wrong
 */
struct span_ops {
	bool	(*select)(void *ctx, const char *name);
	bool	(*ignores)(void *ctx, pid_t pid, pid_t tid);
	int	(*changed)(void *ctx, const struct span_stamp *at, enum span_task_state state,
			   unsigned int causes);
	int	(*begun)(void *ctx, struct span *span);
	int	(*ended)(void *ctx, struct span *span);
	bool	keep_turns;
	bool	skip_times;
};

/**
 * struct span_counts - what became of the markers
 * @fates:         spans by how they ended
 * @open_at_start: ends without a begin, in a task older than the recording
 * @no_begin:      other ends without a begin
 */
struct span_counts {
	u64	fates[SPAN_NR_FATES];
	u64	open_at_start;
	u64	no_begin;
};

struct span_matcher *span_matcher__new(const struct span_ops *ops, void *ctx);
void span_matcher__delete(struct span_matcher *m);

/*
 * Tells the matcher ahead what the recording does not cover. @edges are in order
 * of time and then of kind, and must last until span_matcher__finish().
 */
void span_matcher__foresee(struct span_matcher *m, const struct gap_edge *edges, size_t nr);

/* Passes the edges up to @time_ns. Call it before each marker, sample and event of a task. */
int span_matcher__advance(struct span_matcher *m, u64 time_ns);

/* Any marker. @will_enter says of an async begin that its span is one that threads enter. */
int span_matcher__marker(struct span_matcher *m, const struct span_stamp *at,
			 const struct marker *marker, bool will_enter);

/**
 * struct span_event - a probe or tracepoint, which may end one span and begin another
 * @ends:     the kinds, as bits, of which it ends the thread's innermost
 * @begins:   the kind that it begins, or 0
 * @frame:    the stack pointer at a function's entry or return, or 0
 * @name:     for the span that it begins
 * @name_len: its length
 */
struct span_event {
	u32		ends;
	u32		begins;
	u64		frame;
	const char	*name;
	size_t		name_len;
};

/* Spans of one kind nest. They may overlap those of other kinds, and marked ones. */
int span_matcher__event(struct span_matcher *m, const struct span_stamp *at,
			const struct span_event *event);

/*
 * A span whose bounds are known from elsewhere, such as a log. It covers
 * @at->tid, or if that is -1 the process @at->pid, or if that is -1 too every
 * task. Spans with the same @request, unless that is NULL, do not make each
 * other's time shared. Returns NULL when out of memory.
 */
struct span *span_matcher__open(struct span_matcher *m, const struct span_stamp *at,
				const char *name, const void *request);
int span_matcher__close(struct span_matcher *m, struct span *span, u64 time_ns,
			enum span_fate fate);

/* The life of tasks. Without switches, span_usage's times mean nothing. */
int span_matcher__fork(struct span_matcher *m, const struct span_stamp *child,
		       pid_t parent_pid, pid_t parent_tid);
int span_matcher__exec(struct span_matcher *m, const struct span_stamp *at);
int span_matcher__exit(struct span_matcher *m, const struct span_stamp *at);
int span_matcher__switch(struct span_matcher *m, const struct span_stamp *at,
			 enum span_task_state state);

/*
 * Adds a sample to the spans that cover its task. It is also kept, for their
 * slices, if @what is not NULL and a selected span is among them.
 */
int span_matcher__sample(struct span_matcher *m, const struct span_stamp *at,
			 u64 weight, void *what);

/* A loss that was not foreseen: any open span may have ended, in any thread. */
int span_matcher__lost(struct span_matcher *m, u64 time_ns);

/* Frees what is kept for tasks that have exited. No slice or turn is valid afterwards. */
void span_matcher__sweep(struct span_matcher *m);

/* The run is over: ends whatever is still open. */
int span_matcher__finish(struct span_matcher *m, u64 time_ns);

/* Does a selected span cover this thread now? With span_ops.select, not one that may be over. */
bool span_matcher__selected(struct span_matcher *m, pid_t pid, pid_t tid);

/*
 * The last to begin of the spans that cover this thread now, or NULL. The
 * thread's own come before its process's, and those before inherited ones.
 */
struct span *span_matcher__innermost(struct span_matcher *m, pid_t pid, pid_t tid);

/* Has any event come from this thread or, with a @tid of -1, this process? */
bool span_matcher__has_seen(struct span_matcher *m, pid_t pid, pid_t tid);

const struct span_counts *span_matcher__counts(const struct span_matcher *m);

#endif /* __PERF_SPAN_MATCHER_H */

/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SPAN_HISTORY_H
#define __PERF_SPAN_HISTORY_H

/*
 * What each thread and CPU did throughout one run, for explaining waits. It is
 * told of events in time order. Functions that return an int return 0 or -ENOMEM,
 * and those that find or add something return NULL when out of memory.
 */

#include "util/span/matcher.h"
#include "util/span/wait-kind.h"
#include "util/text/intern.h"

#define HISTORY_COMM_SIZE	16
#define HISTORY_MAX_CPUS	16384

struct history_thread;

/**
 * struct history_stretch - a thread's time in one state, until its next stretch
 * @from_ns:  when it began
 * @stack:    where the thread left its CPU, or NULL
 * @waker:    for WAIT_ENDER_THREAD
 * @cpu:      the CPU that it waited for, if preempted; or -1
 * @limit_us: its timeout, or 0 if none is known
 * @state:    an enum span_task_state; preempted is any wait for a CPU
 * @kind:     an enum span_time
 * @ender:    an enum wait_ender
 * @woken:    it is the wait for a CPU after the wake-up that ended the stretch before
 * @polls:    it is in a poll, whose kind only its end shows
 * @retried:  it ended in vain; @kind and @ender are of the last try
 */
struct history_stretch {
	u64				from_ns;
	const struct span_frame		*stack;
	const struct history_thread	*waker;
	int				cpu;
	u32				limit_us;
	u8				state;
	u8				kind;
	u8				ender;
	bool				woken:1;
	bool				polls:1;
	bool				retried:1;
};

/* A span that it was in, or with no name the fork of process @pid at @until_ns */
struct history_mark {
	u64		until_ns;
	u64		from_ns;
	const char	*name;
	pid_t		pid;
};

struct history_marks {
	struct history_mark	*marks;
	size_t			nr;
	size_t			alloc;
};

/* A wait's timer, which fires between @soft_ns and @hard_ns */
struct history_timeout {
	u64	set_ns;
	u64	soft_ns;
	u64	hard_ns;
};

/**
 * struct history_thread - all that had one id
 * @pid:       or -1 if not known
 * @tid:       negative for a task outside the recorder's PID namespace
 * @comm:      its last name, or ""
 * @recorded:  it is of the recording's target; else only the scheduler told of it
 * @ignored:   a span of many threads does not cover it
 * @stretches: its states
 * @nr:        how many
 * @alloc:     private
 * @samples:   of its CPU time; each "what" is a struct span_frame
 * @spans:     in the order of their ends, after history__finish()
 * @forks:     in time order
 * @next:      private: what is known of its next stretch
 * @timeout:   private: of its present or next wait
 * @visit:     private
 */
struct history_thread {
	pid_t			pid;
	pid_t			tid;
	char			comm[HISTORY_COMM_SIZE];
	bool			recorded;
	bool			ignored;
	struct history_stretch	*stretches;
	size_t			nr;
	size_t			alloc;
	struct span_track	samples;
	struct history_marks	spans;
	struct history_marks	forks;
	struct history_stretch	next;
	struct history_timeout	timeout;
	u64			visit;
};

/* @spans are those that cover all its threads. @exited is the last of them to exit. */
struct history_process {
	struct history_thread	**threads;
	size_t			nr;
	size_t			alloc;
	struct history_marks	spans;
	struct history_thread	*exited;
	u64			exited_ns;
};

/* Who had a CPU until its next turn; NULL if not known. Unless @sure, others may have followed. */
struct history_turn {
	u64				from_ns;
	const struct history_thread	*thread;
	bool				sure;
};

struct history_cpu {
	struct history_turn	*turns;
	size_t			nr;
	size_t			alloc;
};

/**
 * struct history - of one run
 * @threads:     by tid
 * @processes:   by pid
 * @cpus:        by number
 * @alloc_cpus:  how many
 * @entries:     the turns of all async spans that threads enter, by id
 * @nr_entries:  how many
 * @alloc:       private
 * @recent:      private
 * @nr_visits:   private
 * @wait_ns:     private
 * @end_ns:      where the last stretches end
 * @has_wakeups: wake-ups were recorded
 * @system_wide: of all tasks, and so were switches
 */
struct history {
	struct intern_table	threads;
	struct intern_table	processes;
	struct history_cpu	*cpus;
	size_t			alloc_cpus;
	struct span_turn	*entries;
	size_t			nr_entries;
	size_t			alloc;
	struct history_thread	*recent[256];
	u64			nr_visits;
	u64			(*wait_ns)[SPAN_TIME_FAULT + 1];
	u64			end_ns;
	bool			has_wakeups;
	bool			system_wide;
};

struct history *history__new(void);
void history__delete(struct history *h);

/* @pid may be -1. */
struct history_thread *history__thread(struct history *h, pid_t pid, pid_t tid);

int history__set_state(struct history *h, struct history_thread *thread, u64 time_ns,
		       enum span_task_state state);

/* It is about to leave its CPU. @kind and @polls are what @stack shows. */
void history_thread__leave(struct history_thread *thread, const struct span_frame *stack,
			   enum span_time kind, bool polls);

/* @current was on the CPU where it happened. */
int history_thread__wake(struct history_thread *thread, u64 time_ns, struct wait_wakeup wakeup,
			 const struct history_thread *current);

/*
 * Its timer has woken it from a softirq on @cpu. PREEMPT_RT runs that in a thread,
 * which has waited for the CPU in its stead since the timer was due.
 */
int history_thread__expire_late(struct history_thread *thread, u64 time_ns, int cpu);

/* Told just after the wake-up, if the signal caused one */
void history_thread__signal(struct history_thread *thread, u64 time_ns,
			    const struct history_thread *sender);

/* After history__set_state(). With @sure, the end of its turn will be told. */
int history__take_cpu(struct history *h, struct history_thread *thread, int cpu, u64 time_ns,
		      bool sure);
/* With @every_switch, no other thread's turn can have come between unseen. */
int history__leave_cpu(struct history *h, struct history_thread *thread, int cpu, u64 time_ns,
		       bool every_switch);

int history__add_sample(struct history *h, const struct span_stamp *at, u64 weight,
			struct span_frame *stack);

int history__fork(struct history *h, struct history_thread *parent, pid_t pid, pid_t tid,
		  u64 time_ns);

void history__exit(struct history *h, struct history_thread *thread, u64 time_ns);

/* Records were lost, so the threads that only the scheduler tells of may be in any state. */
void history__lost(struct history *h);

/* Lets a wait's story name the span that its waker was in. @name must last. */
int history__add_span(struct history *h, const struct span *span, const char *name);
/* For each process that has entered spans, once they are complete */
int history__add_turns(struct history *h, const struct span_turns *turns);

void history__finish(struct history *h, u64 end_ns);

/* The index of the first of @nr items of @size, which start with a rising u64, that is past @ns */
size_t history__first_after(const void *items, size_t nr, size_t size, u64 ns);

#define history__search(items, nr, ns)	history__first_after(items, nr, sizeof(*(items)), ns)

static inline u64 history__stretch_end(const struct history *h, const struct history_thread *thread,
				       const struct history_stretch *stretch)
{
	return stretch + 1 < thread->stretches + thread->nr ? stretch[1].from_ns : h->end_ns;
}

#endif /* __PERF_SPAN_HISTORY_H */

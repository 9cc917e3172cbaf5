// SPDX-License-Identifier: GPL-2.0
#include "util/span/history.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>

#include "util/span/profile.h"
#include "util/text/array.h"

/* A thread that ran no longer than this between two waits at one place only tried again. */
#define RETRY_NS	(2 * NSEC_PER_MSEC)
/* A wake-up can be traced this long before its sleeper has left the CPU. */
#define EARLY_WAKE_NS	(50 * NSEC_PER_USEC)
/* A thread that joins another is taken to run within this long of the exit. */
#define JOIN_NS		(100 * NSEC_PER_MSEC)

struct history *history__new(void)
{
	struct history *h = zalloc(sizeof(*h));

	if (h) {
		intern__init(&h->threads, sizeof(struct history_thread));
		intern__init(&h->processes, sizeof(struct history_process));
	}
	return h;
}

void history__delete(struct history *h)
{
	if (!h)
		return;

	for (size_t i = 0; i < h->threads.nr; i++) {
		struct history_thread *thread = h->threads.items[i];

		free(thread->stretches);
		free(thread->samples.samples);
		free(thread->spans.marks);
		free(thread->forks.marks);
	}
	for (size_t i = 0; i < h->processes.nr; i++) {
		struct history_process *process = h->processes.items[i];

		free(process->threads);
		free(process->spans.marks);
	}
	for (size_t i = 0; i < h->alloc_cpus; i++)
		free(h->cpus[i].turns);
	intern__clear(&h->threads);
	intern__clear(&h->processes);
	free(h->cpus);
	free(h->entries);
	free(h->wait_ns);
	free(h);
}

static void history_thread__forget_next(struct history_thread *thread)
{
	thread->next = (struct history_stretch){
		.cpu = thread->next.cpu, .kind = SPAN_TIME_BLOCKED
	};
}

struct history_thread *history__thread(struct history *h, pid_t pid, pid_t tid)
{
	struct history_thread **recent = &h->recent[(u32)tid % ARRAY_SIZE(h->recent)];
	struct history_thread *thread = *recent;
	struct history_process *process;
	size_t nr = h->threads.nr;

	if (!thread || thread->tid != tid)
		thread = intern__findnew(&h->threads, &tid, sizeof(tid));
	if (!thread)
		return NULL;

	*recent = thread;
	if (h->threads.nr > nr) {
		*thread = (struct history_thread){ .pid = -1, .tid = tid, .next.cpu = -1 };
		history_thread__forget_next(thread);
	}
	if (pid == -1 || pid == thread->pid)
		return thread;

	thread->pid = pid;
	process = intern__findnew(&h->processes, &pid, sizeof(pid));
	if (!process || array__append(process->threads, process->nr, process->alloc, thread))
		return NULL;
	return thread;
}

static struct history_stretch *last_stretch(const struct history_thread *thread)
{
	return thread->nr ? &thread->stretches[thread->nr - 1] : NULL;
}

static int add_stretch(struct history_thread *thread, struct history_stretch stretch)
{
	if (thread->nr)
		stretch.from_ns = max(stretch.from_ns, last_stretch(thread)->from_ns);
	return array__append(thread->stretches, thread->nr, thread->alloc, stretch);
}

/*
 * Is @earlier the same wait as @wait, cut short by a timer? Without the program's
 * frames all futexes look alike, so they must have the same timeout; and only a poll
 * that a signal broke is taken for one.
 */
static bool is_earlier_try(const struct history_stretch *earlier,
			   const struct history_stretch *wait)
{
	const struct span_frame *site = wait_stack__site(wait->stack);

	if (!wait->stack || earlier->stack != wait->stack || earlier->ender == WAIT_ENDER_THREAD ||
	    earlier->ender == WAIT_ENDER_DEVICE)
		return false;
	if (site && !site->function->system)
		return true;
	if (earlier->polls)
		return earlier->ender != WAIT_ENDER_TIMEOUT;
	return llabs((s64)earlier->limit_us - wait->limit_us) < wait->limit_us / 4;
}

/* Locks are often waited for in rounds: PostgreSQL's after a second, Python's GIL every 5 ms. */
static void claim_earlier_tries(struct history_thread *thread, const struct history_stretch *wait)
{
	u64 ran_ns = 0;

	for (size_t i = wait - thread->stretches; i-- && ran_ns <= RETRY_NS;) {
		struct history_stretch *s = &thread->stretches[i];

		if (s->state == SPAN_TASK_RUNNING)
			ran_ns += s[1].from_ns - s->from_ns;
		if (s->state == SPAN_TASK_RUNNING || s->state == SPAN_TASK_PREEMPTED)
			continue;
		if (s->state != SPAN_TASK_BLOCKED || !is_earlier_try(s, wait))
			return;

		s->kind = wait->kind;
		s->ender = wait->ender;
		s->waker = wait->waker;
		s->retried = true;
		ran_ns = 0;
	}
}

int history_thread__wake(struct history_thread *thread, u64 time_ns, struct wait_wakeup wakeup,
			 const struct history_thread *current)
{
	struct history_stretch *wait = last_stretch(thread);
	bool early = wait && wait->state == SPAN_TASK_RUNNING;

	if (!early && (!wait || wait->state != SPAN_TASK_BLOCKED))
		return 0;

	if (early)
		wait = &thread->next;
	wait->ender = wakeup.ender;
	wait->waker = wakeup.ender == WAIT_ENDER_THREAD ? current : NULL;
	if (early) {
		wait->from_ns = time_ns;
		return 0;
	}

	/* A futex that times out was a sleep: that is how many runtimes sleep. */
	if (wait->kind == SPAN_TIME_BLOCKED ||
	    (wait->kind == SPAN_TIME_LOCK && wakeup.kind == SPAN_TIME_SLEEP))
		wait->kind = wakeup.kind;
	/* What a thread makes ready by itself is a pipe, an eventfd or a local socket. */
	if (wait->kind == SPAN_TIME_BLOCKED && wait->polls && wait->waker)
		wait->kind = SPAN_TIME_PIPE;
	if (wait->kind == SPAN_TIME_LOCK && wait->waker)
		claim_earlier_tries(thread, wait);

	return add_stretch(thread, (struct history_stretch){
		.from_ns = time_ns, .stack = wait->stack, .cpu = -1, .state = SPAN_TASK_PREEMPTED,
		.kind = SPAN_TIME_PREEMPTED, .woken = true,
	});
}

int history_thread__expire_late(struct history_thread *thread, u64 time_ns, int cpu)
{
	const struct wait_wakeup wakeup = { WAIT_ENDER_TIMEOUT, SPAN_TIME_SLEEP };
	const struct history_stretch *wait = last_stretch(thread);
	const bool late = wait && wait->state == SPAN_TASK_BLOCKED && wait->limit_us &&
			  time_ns > thread->timeout.hard_ns;
	int err = history_thread__wake(thread, late ? thread->timeout.hard_ns : time_ns, wakeup,
				       NULL);

	if (late && !err)
		last_stretch(thread)->cpu = cpu;
	return err;
}

/*
 * A poll that a signal ends is a lock, as PostgreSQL's latches are. Whoever kills a
 * thread that waits for a real lock, though, was not its holder.
 */
void history_thread__signal(struct history_thread *thread, u64 time_ns,
			    const struct history_thread *sender)
{
	size_t nr = thread->nr;
	struct history_stretch *wait;

	/* It may be running already. */
	nr -= nr && !thread->stretches[nr - 1].woken;
	if (nr < 2 || !thread->stretches[nr - 1].woken)
		return;

	wait = &thread->stretches[nr - 2];
	if (wait->waker != sender || time_ns - wait[1].from_ns >= RETRY_NS)
		return;

	if (wait->polls) {
		wait->kind = SPAN_TIME_LOCK;
		claim_earlier_tries(thread, wait);
	} else if (wait->kind == SPAN_TIME_LOCK || wait->kind == SPAN_TIME_SLEEP) {
		wait->ender = WAIT_ENDER_SIGNAL;
		wait->waker = NULL;
	}
}

/* A thread's events are closed before it wakes the one that joins it. */
static const struct history_thread *joined(struct history *h, const struct history_thread *thread,
					   u64 time_ns)
{
	const struct history_stretch *wait = last_stretch(thread);
	const struct history_process *process;

	if (wait->kind != SPAN_TIME_LOCK)
		return NULL;

	process = intern__find(&h->processes, &thread->pid, sizeof(thread->pid));
	if (!process || process->exited_ns < wait->from_ns)
		return NULL;
	return time_ns - process->exited_ns <= JOIN_NS ? process->exited : NULL;
}

/* Its wait is over, and no wake-up was recorded during it. */
static int deduce_wakeup(struct history *h, struct history_thread *thread, u64 time_ns, bool runs)
{
	struct history_stretch *wait = last_stretch(thread);
	struct wait_wakeup wakeup = { wait->ender, wait->kind };
	const struct history_thread *waker = wait->waker;

	wait->ender = WAIT_ENDER_UNKNOWN;
	wait->waker = NULL;
	/* If every wake-up is recorded, it was the one just before the sleep. */
	if (h->system_wide && wakeup.ender)
		return history_thread__wake(thread, wait->from_ns, wakeup, waker);
	if (h->system_wide || !h->has_wakeups || !runs)
		return 0;

	if (wait->limit_us && time_ns >= thread->timeout.soft_ns) {
		wakeup = (struct wait_wakeup){ WAIT_ENDER_TIMEOUT, SPAN_TIME_SLEEP };
		return history_thread__wake(thread, min(time_ns, thread->timeout.hard_ns), wakeup,
					    NULL);
	}
	wakeup.ender = WAIT_ENDER_THREAD;
	waker = joined(h, thread, time_ns);
	return waker ? history_thread__wake(thread, time_ns, wakeup, waker) : 0;
}

/* The timeout of a wait that begins. A timer set earlier was for one that never slept. */
static u32 limit_us(const struct history_thread *thread, u64 time_ns)
{
	const struct history_timeout *timeout = &thread->timeout;

	if (!thread->nr || timeout->set_ns <= last_stretch(thread)->from_ns ||
	    time_ns - timeout->set_ns > RETRY_NS || thread->next.kind == SPAN_TIME_DISK ||
	    thread->next.kind == SPAN_TIME_FAULT)
		return 0;
	return min_t(u64, (timeout->soft_ns - timeout->set_ns) / NSEC_PER_USEC + 1, UINT32_MAX);
}

int history__set_state(struct history *h, struct history_thread *thread, u64 time_ns,
		       enum span_task_state state)
{
	const struct history_stretch *last = last_stretch(thread);
	struct history_stretch stretch = thread->next;

	if (last && last->state == state)
		return 0;
	if (last && last->state == SPAN_TASK_BLOCKED &&
	    deduce_wakeup(h, thread, time_ns, state == SPAN_TASK_RUNNING))
		return -ENOMEM;

	if (state != SPAN_TASK_BLOCKED || time_ns - stretch.from_ns > EARLY_WAKE_NS) {
		stretch.ender = WAIT_ENDER_UNKNOWN;
		stretch.waker = NULL;
	}
	if (state == SPAN_TASK_RUNNING || state == SPAN_TASK_PREEMPTED)
		stretch.kind = state == SPAN_TASK_RUNNING ? SPAN_TIME_RUNNING : SPAN_TIME_PREEMPTED;
	else if (state != SPAN_TASK_BLOCKED)
		stretch.kind = SPAN_TIME_UNKNOWN;
	else
		stretch.limit_us = limit_us(thread, time_ns);
	stretch.from_ns = time_ns;
	stretch.state = state;
	history_thread__forget_next(thread);
	return add_stretch(thread, stretch);
}

void history_thread__leave(struct history_thread *thread, const struct span_frame *stack,
			   enum span_time kind, bool polls)
{
	thread->next.stack = stack;
	thread->next.kind = kind;
	thread->next.polls = polls;
}

/* The numbers that no machine has share one place, which nothing reads. */
static struct history_cpu *history__cpu(struct history *h, int number)
{
	u32 index = min_t(u32, number, HISTORY_MAX_CPUS);

	return array__make_room(h->cpus, index, h->alloc_cpus) ? NULL : &h->cpus[index];
}

static int add_turn(struct history_cpu *cpu, struct history_turn turn)
{
	struct history_turn *last = cpu->nr ? &cpu->turns[cpu->nr - 1] : NULL;

	if (last && last->thread == turn.thread) {
		last->sure |= turn.sure;
		return 0;
	}
	if (last && last->from_ns >= turn.from_ns) {
		*last = (struct history_turn){ last->from_ns, turn.thread, turn.sure };
		return 0;
	}
	return array__append(cpu->turns, cpu->nr, cpu->alloc, turn);
}

int history__take_cpu(struct history *h, struct history_thread *thread, int number, u64 time_ns,
		      bool sure)
{
	struct history_cpu *cpu = history__cpu(h, number);
	struct history_stretch *last = last_stretch(thread);

	/* A preempted thread waits where it was. Any other is placed as it is woken. */
	if (thread->nr > 1 && last->state == SPAN_TASK_RUNNING && last[-1].cpu == -1)
		last[-1].cpu = number;
	thread->next.cpu = number;
	return cpu ? add_turn(cpu, (struct history_turn){ time_ns, thread, sure }) : -ENOMEM;
}

int history__leave_cpu(struct history *h, struct history_thread *thread, int number, u64 time_ns,
		       bool every_switch)
{
	struct history_cpu *cpu = history__cpu(h, number);
	struct history_turn *last;

	thread->next.cpu = number;
	if (!cpu || (every_switch && !cpu->nr &&
		     add_turn(cpu, (struct history_turn){ 0, thread, true })))
		return -ENOMEM;

	last = cpu->nr ? &cpu->turns[cpu->nr - 1] : NULL;
	if (last && last->thread == thread)
		return add_turn(cpu, (struct history_turn){ time_ns, NULL, false });
	if (every_switch)
		last->thread = NULL;
	return 0;
}

int history__add_sample(struct history *h, const struct span_stamp *at, u64 weight,
			struct span_frame *stack)
{
	const struct span_sample sample = {
		.what = stack, .weight = weight, .time_ns = at->time_ns
	};
	struct history_thread *thread = history__thread(h, at->pid, at->tid);
	struct span_track *track = thread ? &thread->samples : NULL;

	return track ? array__append(track->samples, track->nr, track->alloc, sample) : -ENOMEM;
}

static int add_mark(struct history_marks *marks, struct history_mark mark)
{
	return array__append(marks->marks, marks->nr, marks->alloc, mark);
}

int history__fork(struct history *h, struct history_thread *parent, pid_t pid, pid_t tid,
		  u64 time_ns)
{
	struct history_thread *child = history__thread(h, pid, tid);

	if (!child)
		return -ENOMEM;

	memmove(child->comm, parent->comm, sizeof(child->comm));
	if (pid == parent->pid)
		return 0;
	return add_mark(&parent->forks, (struct history_mark){ .until_ns = time_ns, .pid = pid });
}

void history__exit(struct history *h, struct history_thread *thread, u64 time_ns)
{
	struct history_process *process;

	process = intern__find(&h->processes, &thread->pid, sizeof(thread->pid));
	if (process) {
		process->exited = thread;
		process->exited_ns = time_ns;
	}
}

void history__lost(struct history *h)
{
	for (size_t i = 0; i < h->threads.nr; i++) {
		struct history_thread *thread = h->threads.items[i];

		/* The loss may go back to its last record. */
		if (!thread->recorded && thread->nr) {
			last_stretch(thread)->state = SPAN_TASK_UNKNOWN;
			last_stretch(thread)->kind = SPAN_TIME_UNKNOWN;
		}
	}
}

int history__add_span(struct history *h, const struct span *span, const char *name)
{
	const struct history_mark mark = { span->end_ns, span->begin_ns, name, span->pid };
	struct history_process *process;
	struct history_thread *thread;

	if (span->scope == SPAN_SCOPE_THREAD) {
		thread = history__thread(h, -1, span->tid);
		return thread ? add_mark(&thread->spans, mark) : -ENOMEM;
	}
	process = intern__find(&h->processes, &span->pid, sizeof(span->pid));
	return process ? add_mark(&process->spans, mark) : 0;
}

int history__add_turns(struct history *h, const struct span_turns *turns)
{
	for (size_t i = 0; i < turns->nr; i++) {
		const struct span_turn *turn = &turns->turns[i];
		const struct history_mark mark = { turn->until_ns, turn->from_ns, turn->name, -1 };
		struct history_thread *thread = history__thread(h, -1, turn->tid);

		if (!thread || add_mark(&thread->spans, mark) ||
		    array__append(h->entries, h->nr_entries, h->alloc, *turn))
			return -ENOMEM;
	}
	return 0;
}

static int mark_cmp(const void *a, const void *b)
{
	const struct history_mark *left = a, *right = b;

	if (left->until_ns != right->until_ns)
		return left->until_ns < right->until_ns ? -1 : 1;
	return (left->from_ns < right->from_ns) - (left->from_ns > right->from_ns);
}

static int entry_cmp(const void *a, const void *b)
{
	const struct span_turn *left = a, *right = b;

	return (left->id > right->id) - (left->id < right->id);
}

void history__finish(struct history *h, u64 end_ns)
{
	h->end_ns = end_ns;
	for (size_t i = 0; i < h->threads.nr; i++) {
		struct history_thread *thread = h->threads.items[i];

		if (thread->nr)
			h->end_ns = max(h->end_ns, last_stretch(thread)->from_ns);
		if (thread->spans.nr)
			qsort(thread->spans.marks, thread->spans.nr, sizeof(*thread->spans.marks),
			      mark_cmp);
	}
	if (h->nr_entries)
		qsort(h->entries, h->nr_entries, sizeof(*h->entries), entry_cmp);
}

size_t history__first_after(const void *items, size_t nr, size_t size, u64 ns)
{
	size_t low = 0;

	while (low < nr) {
		size_t middle = low + (nr - low) / 2;

		if (*(const u64 *)(items + middle * size) > ns)
			nr = middle;
		else
			low = middle + 1;
	}
	return low;
}

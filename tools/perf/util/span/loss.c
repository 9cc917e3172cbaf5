// SPDX-License-Identifier: GPL-2.0
#include "util/span/loss.h"

#include <limits.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/text/array.h"

/*
 * A buffer takes records again once perf record has emptied it, which it does
 * in the round that reads its last record. What is read two rounds after that
 * was written once that round was over; in a pipe it is delivered a round later.
 */
#define ROUNDS_TO_RECOVER	3

/* Without switches, a thread that is seen on one CPU this often is taken to have stayed. */
#define STAYED_NS		(2 * NSEC_PER_MSEC)

/* A sleeper that is off its CPU for this long after a window is asleep, and not preempted. */
#define ASLEEP_NS		(100 * NSEC_PER_MSEC)

/*
 * Time or markers of a thread are hidden, and then it is in @state. @only is the
 * window, if there is just one. It is none if @causes is 0.
 */
struct thread_gap {
	u64				from_ns;
	u64				until_ns;
	unsigned int			causes;
	enum span_task_state		state;
	const struct loss_window	*only;
};

/**
 * struct loss_thread - a tid
 * @last:      its earliest record; in the second look, its latest
 * @places:    a bit for each place that it was seen in, and maybe for others
 * @marker_ns: its latest marker
 * @time:      the gap in its time that may yet grow
 * @markers:   and that in its markers
 */
struct loss_thread {
	struct loss_record	last;
	u64			places;
	u64			marker_ns;
	struct thread_gap	time;
	struct thread_gap	markers;
};

int loss_windows__add(struct loss_windows *set, u64 from_ns, u64 until_ns, u64 nr)
{
	const struct loss_window window = { from_ns, max(until_ns, from_ns + 1), nr };

	return array__append(set->windows, set->nr, set->alloc, window);
}

static int window_cmp(const void *a, const void *b)
{
	const struct loss_window *left = a, *right = b;

	return (left->from_ns > right->from_ns) - (left->from_ns < right->from_ns);
}

void loss_windows__merge(struct loss_windows *set)
{
	struct loss_window *last = set->windows;

	if (!set->nr)
		return;

	qsort(set->windows, set->nr, sizeof(*last), window_cmp);
	for (const struct loss_window *w = last + 1; w < set->windows + set->nr; w++) {
		if (w->from_ns >= last->until_ns) {
			*++last = *w;
		} else {
			last->until_ns = max(last->until_ns, w->until_ns);
			last->nr = 0;
		}
	}
	set->nr = last + 1 - set->windows;
}

/* How many windows have ended by @time_ns or, with @begun, began before it */
static size_t loss_windows__count(const struct loss_windows *set, u64 time_ns, bool begun)
{
	size_t low = 0, high = set->nr;

	while (low < high) {
		const size_t mid = low + (high - low) / 2;
		const struct loss_window *w = &set->windows[mid];

		if (begun ? w->from_ns < time_ns : w->until_ns <= time_ns)
			low = mid + 1;
		else
			high = mid;
	}
	return low;
}

/* The windows that overlap an interval: returns how many, from *@first on. */
static size_t loss_windows__find(const struct loss_windows *set, u64 begin_ns, u64 end_ns,
				 const struct loss_window **first)
{
	const size_t from = loss_windows__count(set, begin_ns, false);
	const size_t to = loss_windows__count(set, end_ns, true);

	*first = from < to ? &set->windows[from] : NULL;
	return from < to ? to - from : 0;
}

void span_losses__init(struct span_losses *losses)
{
	*losses = (struct span_losses){ .start_ns = LOSS_NO_END };
	intern__init(&losses->sources, sizeof(struct loss_source));
	intern__init(&losses->threads, sizeof(struct loss_thread));
}

void span_losses__exit(struct span_losses *losses)
{
	for (size_t i = 0; i < losses->sources.nr; i++)
		free(((struct loss_source *)losses->sources.items[i])->missing.windows);
	intern__clear(&losses->sources);
	intern__clear(&losses->threads);
	free(losses->all.windows);
	free(losses->round_ns);
	free(losses->edges);
	span_losses__init(losses);
}

struct loss_source *span_losses__buffer(struct span_losses *losses, unsigned int index,
					enum gap_cause cause)
{
	struct loss_source *buffer = intern__findnew_pair(&losses->sources, index, cause);

	if (buffer && !buffer->cause)
		*buffer = (struct loss_source){
			.cause		= cause,
			.hides		= HIDES_ALL,
			.is_buffer	= true,
			.place		= index & INT_MAX,
		};
	return buffer;
}

struct loss_source *span_losses__everywhere(struct span_losses *losses, enum gap_cause cause,
					    unsigned int hides)
{
	struct loss_source *source = intern__findnew_pair(&losses->sources, hides, -(long)cause);

	if (source && !source->cause)
		*source = (struct loss_source){ .cause = cause, .hides = hides };
	return source;
}

static struct loss_thread *span_losses__thread(struct span_losses *losses,
					       const struct loss_record *record)
{
	struct loss_thread *thread = losses->recent;

	if (thread && thread->last.tid == record->tid)
		return thread;

	thread = intern__findnew(&losses->threads, &record->tid, sizeof(record->tid));
	if (thread && !thread->last.time_ns)
		thread->last = *record;
	losses->recent = thread;
	return thread;
}

static u64 place_bit(const struct loss_source *buffer)
{
	return 1ULL << (u32)buffer->place % 64;
}

bool span_losses__skim(struct span_losses *losses, pid_t tid, u64 time_ns)
{
	struct loss_thread *thread = losses->recent;

	if (!thread || thread->last.tid != tid)
		thread = intern__find(&losses->threads, &tid, sizeof(tid));
	if (!thread || !thread->places || time_ns < thread->last.time_ns || time_ns == LOSS_NO_END)
		return false;

	losses->recent = thread;
	losses->end_ns = max(losses->end_ns, time_ns);
	return true;
}

int span_losses__survey(struct span_losses *losses, const struct loss_record *record, size_t round)
{
	struct loss_source *buffer = record->buffer;
	const u64 time_ns = record->time_ns;
	struct loss_thread *thread;

	losses->start_ns = min(losses->start_ns, time_ns);
	losses->end_ns = max(losses->end_ns, time_ns);
	while (buffer && losses->nr_rounds <= round) {
		if (array__append(losses->round_ns, losses->nr_rounds, losses->alloc_rounds,
				  time_ns))
			return -ENOMEM;
	}
	if (buffer) {
		buffer->first_ns = min(buffer->first_ns ?: time_ns, time_ns);
		buffer->last_ns = max(buffer->last_ns, time_ns);
		buffer->last_round = round;
	}
	if (record->tid <= 0)
		return 0;

	thread = span_losses__thread(losses, record);
	if (!thread)
		return -ENOMEM;
	if (time_ns < thread->last.time_ns)
		thread->last = *record;
	if (record->is_marker)
		thread->marker_ns = time_ns;
	if (buffer && record->kind != LOSS_BORN)
		thread->places |= place_bit(buffer);
	return 0;
}

static int span_losses__add_edge(struct span_losses *losses, const struct loss_record *of,
				 struct gap_edge edge)
{
	edge.pid = of->pid;
	edge.tid = of->tid;
	return array__append(losses->edges, losses->nr_edges, losses->alloc_edges, edge);
}

static int span_losses__add_gap(struct span_losses *losses, const struct loss_record *of,
				const struct thread_gap *gap, bool markers)
{
	const struct gap_edge hidden = {
		.time_ns	= gap->from_ns,
		.kind		= markers ? GAP_MARKERS_HIDDEN : GAP_TIME_HIDDEN,
		.causes		= gap->causes,
		.nr_missing	= gap->only && gap->only->nr == 1 ? 1 : 2,
	};
	const struct gap_edge known = {
		.time_ns	= gap->until_ns,
		.kind		= markers ? GAP_MARKERS_KNOWN : GAP_TIME_KNOWN,
		.state		= gap->state,
	};

	if (!gap->causes)
		return 0;
	return span_losses__add_edge(losses, of, hidden) ?:
	       span_losses__add_edge(losses, of, known);
}

static int span_losses__lost_markers(struct span_losses *losses, const struct loss_record *at,
				     u64 nr)
{
	const struct loss_thread *thread = span_losses__thread(losses, at);
	const struct loss_window window = { .nr = nr };
	struct thread_gap gap = { .causes = GAP_LOST, .only = &window };

	if (!thread)
		return -ENOMEM;
	gap.from_ns = thread->marker_ns ?: at->time_ns - 1;
	gap.until_ns = max(at->time_ns, gap.from_ns + 1);
	return span_losses__add_gap(losses, at, &gap, /*markers=*/true);
}

static int span_losses__add_window(struct span_losses *losses, struct loss_source *buffer,
				   u64 until_ns, u64 nr)
{
	const size_t recovered = buffer->last_round + ROUNDS_TO_RECOVER;

	if (buffer->last_ns && recovered < losses->nr_rounds &&
	    losses->round_ns[recovered] > buffer->last_ns)
		until_ns = min(until_ns, losses->round_ns[recovered]);
	return loss_windows__add(&buffer->missing, buffer->last_ns, until_ns, nr);
}

int span_losses__lost(struct span_losses *losses, const struct loss_record *at, u64 nr)
{
	struct loss_source *buffer = at->buffer;

	if (!buffer)
		return at->tid > 0 ? span_losses__lost_markers(losses, at, nr) : 0;

	/* A buffer that is overwritten is read from its latest record back. */
	buffer->nr_reported += nr;
	if (buffer->cause == GAP_OVERWRITTEN)
		return loss_windows__add(&buffer->missing, 0, at->time_ns, 0);
	return span_losses__add_window(losses, buffer, at->time_ns, nr);
}

int span_losses__lost_anywhere(struct span_losses *losses, u64 time_ns, u64 nr)
{
	struct loss_source *source = span_losses__everywhere(losses, GAP_LOST, HIDES_ALL);
	const size_t back = ROUNDS_TO_RECOVER + 1;
	u64 from_ns = losses->nr_rounds > back ? losses->round_ns[losses->nr_rounds - back] : 0;

	return source ? loss_windows__add(&source->missing, min(from_ns, time_ns), time_ns, nr) :
			-ENOMEM;
}

static bool is_off_cpu(const struct loss_record *record)
{
	return record->kind == LOSS_BLOCKS || record->kind == LOSS_PREEMPTED ||
	       record->kind == LOSS_BORN;
}

/* A thread that the events do not follow is known only by its fork, or by its markers. */
static bool span_losses__is_unfollowed(const struct span_losses *losses,
				       const struct loss_thread *thread)
{
	return losses->has_switches && !thread->places;
}

/* A thread that is older than the run has been, since its start, as its first record finds it. */
static int span_losses__start_thread(struct span_losses *losses, struct loss_thread *thread)
{
	struct loss_record *first = &thread->last;
	const bool asleep = first->kind == LOSS_SWITCH_IN;
	const struct gap_edge edge = {
		.time_ns	= losses->start_ns,
		.kind		= GAP_TIME_KNOWN,
		.state		= asleep ? SPAN_TASK_BLOCKED : SPAN_TASK_RUNNING,
	};

	if (first->kind == LOSS_BORN || first->kind == LOSS_EXECS)
		return 0;

	first->time_ns = losses->start_ns;
	first->kind = asleep ? LOSS_BLOCKS : LOSS_RUNS;
	first->buffer = NULL;
	if (span_losses__is_unfollowed(losses, thread))
		return 0;
	return span_losses__add_edge(losses, first, edge);
}

int span_losses__settle(struct span_losses *losses)
{
	void **sources = losses->sources.items;
	int err = 0;

	for (size_t i = 0; i < losses->sources.nr && !err; i++) {
		struct loss_source *source = sources[i];
		struct loss_windows *set = &source->missing;

		/* No later record came to report these. */
		if (source->nr_total > source->nr_reported)
			err = span_losses__add_window(losses, source, LOSS_NO_END,
						      source->nr_total - source->nr_reported);
		loss_windows__merge(set);
		for (size_t j = 0; j < set->nr && !err; j++)
			err = loss_windows__add(&losses->all, set->windows[j].from_ns,
						set->windows[j].until_ns, 0);
		if (set->nr || (source->unsampled && losses->has_switches)) {
			sources[i] = sources[losses->nr_lossy];
			sources[losses->nr_lossy++] = source;
		}
	}
	loss_windows__merge(&losses->all);

	for (size_t i = 0; i < losses->threads.nr && !err; i++)
		err = span_losses__start_thread(losses, losses->threads.items[i]);
	return err;
}

/*
 * What @source can have taken from a thread between its last record and @next.
 * @one: just one record is missing there. @switches: all the thread's were recorded.
 */
static unsigned int span_losses__hidden(const struct span_losses *losses,
					const struct loss_source *source, bool one, bool switches,
					const struct loss_thread *thread,
					const struct loss_record *next)
{
	const struct loss_record *last = &thread->last;
	const bool ever_there = !source->is_buffer || thread->places & place_bit(source);
	const bool elsewhere = source->is_buffer && next->buffer && last->buffer &&
			       next->buffer->place == last->buffer->place &&
			       next->buffer->place != source->place;

	if (source->place < 0 && !ever_there)
		return 0;

	if (switches) {
		/* To run in between, it has to be switched in and out. */
		if (is_off_cpu(last) && (next->kind == LOSS_SWITCH_IN || !next->buffer) &&
		    (one || !(source->hides & HIDES_SWITCHES)))
			return 0;
		if (elsewhere && !is_off_cpu(last) && next->kind != LOSS_SWITCH_IN)
			return 0;
	} else if (!losses->has_switches && elsewhere &&
		   next->time_ns - last->time_ns <= STAYED_NS) {
		return ever_there ? source->hides & HIDES_MARKERS : 0;
	}

	/* Nothing suggests that the one record was this thread's. */
	if (one && !ever_there && !losses->has_switches)
		return 0;
	return source->hides;
}

static void thread_gap__widen(struct thread_gap *gap, const struct thread_gap *by)
{
	gap->from_ns = gap->causes ? min(gap->from_ns, by->from_ns) : by->from_ns;
	gap->until_ns = max(gap->until_ns, by->until_ns);
	gap->only = !gap->causes || gap->only == by->only ? by->only : NULL;
	gap->causes |= by->causes;
	gap->state = by->state;
}

static int span_losses__queue_gap(struct span_losses *losses, struct loss_thread *thread,
				  struct thread_gap *queued, const struct thread_gap *gap)
{
	int err = 0;

	if (!gap->causes)
		return 0;
	if (gap->from_ns > queued->until_ns) {
		err = span_losses__add_gap(losses, &thread->last, queued,
					   queued == &thread->markers);
		*queued = (struct thread_gap){};
	}
	thread_gap__widen(queued, gap);
	return err;
}

/*
 * A thread that next shows up running has run since the gap. One that is
 * switched in was off its CPU, but whether it was ready to run is not known.
 */
static void span_losses__end_gap(const struct span_losses *losses, struct thread_gap *gap,
				 const struct loss_record *last, const struct loss_record *next)
{
	gap->state = SPAN_TASK_RUNNING;
	if (!losses->has_switches || (next->buffer && next->kind != LOSS_SWITCH_IN))
		return;

	if ((last->kind == LOSS_BLOCKS || !next->buffer) &&
	    next->time_ns - gap->until_ns > ASLEEP_NS)
		gap->state = SPAN_TASK_BLOCKED;
	else
		gap->until_ns = next->time_ns;
}

/* Widens @time and @markers by each window that touches the thread, and returns what is hidden. */
static unsigned int span_losses__touch(const struct span_losses *losses, bool switches,
				       const struct loss_thread *thread,
				       const struct loss_record *next, struct thread_gap *time,
				       struct thread_gap *markers)
{
	const u64 from_ns = thread->last.time_ns, until_ns = next->time_ns;
	unsigned int all = 0;

	for (size_t i = 0; i < losses->nr_lossy; i++) {
		const struct loss_source *source = losses->sources.items[i];
		const struct loss_window *w;
		const size_t nr = loss_windows__find(&source->missing, from_ns, until_ns, &w);
		struct thread_gap gap = { .causes = source->cause, .only = nr == 1 ? w : NULL };
		unsigned int hides;

		if (!nr)
			continue;
		gap.from_ns = max(w->from_ns, from_ns);
		gap.until_ns = min(w[nr - 1].until_ns, until_ns);
		hides = span_losses__hidden(losses, source, nr == 1 && w->nr == 1, switches, thread,
					    next);
		if (hides & HIDES_MARKERS)
			thread_gap__widen(markers, &gap);
		if (hides & ~HIDES_MARKERS)
			thread_gap__widen(time, &gap);
		all |= hides;
	}
	return all;
}

/* Finds the gaps between a thread's last record and @next, which has no buffer at the end. */
static int span_losses__bridge(struct span_losses *losses, struct loss_thread *thread,
			       const struct loss_record *next)
{
	const struct loss_record *last = &thread->last;
	const bool switches = losses->has_switches;
	struct thread_gap time = {}, markers = {};
	const struct loss_window *w;

	if (last->kind == LOSS_EXITS || next->time_ns <= last->time_ns)
		return 0;

	if (switches && last->buffer && last->buffer->unsampled && !is_off_cpu(last)) {
		time.from_ns = last->time_ns;
		time.until_ns = next->time_ns;
		time.causes = GAP_OTHER_CPU;
		markers = time;
	}

	/* Once its switches are in doubt, they no longer clear it of any other window. */
	if (loss_windows__find(&losses->all, last->time_ns, next->time_ns, &w) &&
	    span_losses__touch(losses, switches, thread, next, &time, &markers) & HIDES_SWITCHES &&
	    switches)
		span_losses__touch(losses, false, thread, next, &time, &markers);

	if (span_losses__is_unfollowed(losses, thread))
		time = (struct thread_gap){
			.from_ns	= last->time_ns,
			.until_ns	= next->time_ns,
			.causes		= time.causes ?: GAP_NO_THREAD,
		};

	span_losses__end_gap(losses, &time, last, next);
	return span_losses__queue_gap(losses, thread, &thread->time, &time) ?:
	       span_losses__queue_gap(losses, thread, &thread->markers, &markers);
}

static int span_losses__flush(struct span_losses *losses, struct loss_thread *thread)
{
	int err = span_losses__add_gap(losses, &thread->last, &thread->time, false) ?:
		  span_losses__add_gap(losses, &thread->last, &thread->markers, true);

	thread->time = (struct thread_gap){};
	thread->markers = (struct thread_gap){};
	return err;
}

int span_losses__follow(struct span_losses *losses, const struct loss_record *record)
{
	struct loss_thread *thread;
	int err;

	if (record->tid <= 0 || !record->buffer)
		return 0;
	thread = span_losses__thread(losses, record);
	if (!thread)
		return -ENOMEM;

	err = span_losses__bridge(losses, thread, record);
	if (!err && record->kind == LOSS_BORN)
		err = span_losses__flush(losses, thread);
	if (thread->last.kind != LOSS_EXITS || record->kind == LOSS_BORN ||
	    record->kind == LOSS_EXECS)
		thread->last = *record;
	return err;
}

static int edge_cmp(const void *a, const void *b)
{
	const struct gap_edge *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return left->kind - right->kind;
}

int span_losses__finish(struct span_losses *losses)
{
	const struct loss_record end = { .time_ns = losses->end_ns, .pid = -1, .tid = -1 };
	const struct gap_edge over = {
		.time_ns = losses->end_ns, .kind = GAP_TIME_HIDDEN, .causes = GAP_OUTSIDE,
	};
	int err = span_losses__add_edge(losses, &end, over);

	for (size_t i = 0; i < losses->threads.nr && !err; i++)
		err = span_losses__bridge(losses, losses->threads.items[i], &end) ?:
		      span_losses__flush(losses, losses->threads.items[i]);
	if (!err)
		qsort(losses->edges, losses->nr_edges, sizeof(*losses->edges), edge_cmp);
	return err;
}

u64 span_losses__overlap(const struct span_losses *losses, u64 begin_ns, u64 end_ns,
			 unsigned int *causes)
{
	const struct loss_window *w;
	size_t nr = loss_windows__find(&losses->all, begin_ns, end_ns, &w);
	u64 ns = 0;

	for (; nr; nr--, w++)
		ns += min(w->until_ns, end_ns) - max(w->from_ns, begin_ns);
	for (size_t i = 0; ns && i < losses->nr_lossy; i++) {
		const struct loss_source *source = losses->sources.items[i];

		if (loss_windows__find(&source->missing, begin_ns, end_ns, &w))
			*causes |= source->cause;
	}
	return ns;
}

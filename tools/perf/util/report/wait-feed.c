// SPDX-License-Identifier: GPL-2.0
/*
 * The states of recorded threads come from the matcher, which knows what the
 * recording does not cover. The tracepoints add wake-ups and all other tasks.
 */
#include "util/report/wait-feed.h"

#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/session-clocks.h"
#include "util/recording/wait-event.h"
#include "util/report/span-stacks.h"
#include "util/sample.h"
#include "util/session.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

/* TRACE_FLAG_HARDIRQ, TRACE_FLAG_SOFTIRQ and TRACE_FLAG_NMI in common_flags */
#define IN_INTERRUPT	0x58
#define IN_SOFTIRQ	0x10
/* In prev_state: the bits above mean preempted, and two of these that the task is dead. */
#define STATE_ASLEEP	0xff
#define STATE_DEAD	0x30

/* Longer call chains are resolved each time. */
#define MAX_KNOWN_CHAIN	160

enum role { ROLE_NONE, ROLE_SLEEP, ROLE_SWITCH, ROLE_WAKING, ROLE_SIGNAL, ROLE_TIMEOUT };
enum field { FLAGS, OWN_ID, OWN_COMM, STATE, OTHER_ID, OTHER_COMM, SOFT_NS, HARD_NS, NR_FIELDS };

/* How to read the samples of one event */
struct layout {
	const struct evsel	*evsel;
	enum role		role;
	bool			system_wide;
	u32			size;
	struct tep_format_field	*fields[NR_FIELDS];
	/* Of a name, or 0 */
	u32			offsets[NR_FIELDS];
};

/* What a call chain came to: a program waits at few places, and many times. */
struct known_chain {
	bool			resolved;
	struct span_frame	*stack;
	struct wait_wakeup	says;
	bool			polls;
};

/**
 * struct wait_feed - the state of one run
 * @h:           the outcome
 * @run:         for its clocks
 * @stacks:      or NULL
 * @user_stacks: unwind them
 * @layouts:     by the index of an event
 * @nr_layouts:  how many
 * @chains:      by pid and addresses, until the maps change
 * @tids:        by the ids in tracepoints, which are the first PID namespace's
 * @nested:      the recorder was in another namespace
 */
struct wait_feed {
	struct history		*h;
	struct perf_session	*run;
	struct span_stacks	*stacks;
	bool			user_stacks;
	struct layout		*layouts;
	int			nr_layouts;
	struct intern_table	chains;
	struct intern_table	tids;
	bool			nested;
};

#ifdef HAVE_LIBTRACEEVENT
static const char * const field_names[][NR_FIELDS] = {
	[ROLE_SWITCH] = {
		"common_flags", "common_pid", "prev_comm", "prev_state", "next_pid", "next_comm"
	},
	[ROLE_WAKING] = { "common_flags", "common_pid", NULL, NULL, "pid", "comm" },
	[ROLE_SIGNAL] = { "common_flags", "common_pid", NULL, NULL, "pid", NULL },
	[ROLE_TIMEOUT] = { [SOFT_NS] = "softexpires", [HARD_NS] = "expires" },
};

static enum role tracepoint_role(const struct evsel *evsel)
{
	const struct tep_event *format = evsel->tp_format;

	if (evsel->core.attr.type != PERF_TYPE_TRACEPOINT || !format)
		return ROLE_NONE;
	/* Only ours is filtered to the timers of waits. */
	if (!strcmp(format->name, "hrtimer_start"))
		return evsel__explains_waits(evsel) ? ROLE_TIMEOUT : ROLE_NONE;
	if (!strcmp(format->name, "signal_generate"))
		return ROLE_SIGNAL;
	if (!strcmp(format->name, "sched_switch"))
		return ROLE_SWITCH;
	return strcmp(format->name, "sched_waking") ? ROLE_NONE : ROLE_WAKING;
}

static void layout__find_fields(struct layout *layout)
{
	for (int i = 0; i < NR_FIELDS; i++) {
		const char *name = field_names[layout->role][i];
		struct tep_format_field *field;

		if (!name)
			continue;
		field = tep_find_any_field(layout->evsel->tp_format, name);
		if (!field || field->offset < 0 || field->size < 0) {
			layout->size = UINT32_MAX;
			return;
		}
		layout->fields[i] = field;
		layout->offsets[i] = field->size == HISTORY_COMM_SIZE ? field->offset : 0;
		layout->size = max(layout->size, (u32)field->offset + field->size);
	}
}

static u64 read_number(const struct layout *layout, enum field field, struct perf_sample *sample)
{
	return format_field__intval(layout->fields[field], sample, layout->evsel->needs_swap);
}
#else
static enum role tracepoint_role(const struct evsel *evsel __maybe_unused)
{
	return ROLE_NONE;
}

static void layout__find_fields(struct layout *layout __maybe_unused)
{
}

static u64 read_number(const struct layout *layout __maybe_unused, enum field field __maybe_unused,
		       struct perf_sample *sample __maybe_unused)
{
	return 0;
}
#endif

static void read_comm(struct history_thread *thread, const struct layout *layout, enum field field,
		      const struct perf_sample *sample)
{
	if (layout->offsets[field] && !thread->recorded)
		memcpy(thread->comm, sample->raw_data + layout->offsets[field],
		       sizeof(thread->comm) - 1);
}

static enum role evsel__role(const struct evsel *evsel)
{
	if (evsel->core.attr.freq || evsel->core.attr.sample_period != 1)
		return ROLE_NONE;
	if (evsel__match(evsel, SOFTWARE, SW_CONTEXT_SWITCHES))
		return ROLE_SLEEP;
	return tracepoint_role(evsel);
}

bool evsel__samples_sleeps(const struct evsel *evsel)
{
	enum role role = evsel__role(evsel);

	return (role == ROLE_SLEEP || role == ROLE_SWITCH) && evsel__has_callchain(evsel);
}

bool evlist__explains_waits(struct evlist *evlist)
{
	bool switches = false, more = false;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		switches |= evsel->core.attr.context_switch;
		more |= evsel__samples_sleeps(evsel) || evsel__role(evsel) == ROLE_WAKING;
	}
	return switches && more;
}

static bool is_system_wide(struct evlist *evlist, const struct evsel *evsel)
{
	const struct perf_sample_id *sid = NULL;

	if (evsel->core.ids)
		sid = evlist__id2sid(evlist, evsel->core.id[0]);
	return sid && sid->tid == -1;
}

struct wait_feed *wait_feed__new(struct history *h, struct perf_session *run,
				 struct span_stacks *stacks, bool user_stacks)
{
	struct evlist *evlist = run->evlist;
	struct wait_feed *feed = zalloc(sizeof(*feed));
	struct evsel *evsel;

	if (feed)
		feed->layouts = calloc(evlist->core.nr_entries + 1, sizeof(*feed->layouts));
	if (!feed || !feed->layouts) {
		free(feed);
		return NULL;
	}
	feed->h = h;
	feed->run = run;
	feed->stacks = stacks;
	feed->user_stacks = user_stacks;
	intern__init(&feed->chains, sizeof(struct known_chain));
	intern__init(&feed->tids, sizeof(pid_t));

	evlist__for_each_entry(evlist, evsel) {
		struct layout *layout = &feed->layouts[feed->nr_layouts++];

		layout->evsel = evsel;
		layout->role = evsel__role(evsel);
		layout->system_wide = is_system_wide(evlist, evsel);
		if (layout->role >= ROLE_SWITCH)
			layout__find_fields(layout);
		if (layout->role == ROLE_WAKING) {
			h->has_wakeups = true;
			h->system_wide = layout->system_wide;
		}
	}
	return feed;
}

void wait_feed__delete(struct wait_feed *feed)
{
	if (!feed)
		return;

	intern__clear(&feed->chains);
	intern__clear(&feed->tids);
	free(feed->layouts);
	free(feed);
}

int wait_feed__changed(struct wait_feed *feed, const struct span_stamp *at,
		       enum span_task_state state, bool ignored)
{
	struct history_thread *thread = history__thread(feed->h, at->pid, at->tid);

	if (!thread)
		return -ENOMEM;

	thread->recorded |= state < SPAN_TASK_UNKNOWN;
	thread->ignored = ignored;
	return thread->recorded ? history__set_state(feed->h, thread, at->time_ns, state) : 0;
}

static int wait_feed__switch(struct wait_feed *feed, const union perf_event *event,
			     const struct perf_sample *sample)
{
	struct history_thread *thread = history__thread(feed->h, sample->pid, sample->tid);

	if (!thread)
		return -ENOMEM;
	if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT)
		return history__leave_cpu(feed->h, thread, sample->cpu, sample->time, false);
	return history__take_cpu(feed->h, thread, sample->cpu, sample->time, true);
}

int wait_feed__record(struct wait_feed *feed, const union perf_event *event,
		      const struct perf_sample *sample)
{
	struct history_thread *thread;

	switch (event->header.type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if ((int)sample->cpu < 0 || (pid_t)sample->tid <= 0)
			return 0;
		return wait_feed__switch(feed, event, sample);
	case PERF_RECORD_COMM:
		thread = history__thread(feed->h, event->comm.pid, event->comm.tid);
		if (thread)
			scnprintf(thread->comm, sizeof(thread->comm), "%.15s", event->comm.comm);
		return thread ? 0 : -ENOMEM;
	case PERF_RECORD_FORK:
		if (!sample->time)
			return 0;
		thread = history__thread(feed->h, event->fork.ppid, event->fork.ptid);
		if (!thread)
			return -ENOMEM;
		intern__clear(&feed->chains);
		return history__fork(feed->h, thread, event->fork.pid, event->fork.tid,
				     sample->time);
	case PERF_RECORD_EXIT:
		thread = history__thread(feed->h, event->fork.pid, event->fork.tid);
		if (thread)
			history__exit(feed->h, thread, sample->time);
		return thread ? 0 : -ENOMEM;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		intern__clear(&feed->chains);
		return 0;
	case PERF_RECORD_LOST:
		history__lost(feed->h);
		return 0;
	default:
		return 0;
	}
}

/* @role is ROLE_SLEEP or ROLE_WAKING. */
static int wait_feed__read_chain(struct wait_feed *feed, struct evsel *evsel,
				 struct perf_sample *sample, struct machine *machine,
				 enum role role, bool in_interrupt, struct known_chain *chain)
{
	u64 key[MAX_KNOWN_CHAIN + 1], nr = sample->callchain ? sample->callchain->nr : 0;
	bool unwinds = feed->user_stacks && role == ROLE_SLEEP && sample->user_stack.size;
	struct known_chain *known = NULL;
	int err = 0;

	if (nr && nr <= MAX_KNOWN_CHAIN && !unwinds && feed->stacks) {
		key[0] = (u64)(evsel->core.attr.exclude_callchain_user ? 0 : sample->pid) << 32 |
			 role << 1 | in_interrupt;
		memcpy(key + 1, sample->callchain->ips, nr * sizeof(*key));
		known = intern__findnew(&feed->chains, key, (nr + 1) * sizeof(*key));
		if (!known)
			return -ENOMEM;
		*chain = *known;
		if (known->resolved)
			return 0;
	}

	*chain = (struct known_chain){ .resolved = true };
	if (nr && feed->stacks)
		err = span_stacks__resolve_chain(feed->stacks, machine, evsel, sample, unwinds,
						 &chain->stack);
	if (role == ROLE_SLEEP)
		chain->says.kind = wait_kind__of_sleep(chain->stack);
	else
		chain->says = wait_kind__of_wakeup(chain->stack, in_interrupt);
	chain->polls = role == ROLE_SLEEP && wait_kind__is_poll(chain->stack);
	if (known)
		*known = *chain;
	return err;
}

static struct history_thread *wait_feed__thread_by_id(struct wait_feed *feed, pid_t id)
{
	const pid_t *tid = feed->nested ? intern__find(&feed->tids, &id, sizeof(id)) : NULL;

	return history__thread(feed->h, -1, tid ? *tid : feed->nested ? -abs(id) : id);
}

/* A sample has no id for a task that has exited, or is outside the recorder's namespace. */
static struct history_thread *wait_feed__current(struct wait_feed *feed, pid_t id,
						 const struct perf_sample *sample)
{
	pid_t *tid;

	feed->nested |= (pid_t)sample->tid != id && (pid_t)sample->tid != -1;
	if ((pid_t)sample->tid <= 0)
		return wait_feed__thread_by_id(feed, id);

	if (feed->nested) {
		tid = intern__findnew(&feed->tids, &id, sizeof(id));
		if (!tid)
			return NULL;
		*tid = sample->tid;
	}
	return history__thread(feed->h, sample->pid, sample->tid);
}

static int wait_feed__hand_over(struct wait_feed *feed, const struct layout *layout,
				struct perf_sample *sample, struct history_thread *prev,
				struct history_thread *next)
{
	u64 state = read_number(layout, STATE, sample), time_ns = sample->time;
	struct history *h = feed->h;
	int err = 0;

	if (layout->system_wide && prev->tid && !prev->recorded)
		err = history__set_state(h, prev, time_ns,
					 state & STATE_DEAD ? SPAN_TASK_ABSENT :
					 state & STATE_ASLEEP ? SPAN_TASK_BLOCKED :
								SPAN_TASK_PREEMPTED);
	if (layout->system_wide && next->tid && !next->recorded && !err)
		err = history__set_state(h, next, time_ns, SPAN_TASK_RUNNING);
	if (!err)
		err = history__leave_cpu(h, prev, sample->cpu, time_ns, layout->system_wide);
	return err ?: history__take_cpu(h, next, sample->cpu, time_ns, layout->system_wide);
}

/* The tracepoint does not name the timer's clock. It is the latest that has yet to get there. */
static int wait_feed__timeout(struct wait_feed *feed, const struct layout *layout,
			      struct perf_sample *sample)
{
	static const int clocks[] = { MAP_CLOCK_REALTIME, MAP_CLOCK_MONOTONIC };
	struct history_thread *thread = history__thread(feed->h, sample->pid, sample->tid);
	const struct clock_map *map = perf_session__clocks(feed->run);
	u64 soft_ns = read_number(layout, SOFT_NS, sample), time_ns = sample->time;

	for (size_t i = 0; i < ARRAY_SIZE(clocks) && thread; i++) {
		u64 now_ns;

		if (!clock_map__has(map, clocks[i]))
			continue;
		now_ns = clock_map__to_clock(map, clocks[i], time_ns) -
			 map->clocks[clocks[i]].namespace_ns;
		if (now_ns > soft_ns)
			continue;

		thread->timeout = (struct history_timeout){
			time_ns, time_ns + soft_ns - now_ns,
			time_ns + read_number(layout, HARD_NS, sample) - now_ns
		};
		break;
	}
	return thread ? 0 : -ENOMEM;
}

int wait_feed__sample(struct wait_feed *feed, struct evsel *evsel, struct perf_sample *sample,
		      struct machine *machine)
{
	const struct layout *layout = &feed->layouts[min(evsel->core.idx, feed->nr_layouts)];
	struct history_thread *current, *other;
	struct known_chain chain;
	bool in_interrupt;
	int err;

	if (layout->evsel != evsel || !layout->role || sample->raw_size < layout->size)
		return 0;

	if (layout->role <= ROLE_SWITCH && sample->callchain && (pid_t)sample->tid > 0) {
		current = history__thread(feed->h, sample->pid, sample->tid);
		if (!current ||
		    wait_feed__read_chain(feed, evsel, sample, machine, ROLE_SLEEP, false, &chain))
			return -ENOMEM;
		history_thread__leave(current, chain.stack, chain.says.kind, chain.polls);
	}
	if (layout->role == ROLE_SLEEP)
		return 0;
	if (layout->role == ROLE_TIMEOUT)
		return wait_feed__timeout(feed, layout, sample);

	current = wait_feed__current(feed, read_number(layout, OWN_ID, sample), sample);
	other = wait_feed__thread_by_id(feed, read_number(layout, OTHER_ID, sample));
	if (!current || !other)
		return -ENOMEM;
	read_comm(current, layout, OWN_COMM, sample);
	read_comm(other, layout, OTHER_COMM, sample);
	if (layout->role == ROLE_SWITCH)
		return wait_feed__hand_over(feed, layout, sample, current, other);

	if (layout->role == ROLE_SIGNAL)
		history_thread__signal(other, sample->time, current);
	if (layout->role == ROLE_SIGNAL || !other->nr)
		return 0;
	in_interrupt = read_number(layout, FLAGS, sample) & IN_INTERRUPT || !current->tid;
	err = wait_feed__read_chain(feed, evsel, sample, machine, ROLE_WAKING, in_interrupt,
				    &chain);
	if (!err && chain.says.ender == WAIT_ENDER_TIMEOUT &&
	    (read_number(layout, FLAGS, sample) & IN_INTERRUPT) == IN_SOFTIRQ)
		return history_thread__expire_late(other, sample->time, sample->cpu);
	return err ?: history_thread__wake(other, sample->time, chain.says, current);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * The half of --markers that needs nothing from the kernel: each round, turn
 * what programs have put into their rings into marker samples. A writer makes no
 * system call, so a timer starts the rounds.
 */
#include <errno.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/perf_marker.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/clocks/clock-map.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/marker/memory.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/record/marker-finder.h"
#include "util/record/marker-output.h"
#include "util/record/marker-tasks.h"
#include "util/session.h"
#include "util/text/array.h"

/* A ring holds 350 ms of a million markers a second. */
#define ROUND_NS	(20 * NSEC_PER_MSEC)
/* What a round copies, so that a flood leaves time for other writers and for samples */
#define PROCESS_BUDGET	(2 * (s64)PERF_MARKER__RING_SIZE)
#define USER_BUDGET	(2 * PROCESS_BUDGET)
/* What another user may add to our file, in bytes of ring: 2 million markers a second */
#define OTHERS_BYTES_PER_MS	(96 << 10)
/* What it takes from a budget to look for an unknown thread */
#define LOOKUP_COST	(2 << 10)
/* How often a round lists a process's threads, and for how long it searches for writers */
#define LISTINGS	4
#define SEARCH_NS	(5 * NSEC_PER_MSEC)
/* Enough readings to come to each ring of a process, however much they hold */
#define FULL_READING	32

struct writer {
	struct list_head	node;
	struct marker_memory	memory;
	struct marker_source	source;
	/* What its time namespace adds */
	s64			offset_ns;
	/* It can have written nothing earlier. */
	u64			since_ns;
	/* When its process was seen to have ended, or 0. Its pid may then become another's. */
	u64			ended_ns;
	/* The last round did not read all that there was. */
	bool			behind;
	/* What it writes is not recorded: it is older than the recording, or outside -G. */
	bool			muted;
};

struct user {
	uid_t	uid;
	size_t	nr_writers;
	s64	budget;
};

/**
 * struct ring_recorder - the row's state; its times are on CLOCK_MONOTONIC
 * @finder:	 finds writers
 * @sink:	 takes what @writer wrote
 * @output:	 writes the records
 * @tasks:	 knows who is recorded
 * @hooks:	 the seam
 * @epoll_fd:	 for all that starts a round
 * @timer_fd:	 one of those
 * @writers:	 whose memory is open
 * @users:	 who they are
 * @nr_users:	 how many
 * @alloc_users: for how many there is room
 * @max_writers: of any one other user, as each takes a descriptor
 * @chose_clock: the samples are on CLOCK_MONOTONIC only for the markers' sake
 * @starting:	 the processes that were there first are being searched
 * @round_ns:	 when this round began
 * @floor_ns:	 and the one before; older records would be out of order
 * @read_ns:	 threads that ended before this have had their markers read
 * @nr_behind:	 rounds in a row that left some unread, up to FULL_READING
 * @stalled_ns:	 @floor_ns before those
 * @now_ns:	 no earlier than any marker read so far
 * @writer:	 the one being read
 * @placed:	 whether its cgroup has been looked at in this round
 * @listings:	 how many more times its threads may be listed
 * @ns_tid:	 its thread that was last looked up
 * @tid:	 and the result
 */
struct ring_recorder {
	struct marker_finder	finder;
	struct marker_sink	sink;
	struct marker_output	output;
	struct marker_tasks	*tasks;
	struct record_hooks	*hooks;
	int			epoll_fd;
	int			timer_fd;
	struct list_head	writers;
	struct user		*users;
	size_t			nr_users;
	size_t			alloc_users;
	size_t			max_writers;
	bool			chose_clock;
	bool			starting;
	u64			round_ns;
	u64			floor_ns;
	u64			read_ns;
	int			nr_behind;
	u64			stalled_ns;
	u64			now_ns;
	struct writer		*writer;
	bool			placed;
	int			listings;
	u32			ns_tid;
	pid_t			tid;
};

static struct user *user_of(struct ring_recorder *rec, uid_t uid)
{
	const struct user user = { .uid = uid, .budget = USER_BUDGET };

	for (size_t i = 0; i < rec->nr_users; i++) {
		if (rec->users[i].uid == uid)
			return &rec->users[i];
	}
	if (array__append(rec->users, rec->nr_users, rec->alloc_users, user))
		return NULL;
	return &rec->users[rec->nr_users - 1];
}

/* As marker_tasks__thread(), for the writer that is being read */
static pid_t thread_of(struct ring_recorder *rec, u32 ns_tid)
{
	const struct writer *writer = rec->writer;

	if (ns_tid != rec->ns_tid) {
		rec->ns_tid = ns_tid;
		rec->tid = marker_tasks__thread(rec->tasks, writer->source.pid, writer->memory.pid,
						ns_tid, &rec->listings);
		if (rec->tid < 0)
			rec->sink.budget -= LOOKUP_COST;
		/* Its report was lost. Our own user has nobody else to pass for. */
		if (rec->tid < 0 && writer->memory.uid == geteuid() && ns_tid <= INT_MAX &&
		    writer->memory.pid == (u32)writer->source.pid &&
		    marker_tasks__may_have_missed(rec->tasks, ns_tid))
			rec->tid = ns_tid;
	}
	return rec->tid;
}

static bool is_muted(struct ring_recorder *rec)
{
	if (!rec->placed)
		rec->writer->muted = !marker_tasks__in_cgroup(rec->tasks, rec->writer->source.pid);
	rec->placed = true;
	return rec->writer->muted;
}

/* 0 if it is impossible */
static u64 time_of(struct ring_recorder *rec, const struct perf_marker__entry *entry)
{
	const u64 time_ns = entry->time_ns - rec->writer->offset_ns;

	if (time_ns > rec->now_ns)
		rec->now_ns = marker_output__now(&rec->output);
	if (rec->writer->ended_ns && time_ns > rec->writer->ended_ns)
		return 0;
	return time_ns > rec->now_ns || time_ns < rec->writer->since_ns ? 0 : time_ns;
}

static int take_entry(struct marker_sink *sink, const struct perf_marker__entry *entry)
{
	struct ring_recorder *rec = container_of(sink, struct ring_recorder, sink);
	struct writer *writer = rec->writer;
	u64 time_ns = time_of(rec, entry);
	pid_t tid;

	if (is_muted(rec))
		return 0;
	if (entry->len == PERF_MARKER__HELLO) {
		if (sink->budget > 0)
			marker_tasks__hello(rec->tasks, writer->source.pid, entry->tid, entry->cpu,
					    time_ns, entry->ip - writer->offset_ns);
		sink->budget -= LOOKUP_COST;
		return 0;
	}

	tid = thread_of(rec, entry->tid);
	if (!tid)
		return 0;
	if (tid < 0 || !time_ns)
		return marker_output__lost(&rec->output, &writer->source, tid,
					   time_ns ?: rec->round_ns, 1,
					   tid < 0 ? MARKER_NO_THREAD : MARKER_BAD_TIME);

	/* If it is older, its thread was preempted, and was still in the call at that time. */
	if (!writer->behind)
		time_ns = max(time_ns, rec->floor_ns);
	return marker_output__sample(&rec->output, &writer->source, tid, time_ns, entry);
}

static int take_loss(struct marker_sink *sink, u64 nr, const struct perf_marker__entry *next,
		     bool same_thread)
{
	struct ring_recorder *rec = container_of(sink, struct ring_recorder, sink);
	const u64 time_ns = next ? time_of(rec, next) : 0;
	pid_t tid;

	if (is_muted(rec))
		return 0;

	tid = same_thread ? thread_of(rec, next->tid) : -1;
	if (!tid)
		return 0;
	return marker_output__lost(&rec->output, &rec->writer->source, tid,
				   time_ns ? time_ns - 1 : rec->round_ns, nr,
				   next ? MARKER_OVERRUN : MARKER_NO_RING);
}

static int read_writer(struct ring_recorder *rec, struct writer *writer)
{
	struct user *user = user_of(rec, writer->memory.uid);
	/* A process that comes after a flood by its user still gets a little. */
	const s64 budget = clamp(user->budget, PROCESS_BUDGET / 256, PROCESS_BUDGET);
	int ret;

	if (user->budget < -USER_BUDGET && !rec->starting) {
		writer->behind = true;
		return 0;
	}

	rec->writer = writer;
	rec->listings = LISTINGS;
	rec->ns_tid = 0;
	rec->tid = -1;
	rec->placed = rec->starting;
	rec->sink.budget = budget;
	ret = marker_memory__read(&writer->memory, &rec->sink);
	user->budget -= budget - rec->sink.budget;
	writer->behind = ret > 0;

	if (writer->memory.malformed)
		marker_output__note(&rec->output, &writer->source, MARKER_MALFORMED);
	return min(ret, 0);
}

static void drop_writer(struct ring_recorder *rec, struct writer *writer)
{
	user_of(rec, writer->memory.uid)->nr_writers--;
	marker_memory__close(&writer->memory);
	list_del(&writer->node);
	free(writer);
}

static struct marker_source source_of(struct ring_recorder *rec, pid_t pid)
{
	struct marker_source source = { .pid = pid };

	marker_tasks__comm(rec->tasks, pid, source.comm, sizeof(source.comm));
	return source;
}

static void failed(struct marker_finder *finder, pid_t pid, int err)
{
	struct ring_recorder *rec = container_of(finder, struct ring_recorder, finder);
	struct marker_source source;

	if (!marker_tasks__covers(rec->tasks, pid) || !marker_tasks__in_cgroup(rec->tasks, pid))
		return;

	source = source_of(rec, pid);
	marker_output__note(&rec->output, &source,
			    err == -EACCES ? MARKER_DENIED : err == -EBADF ? MARKER_CLOSED :
			    err == -EPROTO ? MARKER_MALFORMED : MARKER_NO_ROOM);
}

static struct writer *add_writer(struct ring_recorder *rec, struct marker_memory *memory, pid_t pid)
{
	struct writer *writer;
	struct user *user;

	list_for_each_entry(writer, &rec->writers, node) {
		if (writer->memory.inode == memory->inode)
			return NULL;
	}
	if (!marker_tasks__covers(rec->tasks, pid)) {
		if (marker_tasks__may_have_missed(rec->tasks, pid))
			marker_output__note(&rec->output, &(struct marker_source){ .pid = pid },
					    MARKER_NO_PARENT);
		return NULL;
	}

	user = user_of(rec, memory->uid);
	writer = zalloc(sizeof(*writer));
	if (!writer || !user || (user->uid != geteuid() && user->nr_writers >= rec->max_writers)) {
		failed(&rec->finder, pid, -EMFILE);
		free(writer);
		return NULL;
	}

	user->nr_writers++;
	writer->memory = *memory;
	writer->source = source_of(rec, pid);
	writer->offset_ns = marker_memory__time_offset(memory, pid);
	marker_memory__listen(&writer->memory, pid);
	list_add_tail(&writer->node, &rec->writers);
	return writer;
}

static void found(struct marker_finder *finder, struct marker_memory *memory, pid_t pid,
		  bool offered)
{
	struct ring_recorder *rec = container_of(finder, struct ring_recorder, finder);
	struct writer *writer = add_writer(rec, memory, pid);

	if (offered)
		marker_memory__answer(memory);
	if (!writer) {
		marker_memory__close(memory);
	} else if (rec->starting) {
		/* Pass over what it wrote for other recorders. */
		writer->muted = true;
		read_writer(rec, writer);
	} else if (offered) {
		writer->since_ns = rec->floor_ns - min_t(u64, rec->floor_ns, NSEC_PER_SEC);
	} else {
		writer->behind = true;
		if (memory->unheard && marker_tasks__in_cgroup(rec->tasks, pid))
			marker_output__note(&rec->output, &writer->source, MARKER_FOUND_LATE);
	}
}

static bool visit(void *ctx, pid_t pid)
{
	struct ring_recorder *rec = ctx;

	if (rec->starting && pid == rec->hooks->evlist->workload.pid)
		return true;
	if (rec->starting || !marker_finder__is_in_reach(&rec->finder, pid))
		marker_finder__search(&rec->finder, pid);
	return rec->starting || marker_output__now(&rec->output) - rec->now_ns < SEARCH_NS;
}

static int rings__init(struct record_hooks *hooks, void *priv)
{
	struct ring_recorder *rec = priv;

	rec->hooks = hooks;
	rec->finder.found = found;
	rec->finder.failed = failed;
	rec->sink.entry = take_entry;
	rec->sink.lost = take_loss;
	rec->epoll_fd = -1;
	rec->timer_fd = -1;
	INIT_LIST_HEAD(&rec->writers);
	return 0;
}

static bool rings__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	return hooks->markers;
}

static int start_timer(struct ring_recorder *rec)
{
	const struct itimerspec timer = { { 0, ROUND_NS }, { 0, ROUND_NS } };
	struct epoll_event wake = { .events = EPOLLIN };

	rec->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	rec->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (timerfd_settime(rec->timer_fd, 0, &timer, NULL) ||
	    epoll_ctl(rec->epoll_fd, EPOLL_CTL_ADD, rec->timer_fd, &wake)) {
		pr_err("Cannot make a timer for markers: too many open files.  Raise ulimit -n.\n");
		return -EMFILE;
	}
	return record_hooks__wake_on(rec->hooks, rec->epoll_fd);
}

static int rings__prepare(struct record_hooks *hooks, void *priv)
{
	struct record_opts *opts = hooks->opts;
	struct ring_recorder *rec = priv;
	int err;

	/* The writers' clock needs no translation, but Intel PT refuses any but the default. */
	rec->chose_clock = !opts->use_clockid && !hooks->perf_clock && !opts->full_auxtrace;
	if (rec->chose_clock) {
		opts->use_clockid = true;
		opts->clockid = CLOCK_MONOTONIC;
	}

	err = marker_output__init(&rec->output, hooks);
	if (!err)
		err = start_timer(rec);
	return err ?: marker_finder__open(&rec->finder, rec->epoll_fd);
}

/* Where the kernel has the event and would be more exact, have writers use that. */
static int rings__config(struct record_hooks *hooks, void *priv)
{
	struct record_opts *opts = hooks->opts;
	struct ring_recorder *rec = priv;
	struct rlimit files = {};
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (evsel__is_kernel_marker(evsel) &&
		    (evsel->cgrp || opts->overwrite || hooks->clock.clock != MAP_CLOCK_MONOTONIC ||
		     (evsel->core.attr.sample_type & PERF_SAMPLE_CLOCK_RAW) ||
		     (geteuid() && target__has_cpu(&opts->target))))
			evsel->core.attr.config2 &= ~PERF_MARKER_ATTR_SHARED;
	}

	/* -k's one pair of readings would give wall times that a clock step makes wrong. */
	if (rec->chose_clock)
		perf_header__clear_feat(&hooks->session->header, HEADER_CLOCK_DATA);

	/* The workload has been forked, and keeps its own limit. */
	getrlimit(RLIMIT_NOFILE, &files);
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	rec->max_writers = min_t(rlim_t, files.rlim_max / 4, 8192);
	return 0;
}

static int rings__opened(struct record_hooks *hooks, void *priv)
{
	struct ring_recorder *rec = priv;

	rec->tasks = marker_tasks__new(hooks->evlist, !hooks->opts->no_inherit, rec->epoll_fd);
	return rec->tasks ? 0 : -ENOMEM;
}

static int rings__begin_file(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct ring_recorder *rec = priv;

	if (rec->round_ns)
		return 0;

	rec->starting = true;
	marker_finder__take_offers(&rec->finder);
	marker_tasks__sweep(rec->tasks, marker_output__now(&rec->output), 0, visit, rec);
	rec->starting = false;
	rec->round_ns = marker_output__begin(&rec->output);
	return 0;
}

static int rings__toggled(struct record_hooks *hooks __maybe_unused, void *priv,
			  struct evsel *evsel __maybe_unused, u64 time_ns __maybe_unused)
{
	marker_output__follow_pause(&((struct ring_recorder *)priv)->output);
	return 0;
}

/* Another user's processes are in a recording of whole CPUs uninvited. */
static bool is_rationed(const struct ring_recorder *rec, const struct user *user)
{
	return user->uid != geteuid() && target__has_cpu(&rec->hooks->opts->target);
}

static int read_writers(struct ring_recorder *rec)
{
	struct writer *writer, *next;
	bool behind = false;
	int err = 0;

	for (struct user *user = rec->users; user < rec->users + rec->nr_users; user++) {
		const s64 earned = (rec->round_ns - rec->floor_ns) / NSEC_PER_USEC *
				   OTHERS_BYTES_PER_MS / USEC_PER_MSEC;

		if (!is_rationed(rec, user))
			user->budget = USER_BUDGET;
		user->budget = min(user->budget + earned, USER_BUDGET);
	}

	list_for_each_entry_safe(writer, next, &rec->writers, node) {
		if (!writer->ended_ns && (marker_memory__abandoned(&writer->memory) ||
					  (kill(writer->source.pid, 0) && errno == ESRCH)))
			writer->ended_ns = marker_output__now(&rec->output);

		err = read_writer(rec, writer);
		if (err)
			break;
		behind |= writer->behind;
		if (writer->ended_ns && !writer->behind)
			drop_writer(rec, writer);
	}
	if (!behind || ++rec->nr_behind > FULL_READING) {
		rec->read_ns = behind ? rec->stalled_ns : rec->floor_ns;
		rec->nr_behind = 0;
	}
	if (!rec->nr_behind)
		rec->stalled_ns = rec->floor_ns;
	/* The same ones are not to come last each time. */
	list_rotate_left(&rec->writers);
	return err;
}

static int rings__round(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct ring_recorder *rec = priv;
	struct epoll_event wakes[64];
	u64 ticks;
	int err;

	while (epoll_wait(rec->epoll_fd, wakes, ARRAY_SIZE(wakes), 0) == ARRAY_SIZE(wakes))
		continue;
	if (read(rec->timer_fd, &ticks, sizeof(ticks)) < 0)
		ticks = 0;

	rec->floor_ns = rec->round_ns;
	rec->round_ns = marker_output__begin_round(&rec->output);
	marker_tasks__update(rec->tasks);
	marker_finder__take_offers(&rec->finder);
	err = read_writers(rec);
	rec->now_ns = marker_output__now(&rec->output);
	if (ticks)
		marker_tasks__sweep(rec->tasks, rec->round_ns, rec->read_ns, visit, rec);
	return err ?: marker_output__end_round(&rec->output);
}

static int rings__stop(struct record_hooks *hooks, void *priv)
{
	struct ring_recorder *rec = priv;
	int err = rec->round_ns ? rings__round(hooks, rec) : 0;
	struct writer *writer;

	list_for_each_entry(writer, &rec->writers, node) {
		struct user *user = user_of(rec, writer->memory.uid);

		for (int i = 0; !err && writer->behind && i < FULL_READING; i++) {
			if (!is_rationed(rec, user))
				user->budget = USER_BUDGET;
			err = read_writer(rec, writer);
		}
		if (writer->behind)
			marker_output__note(&rec->output, &writer->source, MARKER_OVERRUN);
	}
	if (rec->finder.crowded)
		pr_warning("Markers of short-lived processes may be missing: too many called on perf's socket at once.\n");
	if (!err)
		err = marker_output__end_round(&rec->output);
	return err ?: marker_output__stop(&rec->output);
}

static void rings__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct ring_recorder *rec = priv;
	struct writer *writer, *next;

	marker_finder__close(&rec->finder);
	list_for_each_entry_safe(writer, next, &rec->writers, node)
		drop_writer(rec, writer);
	marker_tasks__delete(rec->tasks);
	marker_output__exit(&rec->output);
	free(rec->users);
	if (rec->timer_fd >= 0)
		close(rec->timer_fd);
	if (rec->epoll_fd >= 0)
		close(rec->epoll_fd);
}

const struct record_ops record_marker_rings_ops = {
	.priv_size	= sizeof(struct ring_recorder),
	.init		= rings__init,
	.wanted		= rings__wanted,
	.prepare	= rings__prepare,
	.config		= rings__config,
	.opened		= rings__opened,
	.begin_file	= rings__begin_file,
	.paused		= rings__toggled,
	.resumed	= rings__toggled,
	.round		= rings__round,
	.stop		= rings__stop,
	.exit		= rings__exit,
};

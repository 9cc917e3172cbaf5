/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_HOOKS_H
#define __PERF_RECORD_HOOKS_H

/*
 * The seam of perf record. builtin-record.c calls record_hooks__*() at each
 * stage of a recording, and those call the rows of the table in hooks.c. A new
 * source of records is a file with a struct record_ops, and a row there.
 */

#include <linux/types.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "util/clocks/live-clock.h"
#include "util/synthetic-events.h"

struct evlist;
struct evsel;
struct mmap;
struct option;
struct perf_data;
struct perf_event_header;
struct perf_session;
struct record;
struct record_hooks;
struct record_opts;
struct record_row;

/**
 * struct record_cut - a part of the recording that becomes a run of its own
 * @first_ns: the time of its first marker, which may be all that is left of what preceded it
 * @from_ns:  it has all records from then
 * @until_ns: until then
 */
struct record_cut {
	u64	first_ns;
	u64	from_ns;
	u64	until_ns;
};

/**
 * struct record_ops - a row: what it does at each stage, in the order of the stages
 * @priv_size:	of its state, which starts zeroed and is passed as priv
 * @init:	sets defaults, and calls record_hooks__add_options()
 * @wanted:	the options are parsed; if false, only @exit follows
 * @add_events:	the user's events are chosen, and nothing is derived from them yet
 * @prepare:	the target, the tracking event and AUX tracing are settled
 * @config:	the attributes are filled in, and the workload waits to be started
 * @opened:	the events are open and mapped, and the header is not yet written
 * @begin_file:	a file has its header; for the first, sampling has not begun
 * @paused:	--control, -D or the end disables the event, no sooner than time_ns
 * @resumed:	the event is enabled again, no later than time_ns
 * @round:	the ring buffers are about to be read: write all that is older
 * @stop:	the same, for the last time
 * @drained:	the ring buffers have been read for the last time
 * @cut:	between any of these: write what else such a part needs to stand alone
 * @end_file:	a file has all its other records
 * @finish:	the output is closed; returns the exit status, given the one so far
 * @exit:	frees what the row holds, whichever stages were reached
 *
 * Only @wanted is required. An int is 0, or a negative errno after a message,
 * which ends the recording. time_ns is that of record_hooks__now().
 */
struct record_ops {
	size_t	priv_size;
	int	(*init)(struct record_hooks *hooks, void *priv);
	bool	(*wanted)(struct record_hooks *hooks, void *priv);
	int	(*add_events)(struct record_hooks *hooks, void *priv);
	int	(*prepare)(struct record_hooks *hooks, void *priv);
	int	(*config)(struct record_hooks *hooks, void *priv);
	int	(*opened)(struct record_hooks *hooks, void *priv);
	int	(*begin_file)(struct record_hooks *hooks, void *priv);
	int	(*paused)(struct record_hooks *hooks, void *priv, struct evsel *evsel, u64 time_ns);
	int	(*resumed)(struct record_hooks *hooks, void *priv, struct evsel *evsel,
			   u64 time_ns);
	int	(*round)(struct record_hooks *hooks, void *priv);
	int	(*stop)(struct record_hooks *hooks, void *priv);
	int	(*drained)(struct record_hooks *hooks, void *priv);
	int	(*cut)(struct record_hooks *hooks, void *priv, const struct record_cut *cut);
	int	(*end_file)(struct record_hooks *hooks, void *priv);
	int	(*finish)(struct record_hooks *hooks, void *priv, int status);
	void	(*exit)(struct record_hooks *hooks, void *priv);
};

extern const struct record_ops record_append_ops;
extern const struct record_ops record_keep_ops;
extern const struct record_ops record_marker_rings_ops;
extern const struct record_ops record_buffer_size_ops;
extern const struct record_ops record_containers_ops;
extern const struct record_ops record_marker_buffers_ops;
extern const struct record_ops record_markers_ops;
extern const struct record_ops record_pauses_ops;
extern const struct record_ops record_sensors_ops;
extern const struct record_ops record_span_events_ops;
extern const struct record_ops record_tod_ops;
extern const struct record_ops record_waits_ops;

/**
 * struct record_hooks - what the rows share
 * @opts:	   perf record's options
 * @evlist:	   its events
 * @data:	   its output
 * @tool:	   for @process
 * @process:	   writes a record
 * @rec:	   for @write
 * @write:	   writes several
 * @bytes_written: to the current file
 * @renames:	   whether the output is renamed when it is closed
 * @command:	   the workload's argv, which may be empty; from the add_events stage on
 * @session:	   from the config stage until the output is closed
 * @tod:	   --tod; an earlier row may set it, to imply that
 * @markers:	   --markers; likewise
 * @waits:	   likewise
 * @append:	   --append
 * @feeds_itself:  the recorder's own writing causes records
 * @divert:	   if a row sets it, takes all that would be written
 * @divert_priv:   for @divert
 * @oldest_ns:	   with @divert, no cut will start earlier
 * @perf_clock:	   -k perf
 * @started:	   sampling has begun; at finish, false if the workload could not be run
 * @rows:	   the rest is private
 * @options:	   perf record's and the rows'
 * @alloc_options: room in @options
 * @clock:	   the samples' clock
 * @has_clock:	   whether @clock is open
 * @paused:	   by the index of an event: what the rows were last told
 * @control_ns:	   when perf record last began to look for commands
 * @batch:	   records that are written at the end of the stage
 * @batch_size:	   their bytes
 * @unfinished_at: @bytes_written after a round of the rows that wrote some
 */
struct record_hooks {
	struct record_opts	*opts;
	struct evlist		*evlist;
	struct perf_data	*data;
	const struct perf_tool	*tool;
	perf_event__handler_t	process;
	struct record		*rec;
	int			(*write)(struct record *rec, struct mmap *map, void *bytes,
					 size_t size);
	const u64		*bytes_written;
	const bool		*renames;
	const char		**command;
	struct perf_session	*session;
	bool			tod;
	bool			markers;
	bool			waits;
	bool			append;
	bool			feeds_itself;
	int			(*divert)(void *priv, const void *bytes, size_t size);
	void			*divert_priv;
	u64			oldest_ns;
	bool			perf_clock;
	bool			started;

	struct record_row	*rows;
	struct option		*options;
	size_t			alloc_options;
	struct live_clock	clock;
	bool			has_clock;
	bool			*paused;
	u64			control_ns;
	char			*batch;
	size_t			batch_size;
	u64			unfinished_at;
};

/* For perf record, which first sets the members up to @renames. *@options gains the rows'. */
int record_hooks__init(struct record_hooks *hooks, struct option **options);
int record_hooks__add_events(struct record_hooks *hooks, const char **command);
int record_hooks__prepare(struct record_hooks *hooks);
int record_hooks__config(struct record_hooks *hooks, struct perf_session *session);
int record_hooks__opened(struct record_hooks *hooks);
int record_hooks__begin_file(struct record_hooks *hooks);
/* Before anything that may disable events. The next round tells the rows what did. */
void record_hooks__control(struct record_hooks *hooks);
int record_hooks__round(struct record_hooks *hooks);
/* After a round: is it to wait or end, though it found records? */
bool record_hooks__never_quiet(struct record_hooks *hooks, bool ending);
/* These three return @status, or if that is 0 an error of their own. */
int record_hooks__stop(struct record_hooks *hooks, int status);
int record_hooks__drained(struct record_hooks *hooks, int status);
int record_hooks__finish(struct record_hooks *hooks, int status, bool exec_failed);
void record_hooks__end_file(struct record_hooks *hooks);
void record_hooks__exit(struct record_hooks *hooks);

/* For the rows. @options is copied; one with the long name of perf's own replaces that. */
int record_hooks__add_options(struct record_hooks *hooks, const struct option *options);
/* Until the events are opened: a round will begin whenever @fd is readable. */
int record_hooks__wake_on(struct record_hooks *hooks, int fd);
/* At prepare: puts the samples on a clock that can be read. @option is for the message. */
int record_hooks__use_clock(struct record_hooks *hooks, const char *option);
/* That clock, from any thread; 0 if no row asked for it. */
u64 record_hooks__now(const struct record_hooks *hooks);
int record_hooks__cut(struct record_hooks *hooks, const struct record_cut *cut);
/* Starts a thread that takes no signals. */
int record_hooks__start_thread(pthread_t *thread, void *(*run)(void *arg), void *arg);
/* How many pages of ring buffers this user may map for each CPU, or each thread */
u64 record_hooks__lockable_pages(const struct record_hooks *hooks);

/* Writes at once, and never compressed. */
int record_hooks__write(struct record_hooks *hooks, struct perf_event_header *record);
/* For records in numbers: they are written together, by the end of the stage. */
int record_hooks__queue(struct record_hooks *hooks, const void *records, size_t size);
/* Queues a PERF_RECORD_LOST for @nr markers of the thread @from alone, the last at its time. */
int record_hooks__write_lost(struct record_hooks *hooks, struct evsel *evsel,
			     const struct perf_sample *from, u64 nr);

/* At prepare: adds an event for markers that the recorder writes itself, or returns NULL. */
struct evsel *record_hooks__add_marker_event(struct record_hooks *hooks, const char *name);
/* Queues @text as a sample of that event. @from gives the pid, tid, time and CPU. */
int record_hooks__write_marker(struct record_hooks *hooks, struct evsel *evsel,
			       const struct perf_sample *from, const char *text);

#endif /* __PERF_RECORD_HOOKS_H */

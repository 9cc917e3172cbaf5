// SPDX-License-Identifier: GPL-2.0
/*
 * Only a line's stamp is translated to the run's clock. What it took is counted
 * back from there, so a step of the wall clock inside a span does not move it.
 */
#include "util/report/log-spans.h"

#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "util/text/array.h"
#include "util/report/log-scan.h"
#include "util/report/log-tasks.h"
#include "util/span/matcher.h"
#include "util/span/name.h"
#include "util/recording/session-clocks.h"
#include "util/report/span-format.h"
#include "util/debug.h"
#include "util/text/escape.h"

#define MAX_KEPT_TEXT	240
/* So many of a log's lines show which pid namespace it is from. */
#define MAX_VOTERS	1000

enum line_state {
	LINE_WAITING,
	LINE_OPEN,
	LINE_DONE,
};

struct line {
	struct log_line	log;
	struct log_tasks *source;
	struct log_who	who;
	/* In the current run */
	pid_t		pid;
	pid_t		tid;
	enum line_state	state;
	struct span	*span;
	/* In any run */
	bool		used;
	bool		cut;
	bool		ambiguous;
	bool		task_seen;
	bool		thread_unknown;
	bool		no_unit;
};

struct edge {
	u64		time_ns;
	struct line	*line;
	bool		is_end;
};

struct log_spans {
	struct line		*lines;
	size_t			nr_lines;
	size_t			alloc_lines;
	struct log_tasks	*sources;
	size_t			nr_sources;
	bool			names_tasks;
	u64			nr_entries;
	u64			nr_matching;
	bool			keep_text;
	/* No line that lies outside these wall times is kept. */
	s64			first_wall_ns;
	s64			last_wall_ns;
	u64			longest_run_ns;

	/* The current run */
	struct perf_session	*session;
	struct span_matcher	*matcher;
	struct task_ids		ids;
	struct edge		*edges;
	size_t			nr_edges;
	size_t			next_edge;
	bool			placed;
	size_t			nr_steps;
	u64			run_start_ns;
	u64			start_ns;
	u64			now_ns;
	const struct log_line	*current;
};

static const char *intern_text(const char *text, size_t len)
{
	char *copy = strndup(text, len);
	const char *name = copy ? span_name__intern(copy) : NULL;

	free(copy);
	return name;
}

static int intern_field(struct text text, const char **copy)
{
	*copy = text.len ? intern_text(text.s, text.len) : NULL;
	return text.len && !*copy ? -ENOMEM : 0;
}

static int log_spans__add(void *ctx, const struct log_entry *entry, const struct log_span *span)
{
	struct log_spans *logs = ctx;
	struct log_tasks *source = &logs->sources[logs->nr_sources - 1];
	struct line line = {
		.log = {
			.number		= entry->line,
			.wall_ns	= entry->time_ns,
			.before_ns	= span->before_ns,
			.after_ns	= span->after_ns,
			.length_ns	= span->length_ns,
			.slack_ns	= span->slack_ns,
			.all_threads	= span->format && span->format->all_threads,
		},
		.source		= source,
		.who		= {
			.pid = span->pid, .tid = span->tid, .loose_tid = span->loose_tid
		},
		.no_unit	= span->no_unit,
	};
	struct log_line *log = &line.log;

	logs->nr_matching++;
	if (log->wall_ns <= 0 || log->wall_ns < logs->first_wall_ns - log->after_ns ||
	    log->wall_ns - log->before_ns > logs->last_wall_ns)
		return 0;

	source->programs = span->format ? span->format->programs : NULL;
	logs->names_tasks |= span->pid != -1 || span->tid != -1 || span->comm.len ||
			     source->programs;
	log->log = span_name__intern(source->spec->name);
	log->name = span->name ? intern_text(span->name, span->name_len) : log->log;
	if (!log->log || !log->name || intern_field(span->trace, &log->trace) ||
	    intern_field(span->comm, &line.who.comm) ||
	    array__make_room(logs->lines, logs->nr_lines, logs->alloc_lines))
		return -ENOMEM;

	if (logs->keep_text) {
		char text[MAX_KEPT_TEXT];

		escape__scnprintf(text, sizeof(text), entry->text, entry->first_len, ESCAPE_LINE);
		log->text = strdup(text);
		if (!log->text)
			return -ENOMEM;
	}
	logs->lines[logs->nr_lines++] = line;
	return 0;
}

static int log_spans__read(struct log_spans *logs, struct log_reader *reader,
			   const struct source_spec *spec, struct log_match *match)
{
	const struct source_info *info = log_reader__info(reader);

	if (!info->on_wall) {
		pr_err("%s: its times are not wall time, so its lines cannot become spans.\n",
		       info->name);
		return -EINVAL;
	}
	logs->nr_entries += info->nr_entries;
	logs->sources[logs->nr_sources++].spec = spec;
	return log_scan__read(reader, spec, match, log_spans__add, logs);
}

static int log_spans__read_all(struct log_spans *logs, const struct source_list *sources,
			       struct log_match *match, struct source_context *ctx)
{
	const struct source_spec *spec;

	if (!log_match__has_window(match)) {
		pr_err("--match: a line is an instant. To make a span of it, capture how long it took, as in 'took=(?<took>\\S+)', or give --before, --after or --around.\n");
		return -EINVAL;
	}

	if (!ctx || ctx->range(ctx, &logs->first_wall_ns, &logs->last_wall_ns)) {
		logs->first_wall_ns = 0;
		logs->last_wall_ns = INT64_MAX;
	}

	logs->sources = calloc(sources->nr, sizeof(*logs->sources));
	if (!logs->sources)
		return -ENOMEM;

	source_list__for_each(sources, spec) {
		struct log_reader *reader;
		int err;

		if (spec->kind != SOURCE_LOG)
			continue;

		err = log_reader__open(&reader, spec, ctx);
		if (err)
			return err;
		err = log_spans__read(logs, reader, spec, match);
		log_reader__close(reader);
		if (err)
			return err;
	}

	if (!logs->nr_matching) {
		pr_err("--match makes a span of none of the log's %" PRIu64 " entries.\n",
		       logs->nr_entries);
		return -ENOENT;
	}

	logs->edges = calloc(2 * logs->nr_lines + 1, sizeof(*logs->edges));
	return logs->edges ? 0 : -ENOMEM;
}

int log_spans__new(struct log_spans **logsp, const struct source_list *sources,
		   const struct log_match_opts *opts, struct source_context *ctx, bool keep_text)
{
	struct log_spans *logs = zalloc(sizeof(*logs));
	struct log_match *match = NULL;
	int err = -ENOMEM;

	if (logs) {
		logs->keep_text = keep_text;
		err = log_match__new(&match, opts) ?:
		      log_spans__read_all(logs, sources, match, ctx);
	}
	log_match__delete(match);
	if (err)
		log_spans__delete(logs);
	*logsp = err ? NULL : logs;
	return err;
}

void log_spans__delete(struct log_spans *logs)
{
	if (!logs)
		return;

	for (size_t i = 0; i < logs->nr_lines; i++)
		free(logs->lines[i].log.text);
	free(logs->lines);
	free(logs->edges);
	free(logs->sources);
	task_ids__exit(&logs->ids);
	free(logs);
}

int log_spans__begin_run(struct log_spans *logs, struct perf_session *session,
			 struct span_matcher *matcher)
{
	logs->session = session;
	logs->matcher = matcher;
	logs->placed = false;
	logs->nr_edges = 0;
	logs->next_edge = 0;
	for (size_t i = 0; i < logs->nr_lines; i++)
		logs->lines[i].state = LINE_WAITING;

	task_ids__exit(&logs->ids);
	task_ids__init(&logs->ids);
	return logs->names_tasks ? task_ids__read_ahead(&logs->ids, session) : 0;
}

int log_spans__record(struct log_spans *logs, const union perf_event *event,
		      const struct perf_sample *sample)
{
	return logs->names_tasks ? task_ids__record(&logs->ids, event, sample) : 0;
}

/* A span of no length must begin before it ends. */
static int edge_cmp(const void *a, const void *b)
{
	const struct edge *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	if (left->is_end != right->is_end)
		return left->is_end - right->is_end;
	return (left->line < right->line) - (left->line > right->line);
}

static void log_spans__place_line(struct log_spans *logs, struct line *line,
				  const struct clock_map *map)
{
	const struct log_line *log = &line->log;
	u64 stamp_ns, begin_ns, end_ns, first;

	if (!clock_map__from_clock(map, MAP_CLOCK_REALTIME, log->wall_ns, &stamp_ns))
		return;

	begin_ns = max_t(s64, stamp_ns - log->before_ns, 0);
	end_ns = max_t(s64, stamp_ns + log->after_ns, 0);
	line->who.begin_ns = begin_ns;
	line->who.end_ns = end_ns;
	if (line->state == LINE_WAITING) {
		if (end_ns < logs->start_ns)
			return;
		logs->edges[logs->nr_edges++] = (struct edge){ begin_ns, line, false };
	}
	logs->edges[logs->nr_edges++] = (struct edge){ end_ns, line, true };

	if (map->nr_steps > 1 &&
	    clock_map__times(map, MAP_CLOCK_REALTIME, log->wall_ns, &first, 1) > 1)
		line->ambiguous = true;
}

/* Lines of this run, from all over the log, have a say. */
static int log_spans__choose_tasks(struct log_spans *logs, struct log_tasks *source)
{
	struct log_who *voters = calloc(MAX_VOTERS, sizeof(*voters));
	const struct clock_map *map = perf_session__clocks(logs->session);
	const u64 end_ns = map->ended ? clock_map__time(map, map->end_ns) : UINT64_MAX;
	size_t nr = 0, nr_seen = 0, step = 1;
	int err;

	if (!voters)
		return -ENOMEM;

	for (size_t i = 0; i < logs->nr_edges && logs->edges[i].time_ns <= end_ns; i++) {
		const struct line *line = logs->edges[i].line;

		if (logs->edges[i].is_end || line->source != source || nr_seen++ % step)
			continue;
		if (nr == MAX_VOTERS) {
			for (nr = 0; nr < MAX_VOTERS / 2; nr++)
				voters[nr] = voters[2 * nr];
			step *= 2;
		}
		voters[nr++] = line->who;
	}
	err = log_tasks__choose(source, &logs->ids, voters, nr);
	free(voters);
	return err;
}

/* A pipe tells of clock steps as they come, so this is done again after each. */
static int log_spans__place(struct log_spans *logs, const struct clock_map *map, u64 time_ns)
{
	int err = 0;

	if (!clock_map__has_wall(map)) {
		ui__error("--log: " NO_WALL_TIME_MSG);
		return -EINVAL;
	}

	/* What has gone by in a pipe is as lost as what was never recorded. */
	if (logs->placed)
		logs->start_ns = logs->now_ns;
	else
		logs->start_ns = map->started ? clock_map__time(map, map->start_ns) : time_ns;
	if (!logs->placed)
		logs->run_start_ns = logs->start_ns;
	logs->placed = true;
	logs->nr_steps = map->nr_steps;
	logs->nr_edges = 0;
	logs->next_edge = 0;

	for (size_t i = 0; i < logs->nr_lines; i++) {
		if (logs->lines[i].state != LINE_DONE)
			log_spans__place_line(logs, &logs->lines[i], map);
	}
	qsort(logs->edges, logs->nr_edges, sizeof(*logs->edges), edge_cmp);

	for (size_t i = 0; logs->ids.has_read && i < logs->nr_sources && !err; i++)
		err = log_spans__choose_tasks(logs, &logs->sources[i]);
	return err;
}

static int log_spans__open(struct log_spans *logs, struct line *line, u64 time_ns)
{
	struct log_who who = line->who;
	struct span_stamp at;

	/* Of a pipe, only the tasks so far are known. */
	if (!logs->ids.has_read && log_tasks__choose(line->source, &logs->ids, &who, 1))
		return -EINVAL;
	line->thread_unknown |= !log_tasks__resolve(line->source, &logs->ids, &who);
	line->pid = who.pid;
	line->tid = who.tid;

	at = (struct span_stamp){ time_ns, who.pid, who.tid };
	logs->current = &line->log;
	line->span = span_matcher__open(logs->matcher, &at, line->log.name, line->log.trace);
	if (!line->span)
		return -ENOMEM;

	line->state = LINE_OPEN;
	line->used = true;
	line->cut |= time_ns < logs->start_ns;
	return 0;
}

static int log_spans__close(struct log_spans *logs, struct line *line, u64 time_ns)
{
	line->state = LINE_DONE;
	logs->current = &line->log;
	return span_matcher__close(logs->matcher, line->span, time_ns, SPAN_COMPLETE);
}

int log_spans__advance(struct log_spans *logs, u64 time_ns)
{
	const struct clock_map *map = perf_session__clocks(logs->session);
	int err = 0;

	if (!logs->placed || map->nr_steps != logs->nr_steps)
		err = log_spans__place(logs, map, time_ns);

	logs->now_ns = time_ns;
	while (!err && logs->next_edge < logs->nr_edges &&
	       logs->edges[logs->next_edge].time_ns <= time_ns) {
		const struct edge *edge = &logs->edges[logs->next_edge++];

		if (edge->is_end)
			err = log_spans__close(logs, edge->line, edge->time_ns);
		else
			err = log_spans__open(logs, edge->line, edge->time_ns);
	}
	return err;
}

int log_spans__end_run(struct log_spans *logs)
{
	const struct clock_map *map = perf_session__clocks(logs->session);
	int err = 0;

	/* An idle program leaves no records, so the last one need not be near the end. */
	if (map->ended)
		err = log_spans__advance(logs, clock_map__time(map, map->end_ns));
	if (logs->placed && logs->now_ns > logs->run_start_ns + logs->longest_run_ns)
		logs->longest_run_ns = logs->now_ns - logs->run_start_ns;

	for (size_t i = logs->next_edge; i < logs->nr_edges && !err; i++) {
		const struct edge *edge = &logs->edges[i];

		if (edge->is_end && edge->line->state == LINE_OPEN) {
			edge->line->cut = true;
			err = log_spans__close(logs, edge->line, edge->time_ns);
		}
	}
	for (size_t i = 0; i < logs->nr_lines; i++) {
		struct line *line = &logs->lines[i];

		if (line->state == LINE_DONE)
			line->task_seen |= (line->pid == -1 && line->tid == -1) ||
				span_matcher__has_seen(logs->matcher, line->pid, line->tid);
	}
	return err;
}

const struct log_line *log_spans__current(const struct log_spans *logs)
{
	return logs->current;
}

int log_spans__check(const struct log_spans *logs)
{
	bool any = false;

	for (size_t i = 0; i < logs->nr_lines; i++) {
		const struct line *line = &logs->lines[i];

		any |= line->used;
		if (line->used && line->no_unit && line->log.length_ns > logs->longest_run_ns) {
			ui__error("%s:%" PRIu64
				  ": took has no unit, and as seconds it is longer than the recording (%s).\nGive the unit in the group's name: took_ms, took_us, took_ns or took_s; or as --log FILE,took=ms.\n",
				  line->log.log, line->log.number,
				  figure__ns(logs->longest_run_ns).s);
			return -EINVAL;
		}
	}
	if (any)
		return 0;

	ui__error("None of the %" PRIu64 " matching log lines falls within the recording.\n"
		  "If the log has another zone or clock, give it: --log FILE,zone=ZONE or FILE,offset=TIME.\n",
		  logs->nr_matching);
	return -ENOENT;
}

void log_spans__fprintf_notes(const struct log_spans *logs, FILE *fp)
{
	u64 used = 0, cut = 0, ambiguous = 0, unseen = 0, unknown = 0;

	for (size_t i = 0; i < logs->nr_lines; i++) {
		const struct line *line = &logs->lines[i];

		used += line->used;
		cut += line->cut;
		ambiguous += line->used && line->ambiguous;
		unknown += line->thread_unknown;
		unseen += line->used && !line->task_seen;
	}

	if (used < logs->nr_matching)
		fprintf(fp,
			"Matching log lines outside the recording: %" PRIu64 " of %" PRIu64 "\n",
			logs->nr_matching - used, logs->nr_matching);
	if (cut)
		fprintf(fp, "Log spans that were recorded only in part: %" PRIu64 "\n", cut);
	if (ambiguous)
		fprintf(fp,
			"Log lines whose time occurred twice, as the clock was set back: %" PRIu64
			" (the first is used)\n",
			ambiguous);
	if (unseen)
		fprintf(fp,
			"Log spans whose tid or pid is not in the recording: %" PRIu64
			" (it must be the kernel's; --tod records those inside containers)\n",
			unseen);
	if (unknown)
		fprintf(fp,
			"Log spans whose thread's name or number fits no recorded thread, or several: %"
			PRIu64 " (they cover more threads; the kernel keeps 15 bytes of a name)\n",
			unknown);
}

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include "util/logs/log.h"
#include "util/logs/table.h"
#include "util/report/log-scan.h"
#include "util/report/log-tasks.h"
#include "util/report/placement.h"
#include "util/timeline/collector.h"
#include "util/timeline/file.h"

/* A stamp heads its line if little is in front of it, such as a pid or an address. */
#define STAMP_LEAD_MAX	32

/* Gives @who the recording's IDs of the task that @span names. */
static int find_task(const struct timeline_file *file, const struct log_span *span, s64 start_ns,
		     s64 end_ns, struct log_who *who)
{
	char comm[sizeof(((struct task_life *)0)->comm)];

	scnprintf(comm, sizeof(comm), "%.*s", (int)span->comm.len, span->comm.s ?: "");
	*who = (struct log_who){
		span->pid, span->tid, *comm ? comm : NULL, span->loose_tid, start_ns, end_ns
	};
	if (!file->ctx || start_ns < 0 || (span->pid == -1 && span->tid == -1 && !*comm))
		return 0;
	return source_recording__find_task(file->ctx, file->spec, who);
}

static int log__wants(struct timeline_file *file, const struct log_entry *line)
{
	const struct log_text in = { .text = { line->text, line->len } };
	struct log_span span;
	struct log_who who;
	int ret = log_match__apply(file->only, &in, &span);

	if (ret <= 0 || (!file->filter->tids && !file->filter->pids))
		return ret;
	ret = find_task(file, &span, line->time_ns, line->time_ns + file->info->resolution_ns,
			&who);
	return ret ?: timeline_filter__wants_thread(file->filter, who.pid, who.tid);
}

static int log__next(struct timeline_stream *stream)
{
	struct timeline_file *file = container_of(stream, struct timeline_file, stream);
	struct timeline_entry *entry = &stream->entry;
	struct log_entry line;
	int ret;

	do {
		ret = log_reader__next(file->log, &line);
		if (ret <= 0)
			return ret;
		if (line.time_ns > file->filter->range.end_ns)
			return 0;
		if (file->only)
			ret = log__wants(file, &line);
	} while (!ret);

	entry->time_ns = line.time_ns;
	entry->start_ns = line.time_ns;
	if (__builtin_add_overflow(line.time_ns, max_t(s64, file->info->resolution_ns - 1, 0),
				   &entry->end_ns))
		entry->end_ns = INT64_MAX;
	entry->flags = 0;
	entry->text = line.text;
	entry->len = line.len;
	entry->stamp_end = line.stamp_at <= STAMP_LEAD_MAX ? line.stamp_at + line.stamp_len : 0;
	return ret;
}

static int table__next(struct timeline_stream *stream)
{
	struct timeline_file *file = container_of(stream, struct timeline_file, stream);
	struct timeline_entry *entry = &stream->entry;
	struct table_row row;
	int ret = table_reader__next(file->table, &row);

	if (ret <= 0)
		return ret;

	entry->time_ns = row.time_ns;
	entry->start_ns = row.start_ns;
	entry->end_ns = row.time_ns;
	entry->flags = row.since_boot ? TIMELINE_SINCE_BOOT : 0;
	entry->values = row.values;
	entry->nr_values = row.nr_values;
	return 1;
}

int timeline_file__open(struct timeline_file *file, const struct source_spec *spec,
			struct source_context *ctx, const struct timeline_source *source,
			const struct timeline_filter *filter)
{
	bool is_log = spec->kind == SOURCE_LOG;
	int err;

	*file = (struct timeline_file) {
		.stream.next	= is_log ? log__next : table__next,
		.spec		= spec,
		.ctx		= ctx,
		.source		= source,
		.filter		= filter,
	};
	timeline_entry__init(&file->stream.entry, is_log ? TIMELINE_LOG : TIMELINE_VALUES,
			     source, 0);

	err = is_log ? log_reader__open(&file->log, spec, ctx) :
		       table_reader__open(&file->table, spec, ctx);
	if (!err)
		file->info = is_log ? log_reader__info(file->log) : table_reader__info(file->table);
	return err;
}

void timeline_file__close(struct timeline_file *file)
{
	if (!file->info)
		return;
	if (file->log)
		log_reader__close(file->log);
	else
		table_reader__close(file->table);
}

struct collecting {
	const struct timeline_file	*file;
	struct timeline_collector	*collector;
};

static int collect_span(void *ctx, const struct log_entry *line, const struct log_span *span)
{
	const struct timeline_file *file = ((struct collecting *)ctx)->file;
	struct timeline_collector *collector = ((struct collecting *)ctx)->collector;
	const s64 stamp_ns = line->time_ns;
	struct timeline_entry begin;
	s64 start_ns, end_ns;
	bool chosen;
	char *name, trace[128];
	struct log_who who;
	int err;

	if (__builtin_sub_overflow(stamp_ns, span->before_ns, &start_ns) ||
	    __builtin_add_overflow(stamp_ns, span->after_ns, &end_ns))
		return -ERANGE;

	timeline_entry__init(&begin, TIMELINE_BEGIN, file->source, start_ns);
	begin.end_ns = end_ns;
	begin.amount = span->length_ns;
	begin.flags = TIMELINE_LOGGED | TIMELINE_SELECTED;
	begin.text = span->name ?: file->source->name;
	begin.len = span->name ? span->name_len : strlen(begin.text);

	name = strndup(begin.text, begin.len);
	if (!name)
		return -ENOMEM;
	scnprintf(trace, sizeof(trace), "%.*s", (int)span->trace.len, span->trace.s ?: "");
	chosen = span_globs__match(collector->globs, name) ||
		 (*trace && span_globs__has(collector->globs, trace));
	free(name);
	collector->nr_spans++;
	if (!chosen)
		return 0;

	err = find_task(file, span, start_ns, end_ns, &who);
	if (!err && (who.pid >= 0 || who.tid >= 0)) {
		begin.thread = timeline_catalog__thread(&collector->catalog, file->source,
							who.pid, who.tid);
		err = begin.thread ? 0 : -ENOMEM;
	}
	return err ?: timeline_filter__choose(&collector->filter, &begin) ?:
	       timeline_spool__add_span(&collector->spool, &begin, end_ns);
}

int timeline_file__collect_spans(struct timeline_file *file, struct log_match *match,
				 struct timeline_collector *collector)
{
	struct collecting ctx = { file, collector };

	return log_scan__read(file->log, file->spec, match, collect_span, &ctx);
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Recordings, and the spans that --match finds, are read first and put aside in
 * time order. They are then merged with the logs and tables as those are read.
 * All that can be refused is refused before the first byte is written.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <subcmd/pager.h>
#include "util/debug.h"
#include "util/intlist.h"
#include "util/recording/export-file.h"
#include "util/report/placement.h"
#include "util/time-utils.h"
#include "util/timeline/collector.h"
#include "util/timeline/file.h"
#include "util/timeline/format.h"
#include "util/timeline/merge.h"
#include "util/timeline/records.h"
#include "util/timeline/timeline.h"

struct timeline {
	const struct timeline_opts	*opts;
	struct timeline_collector	collector;
	struct source_context		*context;
	struct log_match		*match;
	struct timeline_file		*files;
	struct timeline_file		*files_end;
	struct timeline_merge		merge;
	struct timeline_view		view;
	struct export_file		output;
};

static int parse_ids(struct intlist **list, const char *option, const char *ids)
{
	if (!ids)
		return 0;

	*list = ids[0] && !ids[strspn(ids, "0123456789,")] ? intlist__new(ids) : NULL;
	if (*list)
		return 0;
	pr_err("--%s '%s' is not a list of different numbers, such as 1234,1240.\n", option, ids);
	return -EINVAL;
}

static int open_output(struct export_file *output, const struct timeline_opts *opts)
{
	const struct source_spec *spec;
	int err;

	export_file__init(output, opts->output);
	for (size_t i = 0; i < opts->nr_inputs; i++) {
		err = export_file__add_input(output, opts->inputs[i]);
		if (err)
			return err;
	}
	source_list__for_each(&opts->files, spec) {
		err = export_file__add_input(output, spec->path);
		if (err)
			return err;
	}
	return export_file__open(output);
}

static size_t base_name_at(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash && slash[1] ? slash + 1 - path : 0;
}

/* Recordings of the same name in two directories are shown by their paths. */
static size_t name_at(const struct timeline_opts *opts, size_t input)
{
	const char *path = opts->inputs[input];

	for (size_t i = 0; i < opts->nr_inputs; i++) {
		const char *other = opts->inputs[i];

		if (i != input && !strcmp(other + base_name_at(other), path + base_name_at(path)))
			return 0;
	}
	return base_name_at(path);
}

static int read_recordings(struct timeline *timeline)
{
	const struct timeline_opts *opts = timeline->opts;
	int err = 0;

	if (opts->nr_inputs) {
		timeline->context = source_recording__new();
		if (!timeline->context)
			return -ENOMEM;
	}
	for (size_t i = 0; !err && i < opts->nr_inputs; i++)
		err = timeline__collect_recording(&timeline->collector, opts->inputs[i],
						  name_at(opts, i), opts->force) ?:
		      source_recording__add(timeline->context, opts->inputs[i]);
	return err;
}

static int open_files(struct timeline *timeline)
{
	struct timeline_collector *collector = &timeline->collector;
	const struct source_list *list = &timeline->opts->files;
	const struct source_spec *spec;

	timeline->files = calloc(list->nr + 1, sizeof(*timeline->files));
	if (!timeline->files)
		return -ENOMEM;
	timeline->files_end = timeline->files;

	source_list__for_each(list, spec) {
		const struct timeline_source *source;
		int err;

		source = timeline_catalog__add_source(&collector->catalog, spec->name);
		if (!source)
			return -ENOMEM;
		err = timeline_file__open(timeline->files_end, spec, timeline->context, source,
					  &collector->filter);
		if (err)
			return err;
		timeline->files_end++;
	}
	return 0;
}

/* Files that are not on the wall can be merged only with each other. */
static int check_clocks(struct timeline *timeline)
{
	const struct source_info *off_wall = NULL;
	bool on_wall = timeline->opts->nr_inputs, unrelated = false;
	const struct timeline_file *file;

	for (file = timeline->files; file != timeline->files_end; file++) {
		const struct source_info *info = file->info;

		if (!info->nr_entries)
			continue;
		on_wall |= info->on_wall;
		if (info->on_wall)
			continue;
		unrelated |= off_wall && (info->clock != off_wall->clock ||
					  info->clock == SOURCE_CLOCK_OWN ||
					  info->clock == SOURCE_CLOCK_PROCESS);
		off_wall = off_wall ?: info;
	}

	if (off_wall && on_wall) {
		pr_err("%s: nothing ties its times to the wall clock, so it cannot be merged with the other inputs.\n"
		       "Say when its time 0 was, as in FILE,start=2026-12-25T11:15:18, or show it alone.\n",
		       off_wall->name);
		return -EINVAL;
	}
	if (unrelated)
		pr_warning("No input is on the wall clock: they are merged as if their times had the same 0.\n");
	timeline->view.on_wall = !off_wall;
	return 0;
}

/* Where nothing gives a match a length, it picks lines out of the logs. */
static int match_logs(struct timeline *timeline)
{
	const struct timeline_opts *opts = timeline->opts;
	struct timeline_file *file;
	bool makes_spans;
	int err = 0;

	/* With no other spans, --span means those of a log in a known format. */
	if (!timeline->match && opts->spans.nr && !timeline->collector.nr_spans &&
	    source_list__count(&opts->files, SOURCE_LOG))
		err = log_match__new(&timeline->match, &opts->match);

	makes_spans = timeline->match && log_match__has_window(timeline->match);
	for (file = timeline->files; file != timeline->files_end; file++) {
		if (!makes_spans)
			file->only = timeline->match;
		else if (file->log && !err)
			err = timeline_file__collect_spans(file, timeline->match,
							   &timeline->collector);
	}
	timeline->collector.filter.by_span = makes_spans || opts->spans.nr;
	return err;
}

static int check_spans(const struct timeline *timeline)
{
	const struct timeline_collector *collector = &timeline->collector;
	const struct timeline_opts *opts = timeline->opts;

	if (!collector->filter.by_span || collector->filter.chosen.nr)
		return 0;

	if (!collector->nr_spans && opts->match.regexes[0])
		pr_err("No log line makes a span with --match '%s'.\n", opts->match.regexes[0]);
	else if (!collector->nr_spans)
		pr_err("There are no spans for --span. Record with --markers, or use --log and --match.\n");
	else
		pr_err("No span was chosen, out of %" PRIu64 ". Leave out %s to see them.\n",
		       collector->nr_spans, opts->tids || opts->pids ? "--span, --tid and --pid" :
		       opts->spans.nr ? "--span" : "--match");
	return -ENOENT;
}

/* A log with a runtime's own thread numbers matches no sample. */
static void warn_about_ids(const struct timeline *timeline)
{
	const struct timeline_collector *collector = &timeline->collector;
	const struct intern_table *threads = &collector->catalog.threads;
	const struct timeline_thread *named = NULL;

	for (size_t i = 0; i < threads->nr; i++) {
		const struct timeline_thread *thread = threads->items[i];

		if (thread->source->index >= collector->nr_recordings)
			named = named ?: thread;
		else if (timeline_filter__is_named(&collector->filter, thread))
			return;
	}
	if (named && collector->nr_recordings)
		pr_warning("%s: no tid or pid of its spans, such as %d, is in a recording; it must be the kernel's\n",
			   named->source->name, named->tid >= 0 ? named->tid : named->pid);
}

/* Starts the merge, and finds the time that the inputs cover. */
static int start_merge(struct timeline *timeline, struct wall_interval *covered)
{
	struct timeline_spool *spool = &timeline->collector.spool;
	struct timeline_file *file;
	int err = timeline_spool__rewind(spool) ?:
		  timeline_merge__add(&timeline->merge, &spool->stream);

	*covered = (struct wall_interval) { spool->start_ns, spool->end_ns };
	for (file = timeline->files; file != timeline->files_end; file++) {
		const struct timeline_entry *first = &file->stream.entry;
		s64 start_ns = file->info->first_ns, end_ns = file->info->last_ns;

		if (err || !file->info->nr_entries)
			continue;
		err = timeline_merge__add(&timeline->merge, &file->stream);
		if (file->table)
			start_ns = min(start_ns, first->start_ns);
		else if (end_ns < INT64_MAX - file->info->resolution_ns)
			end_ns += max_t(s64, file->info->resolution_ns - 1, 0);
		covered->start_ns = min(covered->start_ns, start_ns);
		covered->end_ns = max(covered->end_ns, end_ns);
	}
	return err;
}

static int parse_seconds(struct wall_interval *range, const char *str)
{
	struct perf_time_interval seconds;

	if (wall_range__is_wall(str) || perf_time__parse_str(&seconds, str)) {
		pr_err("--time: no input is on the wall clock, so give seconds, as in 12.5,13.\n");
		return -EINVAL;
	}
	if (seconds.start)
		range->start_ns = min_t(u64, seconds.start, INT64_MAX);
	if (seconds.end)
		range->end_ns = min_t(u64, seconds.end, INT64_MAX);
	return 0;
}

static int parse_time(struct timeline *timeline, const struct wall_interval *covered)
{
	const struct wall_coverage input = {
		"the input", covered, covered->start_ns <= covered->end_ns,
	};
	struct timeline_filter *filter = &timeline->collector.filter;
	const char *str = timeline->opts->time;
	struct wall_range range;
	int err;

	if (!str)
		return 0;
	if (!timeline->view.on_wall)
		return parse_seconds(&filter->range, str);

	err = wall_range__parse(&range, str, &input);
	pr_err("%s", range.message);
	if (!err)
		filter->range = range.interval;
	return err;
}

/* How long before the wanted time a log line that is shown can be stamped. */
static u64 log_lead_ns(const struct timeline *timeline)
{
	const struct timeline_filter *filter = &timeline->collector.filter;
	const struct timeline_file *file;
	struct timeline_words words;
	u64 lead_ns = 0;

	for (file = timeline->files; file != timeline->files_end; file++) {
		u64 resolution_ns = max_t(s64, file->info->resolution_ns, 1);
		bool widened = timeline_filter__finer_than(filter, resolution_ns);

		if (file->log && widened)
			pr_warning("%s: --time is finer than its stamps, so it is widened to the %s around it\n",
				   file->info->name, timeline__duration(&words, resolution_ns));
		if (file->log && (widened || filter->by_span))
			lead_ns = max(lead_ns, resolution_ns - 1);
	}
	return lead_ns;
}

static void set_view(struct timeline *timeline, const struct wall_interval *covered)
{
	struct timeline_filter *filter = &timeline->collector.filter;
	struct wall_interval wanted = timeline_filter__seal(filter);
	struct timeline_view *view = &timeline->view;
	u64 lead_ns = log_lead_ns(timeline);

	view->catalog = &timeline->collector.catalog;
	view->nr_recordings = timeline->collector.nr_recordings;
	view->all_samples = timeline->opts->all_samples;
	if (covered->start_ns > covered->end_ns)
		return;

	view->start_ns = max(wanted.start_ns, covered->start_ns);
	view->end_ns = max(min(wanted.end_ns, covered->end_ns), view->start_ns);
	view->earliest_ns = view->start_ns - min(lead_ns, (u64)view->start_ns - covered->start_ns);
	filter->earliest_ns = view->earliest_ns;
}

static int prepare(struct timeline *timeline)
{
	const struct timeline_opts *opts = timeline->opts;
	struct timeline_filter *filter = &timeline->collector.filter;
	struct wall_interval covered;
	int err = parse_ids(&filter->tids, "tid", opts->tids) ?:
		  parse_ids(&filter->pids, "pid", opts->pids) ?:
		  (opts->match.regexes[0] ? log_match__new(&timeline->match, &opts->match) : 0) ?:
		  timeline_spool__init(&timeline->collector.spool) ?:
		  read_recordings(timeline) ?:
		  open_files(timeline) ?:
		  check_clocks(timeline) ?:
		  match_logs(timeline) ?:
		  check_spans(timeline) ?:
		  start_merge(timeline, &covered) ?:
		  parse_time(timeline, &covered);

	if (err)
		return err;
	warn_about_ids(timeline);
	set_view(timeline, &covered);
	return 0;
}

static int print_entries(struct timeline *timeline, struct timeline_printer *printer)
{
	const struct timeline_filter *filter = &timeline->collector.filter;
	const bool keep_all = !timeline->opts->time && !filter->by_span && !filter->tids &&
			      !filter->pids;
	struct timeline_entry *entry;
	bool any = false;
	int ret;

	while ((ret = timeline_merge__next(&timeline->merge, &entry)) > 0) {
		if (!keep_all && !timeline_filter__keep(filter, entry))
			continue;
		any = true;
		ret = printer->print(printer, entry);
		if (ret || ferror_unlocked(timeline->view.fp))
			return ret;
	}
	if (!ret && !any)
		pr_warning("The timeline is empty: the inputs have no entry%s.\n",
			   keep_all && !timeline->match ? "" : " that the options keep");
	return ret ?: printer->finish(printer);
}

static int print(struct timeline *timeline)
{
	const struct timeline_opts *opts = timeline->opts;
	struct timeline_printer *printer;
	int err;

	timeline->view.fp = timeline->output.fp;
	if (timeline->view.fp == stdout && opts->format->new_printer == timeline_text__new)
		setup_pager();

	printer = opts->format->new_printer(&timeline->view);
	if (!printer)
		return -ENOMEM;
	err = print_entries(timeline, printer);
	printer->delete(printer);
	return err;
}

static void timeline__exit(struct timeline *timeline)
{
	struct timeline_file *file;

	for (file = timeline->files; file != timeline->files_end; file++) {
		if (file->log && file->only)
			log_match__print_notes(file->only, file->info->name);
		timeline_file__close(file);
	}
	free(timeline->files);
	if (timeline->context)
		source_recording__delete(timeline->context);
	log_match__delete(timeline->match);
	timeline_merge__exit(&timeline->merge);
	timeline_spool__exit(&timeline->collector.spool);
	timeline_filter__exit(&timeline->collector.filter);
	timeline_catalog__exit(&timeline->collector.catalog);
}

int timeline__run(const struct timeline_opts *opts)
{
	struct timeline timeline = {
		.opts = opts,
		.collector = {
			.globs		= &opts->spans,
			.pairs		= &opts->pairs,
			.with_callers	= opts->format->shows_callers || opts->all_samples,
		},
	};
	int err = open_output(&timeline.output, opts);
	int close_err;

	if (err)
		return err;

	timeline_catalog__init(&timeline.collector.catalog);
	timeline_filter__init(&timeline.collector.filter);
	err = prepare(&timeline) ?: print(&timeline);
	if (err == -ENOMEM)
		pr_err("Out of memory.\n");

	close_err = export_file__close(&timeline.output, !err);
	timeline__exit(&timeline);
	return err ?: close_err;
}

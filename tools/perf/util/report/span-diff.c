// SPDX-License-Identifier: GPL-2.0
/* perf diff --spans: its options, and the reading of the two recordings */
#include "util/report/span-diff.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/err.h>
#include <subcmd/pager.h>
#include <subcmd/parse-options.h>

#include "util/callchain.h"
#include "util/debug.h"
#include "util/recording/time-select.h"
#include "util/report/span-stacks.h"
#include "util/report/span-view.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/time-utils.h"

struct diff_input {
	struct perf_data		data;
	struct perf_session		*session;
	struct span_options		opts;
	struct time_option		time;
	struct perf_time_interval	*ranges;
	int				nr_ranges;
	struct span_view		view;
};

bool span_diff__wanted(int argc, const char **argv)
{
	for (int i = 1; i < argc && strcmp(argv[i], "--"); i++) {
		if (!strcmp(argv[i], "--spans"))
			return true;
	}
	return false;
}

static int diff_input__read(struct diff_input *in, struct span_stacks *stacks)
{
	struct perf_session *session = recording__open(&in->data, NULL);
	int size, err;

	/* The notes and errors that follow are of this one. */
	pr_warning("%s:\n", in->data.path);
	if (IS_ERR(session))
		return PTR_ERR(session);

	in->session = session;
	callchain_param_setup(recording__sample_type(session),
			      perf_env__arch(&session->header.env));
	if (symbol__init(&session->header.env) < 0)
		return -EINVAL;
	if (in->time.str &&
	    perf_time__parse_for_ranges(in->time.str, session, &in->ranges, &size, &in->nr_ranges))
		return -EINVAL;

	in->time.ranges = &in->ranges;
	in->time.nr_ranges = &in->nr_ranges;
	time_option__observe(&in->time, session);
	err = span_view__open(&in->view, session,
			      &(struct span_view_args){ .opts = &in->opts, .time = &in->time });
	if (err)
		return err;

	in->view.collector.stacks = stacks;
	err = recording__read(session);
	return err ?: span_view__finish(&in->view);
}

static void diff_input__exit(struct diff_input *in)
{
	in->view.collector.stacks = NULL;
	span_view__close(&in->view);
	perf_session__delete(in->session);
	free(in->ranges);
}

/* One log serves both. Of more, the first half are the old recording's. */
static int share_logs(struct diff_input in[2])
{
	struct source_list *old = &in[0].opts.sources, *new = &in[1].opts.sources;
	const char *regex = in->opts.match.regexes[0];

	if (old->nr == 1 ? !strcmp(old->specs->path, "-") : old->nr % 2) {
		pr_err("Give one --log file for both recordings, or the old one's logs and then as many of the new one's.\n");
		return -EINVAL;
	}
	if (old->nr < 2)
		return 0;

	old->nr /= 2;
	new->nr /= 2;
	new->specs += old->nr;
	/* Spans that are named after their log would have no match. */
	for (int i = 0; i < new->nr && regex && !strstr(regex, "<name>"); i++)
		new->specs[i].name = old->specs[i].name;
	return 0;
}

static int span_diff__run(struct diff_input in[2], unsigned int margin_percent)
{
	struct span_stacks *stacks = span_stacks__new(PERF_MAX_STACK_DEPTH);
	int err = stacks ? share_logs(in) : -ENOMEM;

	symbol_conf.use_callchain = true;
	if (!err)
		span_stacks__ignore_files(stacks);
	for (int i = 0; i < 2 && !err; i++)
		err = diff_input__read(&in[i], stacks);
	if (!err) {
		setup_pager();
		err = span_results__print_changes(&in[0].view.collector.results,
						  &in[1].view.collector.results, &in->opts,
						  margin_percent);
	}
	if (err == -ENOMEM)
		pr_err("Not enough memory to compare the spans.\n");

	diff_input__exit(&in[0]);
	diff_input__exit(&in[1]);
	span_stacks__delete(stacks);
	return err;
}

int span_diff__main(int argc, const char **argv)
{
	static const char * const usage[] = {
		"perf diff --spans [<options>] [old_file] [new_file]", NULL
	};
	const char *paths[2] = { "perf.data.old", "perf.data" };
	const char *time_str = NULL;
	unsigned int margin_percent = 10;
	struct span_options opts = {};
	struct diff_input in[2];
	bool force = false;
	const struct option options[] = {
		OPTS_SPAN_TABLE(&opts),
		OPT_UINTEGER(0, "margin", &margin_percent,
			     "mark only changes of more than this percentage (default 10)"),
		OPT_STRING_NOEMPTY('t', "field-separator", &symbol_conf.field_sep, "separator",
				   "print CSV with this separator"),
		OPT_STRING(0, "time", &time_str, "str", "only spans that begin in this time"),
		OPT_STRING('C', "comms", &symbol_conf.comm_list_str, "comm[,comm...]",
			   "only spans of these comms"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "only spans of these pids"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "only spans of these tids"),
		OPT_STRING(0, "kallsyms", &symbol_conf.kallsyms_name, "file", "kallsyms pathname"),
		OPT_CALLBACK(0, "symfs", NULL, "directory",
			     "Look for files with symbols relative to this directory",
			     symbol__config_symfs),
		OPT_BOOLEAN('f', "force", &force, "don't complain, do it"),
		OPT_BOOLEAN('q', "quiet", &quiet, "Do not show any warnings or messages"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_END()
	};
	int err;

	argc = parse_options(argc, argv, options, usage, 0);
	if (argc > 2)
		usage_with_options_msg(usage, options, "--spans compares two recordings.");
	if (quiet)
		perf_quiet_option();

	opts.table = true;
	memcpy(paths + 2 - argc, argv, argc * sizeof(*argv));
	for (int i = 0; i < 2; i++) {
		in[i] = (struct diff_input){
			.data = { .path = paths[i], .mode = PERF_DATA_MODE_READ, .force = force },
			.opts = opts,
			.time.str = time_str,
		};
	}
	err = span_diff__run(in, margin_percent);
	span_options__exit(&opts);
	return err ? 1 : 0;
}

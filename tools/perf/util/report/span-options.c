// SPDX-License-Identifier: GPL-2.0
#include "util/report/span-options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <subcmd/parse-options.h>

#include "util/debug.h"

int span_options__parse_slowest(const struct option *opt, const char *arg, int unset)
{
	struct span_options *opts = opt->value;
	char *end;
	long nr;

	opts->slowest = 0;
	if (unset)
		return 0;

	nr = strtol(arg, &end, 10);
	if (*end || nr < 1 || nr > INT_MAX) {
		pr_err("--slowest takes how many spans to show, 1 or more, not '%s'.\n", arg);
		return -1;
	}
	opts->slowest = nr;
	return 0;
}

static const char *span_options__problem(const struct span_options *opts)
{
	const struct log_match_opts *match = &opts->match;
	bool logs = source_list__count(&opts->sources, SOURCE_LOG);

	if (logs && opts->pairs.nr)
		return "Spans come from --log or from --span-events, not from both.";
	if (!logs && match->regexes[0])
		return "--match needs --log FILE. To choose among markers, use --span.";
	if (!logs && (match->before || match->after || match->around))
		return "--before, --after and --around need --log FILE.";
	if (source_list__count(&opts->sources, SOURCE_TABLE) && !span_options__own_report(opts))
		return "--csv gives the energy of spans, so it needs --spans or --slowest.";
	return NULL;
}

int span_options__check(const struct span_options *opts)
{
	const char *problem = span_options__problem(opts);

	if (problem)
		pr_err("%s\n", problem);
	return problem ? -EINVAL : 0;
}

void span_options__exit(struct span_options *opts)
{
	span_globs__exit(&opts->globs);
	span_pairs__exit(&opts->pairs);
	source_list__exit(&opts->sources);
}

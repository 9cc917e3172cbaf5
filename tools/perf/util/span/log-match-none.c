// SPDX-License-Identifier: GPL-2.0
/* In place of log-match.c in a build without PCRE2. No match is ever made. */
#include <errno.h>
#include <linux/compiler.h>
#include "util/debug.h"
#include "util/span/log-match.h"

static int refuse(void)
{
	pr_err("Spans from logs, and --match, need PCRE2, which this perf was built without. Install pcre2-devel or libpcre2-dev and build it again.\n");
	return -EOPNOTSUPP;
}

int log_match_opts__parse_regex(const struct option *opt __maybe_unused,
				const char *arg __maybe_unused, int unset)
{
	return unset ? 0 : refuse();
}

int log_match__new(struct log_match **match, const struct log_match_opts *opts __maybe_unused)
{
	*match = NULL;
	return refuse();
}

void log_match__delete(struct log_match *match __maybe_unused)
{
}

bool log_match__by_format(const struct log_match *match __maybe_unused)
{
	return false;
}

bool log_match__has_window(const struct log_match *match __maybe_unused)
{
	return false;
}

int log_match__vote(struct log_match *match __maybe_unused, struct text entry __maybe_unused)
{
	return -EOPNOTSUPP;
}

int log_match__choose(struct log_match *match __maybe_unused,
		      const struct log_text *in __maybe_unused)
{
	return -EOPNOTSUPP;
}

int log_match__detect(struct log_match *match __maybe_unused, struct text entry __maybe_unused)
{
	return -EOPNOTSUPP;
}

int log_match__apply(struct log_match *match __maybe_unused,
		     const struct log_text *in __maybe_unused, struct log_span *span __maybe_unused)
{
	return -EOPNOTSUPP;
}

void log_match__print_notes(struct log_match *match __maybe_unused,
			    const char *log_name __maybe_unused)
{
}

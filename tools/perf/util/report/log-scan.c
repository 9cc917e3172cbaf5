// SPDX-License-Identifier: GPL-2.0
#include "util/report/log-scan.h"

#include <linux/kernel.h>

#include "util/text/json-scan.h"

/* Docker cuts longer lines. */
#define DOCKER_LINE_MAX	16384
#define DOCKER_HEAD	"{\"log\":\""

struct scan {
	struct log_text		in;
	struct log_reader	*reader;
	struct log_entry	entry;
	bool			unwraps;
	char			line[DOCKER_LINE_MAX];
};

static bool scan__time_of(const struct log_text *in, struct text text, s64 *after_ns,
			  s64 *resolution_ns)
{
	const struct scan *scan = container_of(in, struct scan, in);

	return log_reader__time_of(scan->reader, &scan->entry, text, after_ns, resolution_ns);
}

static int scan__next(struct scan *scan)
{
	const int ret = log_reader__next(scan->reader, &scan->entry);
	struct text *text = &scan->in.text, line;

	*text = (struct text){ scan->entry.text, scan->entry.len };
	if (ret > 0 && scan->unwraps && text->len > strlen(DOCKER_HEAD) &&
	    !memcmp(text->s, DOCKER_HEAD, strlen(DOCKER_HEAD)) &&
	    json_scan__find(*text, "stream", &line) && json_scan__find(*text, "log", &line))
		*text = text__trim(json_scan__unescape(line, scan->line, sizeof(scan->line)));
	return ret;
}

/* Shows @look the first entries, until it has seen enough. */
static int scan__survey(struct scan *scan, struct log_match *match,
			int (*look)(struct log_match *match, struct text entry))
{
	int ret;

	while ((ret = scan__next(scan)) > 0) {
		ret = look(match, scan->in.text);
		if (ret)
			break;
	}
	return ret < 0 ? ret : log_reader__rewind(scan->reader);
}

static int scan__entry(struct scan *scan, struct log_match *match, log_scan_fn fn, void *ctx)
{
	struct log_span span;
	int ret;

	do {
		ret = log_match__apply(match, &scan->in, &span);
		if (ret > 0 && span.pid == -1 && scan->entry.pid)
			span.pid = scan->entry.pid;
		if (ret > 0)
			ret = fn(ctx, &scan->entry, &span);
		scan->in.text = span.rest;
	} while (ret >= 0 && span.rest.len);
	return ret;
}

int log_scan__read(struct log_reader *reader, const struct source_spec *spec,
		   struct log_match *match, log_scan_fn fn, void *ctx)
{
	const struct source_info *info = log_reader__info(reader);
	struct scan scan = {
		.in = {
			.log		= info->name,
			.resolution_ns	= info->resolution_ns,
			.at_start	= spec->stamp == SOURCE_STAMP_START,
			.at_end		= spec->stamp == SOURCE_STAMP_END,
			.unit_ns	= spec->took_ns,
			.time_of	= scan__time_of,
		},
		.reader = reader,
		.unwraps = log_match__by_format(match),
	};
	int ret = scan__survey(&scan, match, log_match__vote);

	if (!ret)
		ret = log_match__choose(match, &scan.in);
	if (!ret)
		ret = scan__survey(&scan, match, log_match__detect);

	while (ret >= 0 && (ret = scan__next(&scan)) > 0)
		ret = scan__entry(&scan, match, fn, ctx);
	if (ret)
		return ret;

	log_match__print_notes(match, info->name);
	return log_reader__rewind(reader);
}

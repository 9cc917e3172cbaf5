// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/span/log-match.h"

/* The tables leave out what is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define US	1000LL
#define MS	(1000 * US)
#define SEC	(1000 * MS)

static const struct line_case {
	struct log_match_opts	opts;
	const char		*line;
	s64			resolution_ns;
	/* No span if @name is NULL */
	struct log_span		want;
} line_cases[] = {
	{ { { "tid=(?<tid>\\d+) req=(?<name>\\S+) took=(?<took>\\S+)" } },
	  "tid=7 req=1-2 took=7.0ms", MS, { "1-2", 3, 6500 * US, 500 * US, 7 * MS, -1, 7 } },
	{ { { "took=(?<took>\\S+)" } }, "no match", MS },
	{ { { "rt=(?<took>\\S+)" } }, "rt=-", MS },
	{ { { "(?<tid>\\S+) (?<took>\\S+)" } }, "pool-1 3ms", MS },
	/* The unit: after the group, in the key, in the group's name, or seconds */
	{ { { "\\[(?P<pid>\\d+)\\] duration: (?P<took>[\\d.]+)" } },
	  "[42] duration: 2.5 ms  statement", 0, { "", 0, 2500 * US, 0, 2500 * US, 42, -1 } },
	{ { { "elapsed_us=(?<took>\\d+)" } }, "elapsed_us=9 s=1",
	  0, { "", 0, 9 * US, 0, 9 * US, -1, -1 } },
	{ { { ": (?<took>\\d+)" } }, "{\"timeMs\": 9}", 0, { "", 0, 9 * MS, 0, 9 * MS, -1, -1 } },
	{ { { "(?<took_us>\\d+)$" } }, "200 9\nmore", 0, { "", 0, 9 * US, 0, 9 * US, -1, -1 } },
	{ { { "status=(?<took>\\S+)" } }, "\xff status=1.5",
	  0, { "", 0, 1500 * MS, 0, 1500 * MS, -1, -1 } },
	{ { { "a(?<took>\\S+)|b(?<took>\\S+)" } }, "b1s", 0, { "", 0, SEC, 0, SEC, -1, -1 } },
	/* Windows, and their widening */
	{ { { "x" }, .before = "50ms" }, "x", 0, { "", 0, 50 * MS, 0, 50 * MS, -1, -1 } },
	{ { { "x" }, .around = "1s", .after = "2s" }, "x",
	  0, { "", 0, SEC, 2 * SEC, 3 * SEC, -1, -1 } },
	{ { { "(?<took>\\S+)" }, .around = "1ms" }, "5ms",
	  0, { "", 0, 6 * MS, MS, 5 * MS, -1, -1 } },
	{ { { "x" }, .before = "50ms" }, "x", SEC, { "", 0, 50 * MS, SEC, 50 * MS, -1, -1 } },
	{ { { "(?<took>\\S+)" } }, "1.001", SEC, { "", 0, 1001 * MS, SEC, 1001 * MS, -1, -1 } },
};

static bool check_line(const struct line_case *c)
{
	const struct log_span *want = &c->want;
	const struct log_text in = { text__of(c->line), .resolution_ns = c->resolution_ns };
	struct log_match *match;
	struct log_span got;
	int ret;

	if (log_match__new(&match, &c->opts))
		return false;
	ret = log_match__apply(match, &in, &got);
	log_match__delete(match);

	if (!want->name)
		return !ret;
	return ret == 1 && got.name_len == want->name_len &&
	       !strncmp(got.name ?: "", want->name, want->name_len) &&
	       got.before_ns == want->before_ns && got.after_ns == want->after_ns &&
	       got.length_ns == want->length_ns && got.pid == want->pid && got.tid == want->tid;
}

static int test__lines(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct log_match *match;

	if (log_match__new(&match, &(struct log_match_opts){ { "x" } }) == -EOPNOTSUPP)
		return TEST_SKIP;
	log_match__delete(match);

	for (size_t i = 0; i < ARRAY_SIZE(line_cases); i++)
		TEST_ASSERT_VAL(line_cases[i].line, check_line(&line_cases[i]));

	TEST_ASSERT_VAL("bad regex", log_match__new(&match, &(struct log_match_opts){ { "(" } }));
	TEST_ASSERT_VAL("no unit",
			log_match__new(&match, &(struct log_match_opts){ { "x" }, "50" }));
	return TEST_OK;
}

static struct test_case tests__span_log_match[] = {
	TEST_CASE("Spans from log lines: lines", lines),
	{ .name = NULL, }
};

struct test_suite suite__span_log_match = {
	.desc = "Spans from log lines",
	.test_cases = tests__span_log_match,
};

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <string.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/walltime/format.h"

#define WHEN	1798197318012345678LL

static const struct {
	const char	*spec;
	int		digits;
	s64		wall_ns;
	const char	*text;
} cases[] = {
	{ NULL,		6, WHEN, "2026-12-25 11:15:18.012345" },
	{ NULL,		9, WHEN, "2026-12-25 11:15:18.012345678" },
	{ NULL,		0, WHEN, "2026-12-25 11:15:18" },
	{ NULL,		9, -1,	 "1969-12-31 23:59:59.999999999" },
	{ "%FT%TZ",	9, WHEN, "2026-12-25T11:15:18.012345678Z" },
	{ "%T %z",	6, WHEN, "11:15:18.012345 +0000" },
	{ "%H:%M",	6, WHEN, "11:15" },
	{ "%T,%3N",	9, WHEN, "11:15:18,012" },
	{ "%N %T",	6, WHEN, "012345678 11:15:18" },
	{ "%T%0N",	6, WHEN, "11:15:18" },
	{ "%%S %%N",	6, WHEN, "%S %N" },
};

static int test__wall_format(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct wall_format format;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *text;
		size_t len;

		TEST_ASSERT_VAL("init",
				!wall_format__init(&format, cases[i].spec, cases[i].digits, true));

		/* Leave another second in the cache, and then another fraction. */
		wall_format__text(&format, cases[i].wall_ns + NSEC_PER_SEC, NULL);
		wall_format__text(&format, cases[i].wall_ns - 1111111, NULL);
		text = wall_format__text(&format, cases[i].wall_ns, &len);

		pr_debug("'%s', expected '%s'\n", text, cases[i].text);
		TEST_ASSERT_VAL("text", !strcmp(text, cases[i].text) && len == strlen(text));
	}

	TEST_ASSERT_VAL("two fractions", wall_format__init(&format, "%N%N", 6, true) == -EINVAL);
	TEST_ASSERT_VAL("long result", wall_format__init(&format, "%500Y", 6, true) == -E2BIG);
	return TEST_OK;
}

DEFINE_SUITE("Wall time format", wall_format);

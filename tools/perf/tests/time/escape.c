// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "util/text/escape.h"
#include "tests/tests.h"

#define CASE(style, text, want)	{ ESCAPE_##style, text, sizeof(text) - 1, want }

static const struct {
	enum escape_style style;
	const char *text;
	size_t len;
	const char *want;
} cases[] = {
	CASE(LINE, "", ""),
	CASE(LINE, "C:\\dir \"<a>\" & 'b'", "C:\\dir \"<a>\" & 'b'"),
	CASE(LINE, "a\nb\r\tc\0d\x7f", "a\\nb\\r\\tc\\x00d\\x7f"),
	CASE(LINE, "\x1b[2J\x1b]0;title\a", "\\x1b[2J\\x1b]0;title\\x07"),
	CASE(LINE, "größe 要求 🙂", "größe 要求 🙂"),
	CASE(LINE, "\xc2\x9b \x9b \xc2\xa0", "\\u009b \\x9b \xc2\xa0"),
	CASE(LINE, "\xe2\x80\xae \xe2\x80\xac", "\\u202e \\u202c"),
	CASE(LINE, "\xe2\x81\xa6\xe2\x81\xa9\xe2\x80\xa8", "\\u2066\\u2069\\u2028"),
	/* Overlong, a surrogate, past U+10FFFF, cut short */
	CASE(LINE, "\xc0\xaf\xe0\x80\xaf", "\\xc0\\xaf\\xe0\\x80\\xaf"),
	CASE(LINE, "\xed\xa0\x80", "\\xed\\xa0\\x80"),
	CASE(LINE, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"),
	CASE(LINE, "\xe8\xa6 \xe8\xa6", "\\xe8\\xa6 \\xe8\\xa6"),
	CASE(LINE_TABS, "\tat Main.run()\n", "\tat Main.run()\\n"),
	CASE(JSON, "\"a\\b\"\n<é>", "\\\"a\\\\b\\\"\\n<é>"),
	CASE(JSON, "\0\x1b\xff\xe2\x80\xa9", "\\u0000\\u001b\\\\xff\\u2029"),
	CASE(XML, "<a b=\"c\" d='&'>", "&lt;a b=&quot;c&quot; d=&#39;&amp;&#39;&gt;"),
	CASE(XML, "\\\x01\xef\xbf\xbf", "\\\\x01\\uffff"),
};

static int check(const char *got, const char *want)
{
	if (got && !strcmp(got, want))
		return TEST_OK;
	pr_debug("got '%s', want '%s'\n", got ?: "(nothing)", want);
	return TEST_FAIL;
}

static int test__styles(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int ret = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *got = escape__strdup(cases[i].text, cases[i].len, cases[i].style);

		if (check(got, cases[i].want))
			ret = TEST_FAIL;
		free(got);
	}
	return ret;
}

static int test__cut(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Indexed by the room for text */
	static const char * const want[] = {
		"", "a", "a", "a", "a要", "a要", "a要\\n", "a要\\nz", "a要\\nz",
	};
	const char *text = "a要\nz";
	char buf[16];

	for (size_t room = 0; room < ARRAY_SIZE(want); room++) {
		size_t len = escape__scnprintf(buf, room + 1, text, strlen(text), ESCAPE_LINE);

		if (check(buf, want[room]))
			return TEST_FAIL;
		TEST_ASSERT_VAL("wrong length", len == strlen(buf));
	}
	return TEST_OK;
}

static int test__csv(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *text, *sep, *want;
	} fields[] = {
		{ "GET /a;b", ",", "GET /a;b" },
		{ "GET /a;b", ";", "\"GET /a;b\"" },
		{ "say \"hi\"", ",", "\"say \"\"hi\"\"\"" },
		{ "a\nb", ",", "\"a\\nb\"" },
		{ " a", ",", "\" a\"" },
		{ "=1+1", ",", "\"'=1+1\"" },
		{ " @sum", ",", "\"' @sum\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		char buf[64];
		FILE *fp = fmemopen(buf, sizeof(buf), "w");
		size_t len;

		TEST_ASSERT_VAL("no stream", fp);
		len = escape__fprintf_csv(fp, fields[i].text, strlen(fields[i].text),
					  fields[i].sep);
		fclose(fp);
		if (check(buf, fields[i].want))
			return TEST_FAIL;
		TEST_ASSERT_VAL("wrong length", len == strlen(buf));
	}
	return TEST_OK;
}

/* Escaping a whole text, by blocks, equals escaping its characters one by one. */
static int test__blocks(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const rare[] = {
		"\n", "\t", "\x1f", "\x7f", "\xff", "\"", "'", "\\", "&", "<", ">", " ", "~",
		"é", "要", "🙂", "\xc2\x85", "\xe2\x80\x8f",
	};
	unsigned int seed = 1;

	for (int round = 0; round < 20000; round++) {
		const enum escape_style style = round % (ESCAPE_XML + 1);
		char text[512] = "", want[1024] = "", got[1024] = "";
		size_t len = 0, want_len = 0;
		FILE *fp;

		for (int n = rand_r(&seed) % 80; n; n--) {
			const char *c = "x";

			if (rand_r(&seed) % 24 == 0)
				c = rare[rand_r(&seed) % ARRAY_SIZE(rare)];
			len = stpcpy(text + len, c) - text;
			want_len += escape__scnprintf(want + want_len, sizeof(want) - want_len,
						      c, strlen(c), style);
		}

		fp = fmemopen(got, sizeof(got), "w");
		TEST_ASSERT_VAL("no stream", fp);
		len = escape__fprintf(fp, text, len, style);
		fclose(fp);
		if (check(got, want))
			return TEST_FAIL;
		TEST_ASSERT_VAL("wrong length", len == want_len);
	}
	return TEST_OK;
}

static struct test_case tests__escape[] = {
	TEST_CASE("Escaping: each style", styles),
	TEST_CASE("Escaping: a short buffer", cut),
	TEST_CASE("Escaping: CSV fields", csv),
	TEST_CASE("Escaping: blocks agree with characters", blocks),
	{ .name = NULL, }
};

struct test_suite suite__escape = {
	.desc = "Escaping untrusted text",
	.test_cases = tests__escape,
};

// SPDX-License-Identifier: GPL-2.0
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "util/marker/grammar.h"
#include "tests/tests.h"

static const struct form {
	const char *text;
	enum marker_kind kind;
	int pid;
	const char *name;
	u64 cookie;
	double value;
	const char *unit;
} forms[] = {
	{ "", MARKER_INSTANT, -1, "", 0, 0, "" },
	{ "hello\n", MARKER_INSTANT, -1, "hello", 0, 0, "" },
	{ "two\n\n", MARKER_INSTANT, -1, "two\n", 0, 0, "" },
	{ "I|7|cache|miss", MARKER_INSTANT, 7, "cache|miss", 0, 0, "" },
	{ "B|12|GET /a|b\r\n", MARKER_BEGIN, 12, "GET /a|b", 0, 0, "" },
	{ "B|12|", MARKER_BEGIN, 12, "", 0, 0, "" },
	{ "B||x", MARKER_BEGIN, -1, "x", 0, 0, "" },
	{ "E", MARKER_END, -1, "", 0, 0, "" },
	{ "E\n", MARKER_END, -1, "", 0, 0, "" },
	{ "E|", MARKER_END, -1, "", 0, 0, "" },
	{ "E|12", MARKER_END, 12, "", 0, 0, "" },
	{ "E|12|x", MARKER_END, 12, "x", 0, 0, "" },
	{ "S|1|a|b|42", MARKER_ASYNC_BEGIN, 1, "a|b", 42, 0, "" },
	{ "F|1|a|-1\n", MARKER_ASYNC_END, 1, "a", -1ULL, 0, "" },
	{ "F|1|a|18446744073709551615", MARKER_ASYNC_END, 1, "a", -1ULL, 0, "" },
	{ "C|1|queue|depth|-3", MARKER_COUNTER, 1, "queue|depth", 0, -3, "" },
	{ "C|0|package-0|12.345678 J", MARKER_COUNTER, 0, "package-0", 0, 12.345678, "J" },
	{ "C|1|x|.5", MARKER_COUNTER, 1, "x", 0, 0.5, "" },
	{ "C|1|x|5.", MARKER_COUNTER, 1, "x", 0, 5, "" },
	{ "C|1|x|2.5e-3 W\n", MARKER_COUNTER, 1, "x", 0, 0.0025, "W" },
	{ "C|1|x|+1E+06", MARKER_COUNTER, 1, "x", 0, 1e6, "" },
	{ "C|3209|bytes|7|Blob", MARKER_COUNTER, 3209, "bytes", 0, 7, "" },
	{ "C|1|x|5|7", MARKER_COUNTER, 1, "x|5", 0, 7, "" },
	{ "N|1|disk|full", MARKER_INSTANT, 1, "full", 0, 0, "" },
	{ "G|1|disk|read|9", MARKER_ASYNC_BEGIN, 1, "read", 9, 0, "" },
	{ "H|1|disk|9", MARKER_ASYNC_END, 1, "", 9, 0, "" },
	{ "H|1|disk|read|9", MARKER_ASYNC_END, 1, "read", 9, 0, "" },
	{ "R|1|a|b|42", MARKER_ENTER, 1, "a|b", 42, 0, "" },
	{ "A||a|42", MARKER_ENTER_ALSO, -1, "a", 42, 0, "" },
	{ "Y|1", MARKER_LEAVE, 1, "", 0, 0, "" },
	{ "Y|", MARKER_LEAVE, -1, "", 0, 0, "" },
	{ "E|1|#3/x", MARKER_END, 1, "#3/x", 0, 0, "" },
};

static const char * const near_misses[] = {
	"B", "B|", "B|12", "B|x|y", "B|-1|y", "B|2147483648|y", "b|1|x", "X|1|x", " B|1|x",
	"End", "E|x", "E|1x", "E ", "S|1|a", "S|1|a|", "S|1|a|1x", "F|1|a|18446744073709551616",
	"C|1|5", "C|1|x|", "C|1|x|.", "C|1|x|-", "C|1|x|nan", "C|1|x|1e999", "C|1|x|1e",
	"C|1|x|1,5", "C|1|x|0x10", "C|1|x|1.2.3", "C|1|x|y|z", "N|1|x", "G|1|x|9", "H|1|9",
	"R|1|x", "Y", "Y|1|x",
};

static bool equals(const char *got, size_t len, const char *want)
{
	return len == strlen(want) && !memcmp(got, want, len);
}

static int check(const struct form *want)
{
	struct marker m;

	marker__parse(&m, want->text, strlen(want->text));
	if (m.kind == want->kind && m.pid == want->pid && m.cookie == want->cookie &&
	    m.value == want->value && equals(m.name, m.name_len, want->name) &&
	    equals(m.unit, m.unit_len, want->unit))
		return TEST_OK;

	pr_debug("'%s' gave kind %d, pid %d, name '%.*s', value %g\n",
		 want->text, m.kind, m.pid, (int)m.name_len, m.name, m.value);
	return TEST_FAIL;
}

static int test__forms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		if (check(&forms[i]))
			return TEST_FAIL;
	}
	return TEST_OK;
}

static struct marker parse(const char *text)
{
	struct marker m;

	marker__parse(&m, text, strlen(text));
	return m;
}

static int test__ties(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct marker m = parse("E|7|#17/19");

	TEST_ASSERT_VAL("an outer end", m.numbered && m.closes == 17 && m.latest == 19);
	m = parse("E||#4294967295\n");
	TEST_ASSERT_VAL("an inner end", m.numbered && m.closes == -1U && m.latest == -1U);
	TEST_ASSERT_VAL("a plain end", !parse("E|7").numbered && !parse("E|7|#1x").numbered);
	m = parse("H|1|disk|read|9");
	TEST_ASSERT_VAL("a track", equals(m.track, m.track_len, "disk"));
	m = parse("F|1|a|b|9");
	TEST_ASSERT_VAL("no track", equals(m.track, m.track_len, "a|b"));
	return TEST_OK;
}

static int test__near_misses(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(near_misses); i++) {
		const char *text = near_misses[i];

		if (check(&(struct form){ text, MARKER_INSTANT, -1, text, 0, 0, "" }))
			return TEST_FAIL;
	}
	return TEST_OK;
}

/* What lies past the end of a text has no say in its meaning. */
static int test__bounds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char alphabet[] = "||||0119.e- x#/\n";
	unsigned int seed = 1;

	for (int round = 0; round < 200000; round++) {
		char text[16] = { "BECSFIGHNRAY"[round % 12], '|', '1', '|' };
		const size_t len = rand_r(&seed) % sizeof(text);
		struct marker a, b;

		for (size_t i = 1 + rand_r(&seed) % 4; i < sizeof(text); i++)
			text[i] = alphabet[rand_r(&seed) % (sizeof(alphabet) - 1)];

		marker__parse(&a, text, len);
		memset(text + len, 0, sizeof(text) - len);
		marker__parse(&b, text, len);

		TEST_ASSERT_VAL("read past the end",
				a.kind == b.kind && a.pid == b.pid && a.name_len == b.name_len &&
				a.cookie == b.cookie && a.value == b.value &&
				a.unit_len == b.unit_len);
		TEST_ASSERT_VAL("name outside the text",
				a.name >= text && a.name + a.name_len <= text + len);
		TEST_ASSERT_VAL("value not finite", isfinite(a.value));
	}
	return TEST_OK;
}

static struct test_case tests__marker_grammar[] = {
	TEST_CASE("Marker grammar: each form", forms),
	TEST_CASE("Marker grammar: what ties an end to its begin", ties),
	TEST_CASE("Marker grammar: anything else is an instant", near_misses),
	TEST_CASE("Marker grammar: bounds", bounds),
	{ .name = NULL, }
};

struct test_suite suite__marker_grammar = {
	.desc = "Marker grammar",
	.test_cases = tests__marker_grammar,
};

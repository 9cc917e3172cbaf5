// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/span/loss.h"
#include "util/span/matcher.h"
#include "util/span/name.h"

/* The tables leave out what is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/*
 * A script is steps of "TIME TID OP [ARG]"; thread 12 belongs to process 10.
 *
 *   B, E, S, F  markers; an async span's cookie is its name's last character
 *   f, x        this task is forked by thread ARG; it exits
 *   r, p, b     it starts running, is preempted, blocks
 *   s           a sample; ? also shows the innermost span, as "<name>"
 *   L           records were lost, until time ARG
 *
 * Each span that ends is shown as "name:begin-end", then a letter if it is not
 * complete and, in a script with switches, "(running,preempted,samples)".
 */
static const struct script {
	const char	*steps;
	const char	*want;
	u64		open_at_start;
	u64		no_begin;
} scripts[] = {
	{ "1 10 B a;2 10 B b;3 10 ?;4 10 E;5 10 ?;6 10 E;7 10 ?", "<b> b:2-4 <a> a:1-6 <>" },
	/* A span covers its own thread, and no thread that it starts. */
	{ "1 10 B a;2 11 f 10;3 11 ?;4 11 B b;5 10 E;6 11 E", "<> a:1-5 b:4-6" },
	{ "1 10 E;2 10 B a;3 10 E", "a:2-3", 1, 0 },
	{ "1 11 f 10;2 11 E;3 11 B a;4 11 E;5 11 F z", "a:3-4", 0, 2 },
	{ "1 10 B a;2 10 B b;3 10 E", "b:2-3 a:1-99o" },
	/* The next holder of the tid does not end the span. */
	{ "1 11 B a;2 11 x;3 11 f 10;4 11 ?;5 11 E", "a:1-2x <>", 0, 1 },
	{ "1 10 S a;2 11 ?;3 20 ?;4 11 B b;5 11 ?;6 11 F a;7 11 E", "<a> <> <b> a:1-6 b:4-7" },
	{ "1 10 S a;2 10 S b;3 10 F a;4 11 ?;5 10 F b", "a:1-3 <b> b:2-5" },
	{ "1 10 S a;2 10 x;3 20 F a", "a:1-3" },
	{ "1 10 S a;2 10 S a;3 10 F a;4 10 S a;5 10 F a", "a:1-2a a:2-3 a:4-5" },
	/* Two containers, whose markers name the same pid */
	{ "1 10 S a;2 20 S a;3 10 F a;4 20 F a", "a:1-3 a:2-4" },
	{ "1 10 B a;2 20 f 10;3 30 f 20;4 31 f 30;5 31 ?;6 10 B b;7 20 ?;8 10 E;9 10 E;10 20 ?",
	  "<a> <a> b:6-8 a:1-9 <>" },
	{ "1 10 B a;5 10 L 5;6 10 E;7 10 B b;8 10 E", "a:1-5l b:7-8", 0, 1 },
	{ "1 10 B a;4 10 B b;5 10 L 3;6 10 E;7 10 ?;8 10 E", "a:1-3l b:4-6 <>", 0, 1 },
	{ "1 10 B a;2 10 s;3 10 p;6 10 r;7 11 s;8 10 b;20 10 r;21 10 E", "a:1-21(5,3,1)" },
	/* Several tasks are running while any of them is. */
	{ "1 10 S a;2 11 r;3 10 b;4 11 s;5 11 p;7 10 r;8 10 F a", "a:1-8(5,2,1)" },
	{ "1 10 B a;2 20 f 10;3 10 b;5 20 r;6 20 s;9 20 x;12 10 r;13 10 E", "a:1-13(7,2,1)" },
};

struct output {
	char	text[256];
	size_t	len;
	bool	usage;
};

static __printf(2, 3) void output__add(struct output *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	out->len += vscnprintf(out->text + out->len, sizeof(out->text) - out->len, fmt, args);
	va_end(args);
}

static int show_span(void *ctx, struct span *span)
{
	static const char * const fates[] = { "", "o", "x", "a", "l" };
	struct output *out = ctx;

	output__add(out, " %s:%" PRIu64 "-%" PRIu64 "%s", span->name, span->begin_ns, span->end_ns,
		    fates[span->fate]);
	if (out->usage)
		output__add(out, "(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", span->usage.running_ns,
			    span->usage.preempted_ns, span->usage.nr_samples);
	return 0;
}

static int run_step(struct span_matcher *m, const char *step, struct output *out)
{
	struct span_stamp at;
	struct span_key key;
	const struct span *span;
	char op, arg[8] = "";

	if (sscanf(step, "%" SCNu64 " %d %c %7[^;]", &at.time_ns, &at.tid, &op, arg) < 3)
		return -1;
	at.pid = at.tid / 10 * 10;
	key = (struct span_key){ arg, strlen(arg), arg[0], 1 };

	switch (op) {
	case 'B':
		return span_matcher__begin(m, &at, arg, strlen(arg));
	case 'E':
		return span_matcher__end(m, &at);
	case 'S':
		return span_matcher__async_begin(m, &at, &key);
	case 'F':
		return span_matcher__async_end(m, &at, &key);
	case 'f':
		return span_matcher__fork(m, &at, atoi(arg) / 10 * 10, atoi(arg));
	case 'x':
		return span_matcher__exit(m, &at);
	case 'r':
		return span_matcher__switch(m, &at, SPAN_TASK_RUNNING);
	case 'p':
		return span_matcher__switch(m, &at, SPAN_TASK_PREEMPTED);
	case 'b':
		return span_matcher__switch(m, &at, SPAN_TASK_BLOCKED);
	case 'L':
		return span_matcher__lost(m, atoi(arg));
	case '?':
		span = span_matcher__innermost(m, at.pid, at.tid);
		output__add(out, " <%s>", span ? span->name : "");
		return !!span == span_matcher__selected(m, at.pid, at.tid) ? 0 : -1;
	default:
		return span_matcher__sample(m, &at, 1, NULL);
	}
}

static bool run_script(const struct script *script)
{
	const struct span_ops ops = { .ended = show_span };
	struct output out = { .usage = strchr(script->want, '(') };
	struct span_matcher *m = span_matcher__new(&ops, &out);
	const struct span_counts *counts;
	bool ok = m;

	for (const char *step = script->steps; ok && *step; step += *step == ';') {
		ok = run_step(m, step, &out) >= 0;
		step += strcspn(step, ";");
	}
	if (ok) {
		counts = span_matcher__counts(m);
		ok = !span_matcher__finish(m, 99) && !strcmp(out.text + 1, script->want) &&
		     counts->open_at_start == script->open_at_start &&
		     counts->no_begin == script->no_begin;
	}
	if (!ok)
		pr_debug("%s\n  gave%s\n  not  %s\n", script->steps, out.text, script->want);
	span_matcher__delete(m);
	return ok;
}

static int test__scripts(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	bool ok = true;

	for (size_t i = 0; i < ARRAY_SIZE(scripts); i++)
		ok &= run_script(&scripts[i]);
	return ok ? TEST_OK : TEST_FAIL;
}

/* Span i begins at i and ends at 1000 - i. */
static int check_symmetric(void *ctx __maybe_unused, struct span *span)
{
	return span->begin_ns == span->depth && span->end_ns == 1000 - span->begin_ns ? 0 : -1;
}

static int test__depth(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct span_ops ops = { .ended = check_symmetric };
	struct span_matcher *m = span_matcher__new(&ops, NULL);
	const int depth = SPAN_MAX_DEPTH + 10;
	int err = 0;

	TEST_ASSERT_VAL("no memory", m);
	for (int i = 0; i < depth; i++)
		err |= span_matcher__begin(m, &(struct span_stamp){ i, 1, 1 }, "a", 1);
	for (int i = depth - 1; i >= 0; i--)
		err |= span_matcher__end(m, &(struct span_stamp){ 1000 - i, 1, 1 });

	TEST_ASSERT_VAL("an end went to the wrong begin", !err);
	TEST_ASSERT_VAL("too deep", span_matcher__counts(m)->too_deep == 10);
	TEST_ASSERT_VAL("complete",
			span_matcher__counts(m)->fates[SPAN_COMPLETE] == SPAN_MAX_DEPTH);
	span_matcher__delete(m);
	return TEST_OK;
}

/* Random threads on two CPUs, one event a nanosecond, checked against their history. */
#define NR_THREADS	3
#define NR_TICKS	2000

struct history {
	unsigned int		seed;
	struct span_losses	losses;
	u64			stack[NR_THREADS][NR_TICKS];
	int			depth[NR_THREADS];
	u8			state[NR_TICKS + 1][NR_THREADS];
	/* By time: the thread that was sampled, plus one; the end of the span begun */
	u8			sampled[NR_TICKS + 1];
	u64			true_end[NR_TICKS + 1];
	struct span		found[NR_TICKS];
	size_t			nr_found;
};

static int keep_span(void *ctx, struct span *span)
{
	struct history *h = ctx;

	if (span->fate == SPAN_COMPLETE)
		h->found[h->nr_found++] = *span;
	return 0;
}

static int history__tick(struct history *h, struct span_matcher *m, u64 now, bool recorded)
{
	int thread = rand_r(&h->seed) % NR_THREADS, what = rand_r(&h->seed) % 8;
	struct span_stamp at = { now, 1, thread + 1 };
	u8 *state = &h->state[now][thread];

	memcpy(h->state[now], h->state[now - 1], NR_THREADS);
	if (*state != SPAN_TASK_RUNNING || what == 0) {
		*state = *state == SPAN_TASK_RUNNING ? rand_r(&h->seed) % 2 : SPAN_TASK_RUNNING;
		return recorded ? span_matcher__switch(m, &at, *state) : 0;
	}
	if (what < 3) {
		h->sampled[now] = at.tid;
		return recorded ? span_matcher__sample(m, &at, 7, &h->sampled[now]) : 0;
	}
	if (what < 5 || !h->depth[thread]) {
		h->stack[thread][h->depth[thread]++] = now;
		return recorded ? span_matcher__begin(m, &at, "a", 1) : 0;
	}
	h->true_end[h->stack[thread][--h->depth[thread]]] = now;
	return recorded ? min(span_matcher__end(m, &at), 0) : 0;
}

static bool history__agrees(const struct history *h, const struct span *span)
{
	struct span_usage want = {};
	size_t next = span->own.first;

	for (u64 t = span->begin_ns; t < span->end_ns; t++) {
		want.running_ns += h->state[t][span->tid - 1] == SPAN_TASK_RUNNING;
		want.preempted_ns += h->state[t][span->tid - 1] == SPAN_TASK_PREEMPTED;
		if (h->sampled[t] != span->tid)
			continue;

		want.weight += 7;
		want.nr_samples++;
		if (next == span->own.end ||
		    span->own.track->samples[next++].what != &h->sampled[t])
			return false;
	}
	return h->true_end[span->begin_ns] == span->end_ns && next == span->own.end &&
	       !memcmp(&want, &span->usage, sizeof(want));
}

/* With @lossy, each buffer is now and then full for a while. */
static int history__play(struct history *h, struct span_matcher *m, bool lossy)
{
	u64 full_until[2] = {}, nr_lost[2] = {}, until_ns;
	int err = 0;

	for (u64 now = 1; now <= NR_TICKS && !err; now++) {
		int cpu = rand_r(&h->seed) % 2;
		bool full;

		if (lossy && rand_r(&h->seed) % 200 == 0)
			full_until[cpu] = now + rand_r(&h->seed) % 40;
		full = now < full_until[cpu];

		if (full) {
			nr_lost[cpu]++;
			err = span_losses__total(&h->losses, cpu, 1, true);
		} else if (nr_lost[cpu]) {
			err = span_losses__lost(&h->losses, cpu, now - 1, nr_lost[cpu],
						&until_ns) ?:
			      span_matcher__lost(m, until_ns);
			nr_lost[cpu] = 0;
		}
		if (!full)
			err = err ?: span_losses__record(&h->losses, cpu, now, 0);
		err = err ?: history__tick(h, m, now, !full);
	}
	return err ?: span_losses__finish(&h->losses, &until_ns);
}

static int check_history(unsigned int seed, bool lossy)
{
	const struct span_ops ops = { .ended = keep_span };
	struct history *h = calloc(1, sizeof(*h));
	struct span_matcher *m = span_matcher__new(&ops, h);
	size_t nr_true = 0, nr_right = 0;

	TEST_ASSERT_VAL("no memory", h && m);
	pr_debug2("seed %u\n", seed);
	h->seed = seed;
	TEST_ASSERT_VAL("failed to play", !history__play(h, m, lossy));

	for (size_t i = 0; i < h->nr_found; i++) {
		const struct span *span = &h->found[i];

		if (span_losses__overlap(&h->losses, span->begin_ns, span->end_ns))
			continue;
		TEST_ASSERT_VAL("a span that never was", history__agrees(h, span));
		nr_right++;
	}
	for (size_t t = 0; t <= NR_TICKS; t++)
		nr_true += !!h->true_end[t];
	TEST_ASSERT_VAL("spans are missing", lossy ? nr_right > nr_true / 3 : nr_right == nr_true);

	span_matcher__delete(m);
	span_losses__exit(&h->losses);
	free(h);
	return TEST_OK;
}

static int test__random(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int seed = 0; seed < 200; seed++)
		TEST_ASSERT_VAL("history", check_history(seed, seed % 2) == TEST_OK);
	return TEST_OK;
}

/* A CPU that stays idle after its loss does not spoil the rest of the run. */
static int test__late_loss(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct span_losses losses = {};
	int err = span_losses__record(&losses, 0, 100, 1);
	u64 until_ns;

	for (size_t round = 1; round < 10; round++)
		err |= span_losses__record(&losses, 1, 100 * round + 10, round);
	err |= span_losses__lost(&losses, 0, 1000, 5, &until_ns);
	TEST_ASSERT_VAL("the end of the loss", !err && until_ns == 410);

	TEST_ASSERT_VAL("finish", !span_losses__finish(&losses, &until_ns) && !until_ns);
	TEST_ASSERT_VAL("before", !span_losses__overlap(&losses, 50, 100));
	TEST_ASSERT_VAL("during", span_losses__overlap(&losses, 400, 500));
	TEST_ASSERT_VAL("after", !span_losses__overlap(&losses, 410, 900));
	span_losses__exit(&losses);
	return TEST_OK;
}

static bool glob_matches(const char *glob, const char *name)
{
	return span_globs__match(&(struct span_globs){ &glob, 1 }, name);
}

static int test__names(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *name, *folded, *first_word;
	} names[] = {
		{ "", "", "" },
		{ "decade", "decade", "decade" },
		{ "request 4711", "request *", "request *" },
		{ "req-1-22", "req-*-*", "req-1-22" },
		{ "GET /user/17/cart", "GET /user/*/cart", "GET *" },
		{ "/api/v2", "/api/v*", "/api/*" },
		{ "job:9f86d081 at 0xdead", "job:* at *", "job:*" },
		{ "tx 123e4567-e89b-12d3-a456-426614174000!", "tx *!", "tx *" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *folded = span_name__fold(names[i].name);
		char *first_word = span_name__first_word(names[i].name);

		TEST_ASSERT_VAL(names[i].name, folded && !strcmp(folded, names[i].folded));
		TEST_ASSERT_VAL(names[i].name,
				first_word && !strcmp(first_word, names[i].first_word));
		TEST_ASSERT_VAL(names[i].name, glob_matches(folded, names[i].name));
		TEST_ASSERT_VAL("intern",
				span_name__intern(folded) == span_name__intern(names[i].folded));
		free(folded);
		free(first_word);
	}

	TEST_ASSERT_VAL("whole name", !glob_matches("request 47", "request 4711"));
	TEST_ASSERT_VAL("class", glob_matches("request [0-9]", "request 4"));
	TEST_ASSERT_VAL("literal", glob_matches("GET /?a[0]=1", "GET /?a[0]=1"));
	TEST_ASSERT_VAL("as shown", glob_matches("a\\x1bb", "a\033b"));
	return TEST_OK;
}

static struct test_case tests__span_matcher[] = {
	TEST_CASE("Span matching: scripts", scripts),
	TEST_CASE("Span matching: nesting past the limit", depth),
	TEST_CASE("Span matching: random histories and losses", random),
	TEST_CASE("Span matching: a loss that is reported late", late_loss),
	TEST_CASE("Span matching: names", names),
	{ .name = NULL, }
};

struct test_suite suite__span_matcher = {
	.desc = "Span matching",
	.test_cases = tests__span_matcher,
};

// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "tests/tests.h"
#include "util/debug.h"
#include "util/marker/grammar.h"
#include "util/span/loss.h"
#include "util/span/matcher.h"
#include "util/span/name.h"

/* The tables leave out what is zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/*
 * A script is steps of "TIME TID OP [ARG]"; thread 12 belongs to process 10.
 *
 *   m           a marker whose text is ARG
 *   B, E        short for a begin named ARG and a plain end
 *   S, F, R, A  short for those markers, named ARG, with pid 1 and cookie 7
 *   f, e, x     this task is forked by thread ARG; it execs; it exits
 *   r, p, b     it starts running, is preempted, blocks
 *   s           a sample; ? also shows the innermost span, as "<name>"
 *   L, l        its markers are hidden until time ARG: any number, or one
 *
 * Each span that ends is shown as "name:begin-end", then a letter if it is not
 * complete and, if the script wants them, "(running,preempted,samples)" or
 * "[running,suspended,unknown,shared,samples]".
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
	{ "1 10 S a;2 10 S a;3 10 F a;4 10 S a;5 10 F a", "a:1-2a a:2-3 a:4-5" },
	{ "1 10 m G|1|disk|a|7;2 10 m G|1|net|b|7;3 10 m H|1|disk|7;4 10 m H|1|net|b|7",
	  "a:1-3 b:2-4" },
	{ "1 10 B a;2 20 f 10;3 30 f 20;4 31 f 30;5 31 ?;6 10 B b;7 20 ?;8 10 E;9 10 E;10 20 ?",
	  "<a> <a> b:6-8 a:1-9 <>" },

	/* Containers whose markers name the same pid, side by side or one inside the other */
	{ "1 10 S a;2 20 S a;3 10 F a;4 20 F a", "a:1-3 a:2-4" },
	{ "1 10 S a;2 20 F a;3 10 F a", "a:1-3", 1, 0 },
	{ "1 10 S a;2 20 f 10;3 20 F a;4 10 F a", "a:1-4", 0, 1 },
	/* A script whose children write for it: in a container, and outside one */
	{ "1 20 f 10;2 20 S a;3 20 x;4 30 f 10;5 30 ?;6 40 f 10;7 40 F a", "<a> a:2-7" },
	{ "1 20 f 10;2 20 m S|10|a|1;3 10 ?;4 30 f 10;5 40 f 30;6 40 m F|10|a|1", "<a> a:2-6" },

	/* Forgotten ends */
	{ "1 10 B r1;2 10 B r2;3 10 E", "r2:2-3 r1:1-99n" },
	{ "1 10 B a;2 10 B b;3 10 m E|10|a", "b:2-3n a:1-3" },
	{ "1 10 B a;2 10 B b;3 10 m E||#1/2", "b:2-3n a:1-3" },
	{ "1 10 B r1;2 10 B r2;3 10 E;4 10 L 6;7 10 E", "r2:2-3 r1:1-4n", 0, 1 },

	/* After a gap, only an end that names its begin completes a span. */
	{ "1 10 B a;3 10 L 5;6 10 E;7 10 B b;8 10 E", "a:1-3l b:7-8", 0, 1 },
	{ "1 10 B a;2 10 L 3;4 10 B b;6 10 E;7 10 ?;8 10 E", "b:4-6 <> a:1-2l", 0, 1 },
	{ "1 10 B a;3 10 l 5;6 10 E", "a:1-6l" },
	{ "1 10 B a;3 10 L 5;6 10 m E||#1", "a:1-6" },
	{ "1 10 B a;3 10 L 5;6 10 m E||#2", "a:1-3l", 0, 1 },
	{ "1 10 e;2 10 B a;3 10 L 5;6 10 m E||#4;7 10 m E||#1/4", "a:2-7", 0, 1 },
	{ "1 10 B a;2 10 m E||#8;3 10 B b;4 10 L 5;6 10 m E||#12", "a:1-2 b:3-4l", 0, 1 },
	{ "1 10 S a;3 11 L 5;6 10 F a", "a:1-3l" },
	{ "1 10 S a;3 20 L 5;6 10 F a", "a:1-6" },
	{ "1 10 m S|1|a|8098879504895705089;3 10 L 5;6 10 m F|1|a|8098879504895705089", "a:1-6" },
	/* The numbers show a gap that nothing else tells of, but not for two counters. */
	{ "1 10 B a;2 10 m E||#1;3 10 B b;9 10 m E||#5", "a:1-2 b:3-3l", 1, 0 },
	{ "1 10 B a;2 10 B b;3 10 E;4 10 m E||#1", "b:2-3 a:1-4" },

	{ "1 10 B a;2 10 s;3 10 p;6 10 r;7 11 s;8 10 b;20 10 r;21 10 E", "a:1-21(5,3,1)" },
	/* Several tasks are running while any of them is. */
	{ "1 10 S a;2 11 r;3 10 b;4 11 s;5 11 p;7 10 r;8 10 F a", "a:1-8(5,2,1)" },
	{ "1 10 B a;2 20 f 10;3 10 b;5 20 r;6 20 s;9 20 x;12 10 r;13 10 E", "a:1-13(7,2,1)" },

	/* Spans that share a process, and those that threads enter */
	{ "1 10 S a;3 10 S b;4 10 s;6 10 F a;7 10 F b", "a:1-6[5,0,0,3,1] b:3-7[4,0,0,3,1]" },
	{ "1 10 S a;1 10 S b;2 11 R a;3 11 s;4 11 R b;5 10 s;7 11 m Y|;8 12 R a;9 12 F a;9 12 F b",
	  "a:1-9[3,5,0,0,1] b:1-9[3,5,0,0,0]" },
	{ "1 10 S a;1 10 R a;2 10 S b;2 10 A b;3 10 ?;3 11 ?;4 10 F b;5 10 ?;6 10 F a",
	  "<b> <> b:2-4[2,0,0,0,1] <a> a:1-6[5,0,0,0,2]" },
	{ "1 10 S a;1 10 R a;2 20 f 10;3 10 m Y|;3 20 r;4 20 s;5 20 x;8 10 F a",
	  "a:1-8[4,3,0,0,1]" },
	{ "1 10 S a;1 10 R a;2 10 m Y|;3 10 l 4;6 10 R a;7 10 F a", "a:1-7[2,1,3,0,0]" },
};

struct output {
	char		text[256];
	size_t		len;
	const char	*want;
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
	static const char * const fates[] = { "", "o", "x", "a", "l", "n" };
	const struct span_usage *u = &span->usage;
	struct output *out = ctx;

	output__add(out, " %s:%d-%d%s", span->name, (int)span->begin_ns, (int)span->end_ns,
		    fates[span->fate]);
	if (strchr(out->want, '('))
		output__add(out, "(%d,%d,%d)", (int)u->running_ns, (int)u->preempted_ns,
			    (int)u->nr_samples);
	if (strchr(out->want, '['))
		output__add(out, "[%d,%d,%d,%d,%d]", (int)u->running_ns, (int)u->suspended_ns,
			    (int)u->unknown_ns, (int)u->shared_ns, (int)u->nr_samples);
	return 0;
}

static int write_marker(struct span_matcher *m, const struct span_stamp *at, const char *text)
{
	struct marker marker;

	marker__parse(&marker, text, strlen(text));
	return span_matcher__marker(m, at, &marker, false);
}

static int hide_markers(struct span_matcher *m, const struct span_stamp *at, u64 until_ns, u8 nr)
{
	const struct gap_edge edges[] = {
		{ at->time_ns, at->pid, at->tid, GAP_MARKERS_HIDDEN, 0, GAP_LOST, nr },
		{ until_ns, at->pid, at->tid, GAP_MARKERS_KNOWN },
	};

	span_matcher__foresee(m, edges, ARRAY_SIZE(edges));
	return span_matcher__advance(m, until_ns);
}

static int run_step(struct span_matcher *m, const char *step, struct output *out)
{
	char op, arg[32] = "", text[48];
	const struct span *span;
	struct span_stamp at;

	if (sscanf(step, "%" SCNu64 " %d %c %31[^;]", &at.time_ns, &at.tid, &op, arg) < 3)
		return -1;
	at.pid = at.tid / 10 * 10;

	switch (op) {
	case 'm':
		return write_marker(m, &at, arg);
	case 'f':
		return span_matcher__fork(m, &at, atoi(arg) / 10 * 10, atoi(arg));
	case 'e':
		return span_matcher__exec(m, &at);
	case 'x':
		return span_matcher__exit(m, &at);
	case 'r':
		return span_matcher__switch(m, &at, SPAN_TASK_RUNNING);
	case 'p':
		return span_matcher__switch(m, &at, SPAN_TASK_PREEMPTED);
	case 'b':
		return span_matcher__switch(m, &at, SPAN_TASK_BLOCKED);
	case 'L':
	case 'l':
		return hide_markers(m, &at, atoi(arg), op == 'l' ? 1 : 2);
	case '?':
		span = span_matcher__innermost(m, at.pid, at.tid);
		output__add(out, " <%s>", span ? span->name : "");
		if (!!span != span_matcher__selected(m, at.pid, at.tid))
			return -1;
		fallthrough;
	case 's':
		return span_matcher__sample(m, &at, 1, NULL);
	default:
		scnprintf(text, sizeof(text), "%c|1|%s%s", op, arg, strchr("BE", op) ? "" : "|7");
		return write_marker(m, &at, text);
	}
}

static bool select_all(void *ctx __maybe_unused, const char *name __maybe_unused)
{
	return true;
}

static bool run_script(const struct script *script)
{
	const struct span_ops ops = { .select = select_all, .ended = show_span };
	struct output out = { .want = script->want };
	struct span_matcher *m = span_matcher__new(&ops, &out);
	const struct span_counts *counts;
	bool ok = m;

	for (const char *step = script->steps; ok && *step; step += *step == ';') {
		ok = !run_step(m, step, &out);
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

/* Threads move among CPUs at random, one event a tick, and are checked against their history. */
#define NR_THREADS	3
#define NR_BUFFERS		3
#define NR_TICKS	2000

/* @text is a marker's, or empty for a sample or a switch. @nr_lost come before it. */
struct tick {
	struct loss_record	record;
	char			text[24];
	bool			recorded;
	u64			nr_lost;
	u8			state[NR_THREADS];
	u64			true_end;
};

struct walker {
	int	cpu;
	int	depth;
	int	nr_begins;
	int	serials[NR_TICKS];
	u64	begins[NR_TICKS];
};

struct history {
	unsigned int		seed;
	bool			numbered;
	struct span_losses	losses;
	struct tick		ticks[NR_TICKS + 1];
	struct walker		threads[NR_THREADS];
	size_t			nr_complete;
	size_t			nr_wrong;
};

static void history__act(struct history *h, u64 now)
{
	const int i = rand_r(&h->seed) % NR_THREADS, what = rand_r(&h->seed) % 16;
	struct walker *thread = &h->threads[i];
	struct tick *tick = &h->ticks[now];
	u8 *state = &tick->state[i];

	memcpy(tick->state, tick[-1].state, NR_THREADS);
	tick->record = (struct loss_record){ now, 1, i + 1, LOSS_RUNS };
	if (*state != SPAN_TASK_RUNNING) {
		*state = SPAN_TASK_RUNNING;
		tick->record.kind = LOSS_SWITCH_IN;
		thread->cpu = rand_r(&h->seed) % NR_BUFFERS;
	} else if (what < 2) {
		*state = what ? SPAN_TASK_PREEMPTED : SPAN_TASK_BLOCKED;
		tick->record.kind = what ? LOSS_PREEMPTED : LOSS_BLOCKS;
	} else if (what < 6 || (what < 11 && !thread->depth)) {
		scnprintf(tick->text, sizeof(tick->text), "B||a");
		thread->serials[thread->depth] = ++thread->nr_begins;
		thread->begins[thread->depth++] = now;
	} else if (what < 11) {
		h->ticks[thread->begins[--thread->depth]].true_end = now;
		scnprintf(tick->text, sizeof(tick->text), h->numbered ? "E||#%d/%d" : "E",
			  thread->serials[thread->depth], thread->nr_begins);
	}
	tick->record.buffer = span_losses__buffer(&h->losses, thread->cpu, GAP_LOST);
}

/* With @lossy, each buffer is now and then full for a while. */
static int history__record(struct history *h, bool lossy)
{
	u64 full_until[NR_BUFFERS] = {}, nr_lost[NR_BUFFERS] = {};
	int err = 0;

	for (u64 now = 1; now <= NR_TICKS && !err; now++) {
		struct tick *tick = &h->ticks[now];
		int cpu;

		history__act(h, now);
		cpu = h->threads[tick->record.tid - 1].cpu;
		if (lossy && now > 50 && rand_r(&h->seed) % 200 == 0)
			full_until[cpu] = now + rand_r(&h->seed) % 40;

		tick->recorded = now >= full_until[cpu];
		if (!tick->recorded) {
			nr_lost[cpu]++;
			tick->record.buffer->nr_total++;
			continue;
		}
		if (nr_lost[cpu])
			err = span_losses__lost(&h->losses, &tick->record, nr_lost[cpu]);
		nr_lost[cpu] = 0;
		err = err ?: span_losses__survey(&h->losses, &tick->record, 0);
	}

	err = err ?: span_losses__settle(&h->losses);
	for (u64 now = 1; now <= NR_TICKS && !err; now++) {
		if (h->ticks[now].recorded)
			err = span_losses__follow(&h->losses, &h->ticks[now].record);
	}
	return err ?: span_losses__finish(&h->losses);
}

static int history__replay(struct history *h, struct span_matcher *m)
{
	int err = 0;

	span_matcher__foresee(m, h->losses.edges, h->losses.nr_edges);
	for (struct tick *tick = h->ticks + 1; tick <= h->ticks + NR_TICKS && !err; tick++) {
		const struct span_stamp at = { tick->record.time_ns, 1, tick->record.tid };

		if (!tick->recorded)
			continue;
		if (span_matcher__advance(m, at.time_ns))
			return -1;
		if (*tick->text)
			err = write_marker(m, &at, tick->text);
		else if (tick->record.kind == LOSS_RUNS)
			err = span_matcher__sample(m, &at, 7, tick);
		else
			err = span_matcher__switch(m, &at, tick->state[at.tid - 1]);
	}
	return err ?: span_matcher__finish(m, h->losses.end_ns);
}

/* No state may have more time than it truly had, and every sample that was kept is there. */
static int check_span(void *ctx, struct span *span)
{
	const struct span_usage *usage = &span->usage;
	struct history *h = ctx;
	const u64 true_end = h->ticks[span->begin_ns].true_end;
	u64 in_state[3] = {};
	size_t next = span->own.first;
	bool ok = span->fate == SPAN_COMPLETE ? span->end_ns == true_end :
						!true_end || span->end_ns <= true_end;

	if (span->fate != SPAN_COMPLETE && span->fate != SPAN_RECORDS_LOST)
		return 0;

	for (const struct tick *t = &h->ticks[span->begin_ns]; t < &h->ticks[span->end_ns]; t++) {
		in_state[t->state[span->tid - 1]]++;
		if (t->recorded && t->record.tid == span->tid &&
		    t->record.kind == LOSS_RUNS && !*t->text)
			ok &= next < span->own.end && span->own.track->samples[next++].what == t;
	}
	ok &= usage->running_ns <= in_state[SPAN_TASK_RUNNING] &&
	      usage->preempted_ns <= in_state[SPAN_TASK_PREEMPTED] &&
	      span->end_ns - span->begin_ns - usage->running_ns - usage->preempted_ns -
	      usage->unknown_ns <= in_state[SPAN_TASK_BLOCKED];
	ok &= !usage->unknown_ns || span->gaps == GAP_LOST;

	if (!ok)
		pr_debug("%d-%d, fate %d, truly ended at %d\n", (int)span->begin_ns,
			 (int)span->end_ns, span->fate, (int)true_end);
	h->nr_wrong += !ok;
	h->nr_complete += span->fate == SPAN_COMPLETE;
	return 0;
}

static int check_history(unsigned int seed, bool lossy, bool numbered)
{
	const struct span_ops ops = { .ended = check_span };
	struct history *h = calloc(1, sizeof(*h));
	struct span_matcher *m = span_matcher__new(&ops, h);
	size_t nr_true = 0;

	TEST_ASSERT_VAL("no memory", h && m);
	pr_debug2("seed %u\n", seed);
	h->seed = seed;
	h->numbered = numbered;
	span_losses__init(&h->losses);
	h->losses.has_switches = true;
	TEST_ASSERT_VAL("failed to play", !history__record(h, lossy) && !history__replay(h, m));

	for (size_t t = 0; t <= NR_TICKS; t++)
		nr_true += !!h->ticks[t].true_end;
	TEST_ASSERT_VAL("a span that never was", !h->nr_wrong);
	TEST_ASSERT_VAL("spans are missing",
			lossy ? h->nr_complete > nr_true / 2 : h->nr_complete == nr_true);

	span_matcher__delete(m);
	span_losses__exit(&h->losses);
	free(h);
	return TEST_OK;
}

static int test__random(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (unsigned int seed = 0; seed < 400; seed++)
		TEST_ASSERT_VAL("history", check_history(seed, seed % 8 > 1, seed % 2) == TEST_OK);
	return TEST_OK;
}

/* A CPU that stays idle after its loss does not spoil the rest of the run. */
static int test__late_loss(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct loss_record idle = { 100 }, busy = {};
	struct span_losses losses;
	unsigned int causes = 0;
	int err;

	span_losses__init(&losses);
	idle.buffer = span_losses__buffer(&losses, 0, GAP_LOST);
	busy.buffer = span_losses__buffer(&losses, 1, GAP_LOST);
	err = span_losses__survey(&losses, &idle, 1);
	for (size_t round = 1; round < 10; round++) {
		busy.time_ns = 100 * round + 10;
		err |= span_losses__survey(&losses, &busy, round);
	}
	idle.time_ns = 1000;
	err |= span_losses__lost(&losses, &idle, 5) | span_losses__settle(&losses);

	TEST_ASSERT_VAL("before", !err && !span_losses__overlap(&losses, 50, 100, &causes));
	TEST_ASSERT_VAL("after", !span_losses__overlap(&losses, 410, 900, &causes));
	TEST_ASSERT_VAL("during", span_losses__overlap(&losses, 0, 900, &causes) == 310);
	TEST_ASSERT_VAL("cause", causes == GAP_LOST);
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
	TEST_CASE("Span matching: random histories and losses", random),
	TEST_CASE("Span matching: a loss that is reported late", late_loss),
	TEST_CASE("Span matching: names", names),
	{ .name = NULL, }
};

struct test_suite suite__span_matcher = {
	.desc = "Span matching",
	.test_cases = tests__span_matcher,
};

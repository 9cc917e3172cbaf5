// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "debug.h"
#include "util/latency/explain.h"
#include "util/latency/patterns.h"
#include "util/latency/result.h"
#include "tests/tests.h"

#define US	1000ULL
#define MS	(1000 * US)
#define SEC	(1000 * MS)
#define ALL_KNOWN (PERF_HWLAT_KNOWN_NMI | PERF_HWLAT_KNOWN_SMI | PERF_HWLAT_KNOWN_STEAL)

static unsigned short seed[3];

static void reseed(unsigned short value)
{
	seed[0] = 0x330e;
	seed[1] = value * 7919;
	seed[2] = value;
}

static u64 between(u64 low, u64 high)
{
	return low + erand48(seed) * (high - low);
}

/* The options that a case leaves out are NULL. */
#define ARGS(...)	{ .simultaneous = false, .duration = __VA_ARGS__ }

static int parse(struct latency_settings *settings, struct latency_args args)
{
	args.cpu_list = args.cpu_list ?: "0";
	return latency_settings__parse(settings, &args);
}

static int test__options(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The arguments are duration, window, width, threshold and hardlimit. */
	static const struct {
		struct latency_args args;
		u64 want[5];
	} cases[] = {
		{ {}, { 5 * SEC, 20 * MS, 10 * MS, 10 * US, 10 * US } },
		{ ARGS("15s", "10s", "950ms", "20"),
		  { 15 * SEC, 10 * SEC, 950 * MS, 20 * US, 20 * US } },
		{ ARGS("120", "1000000", "500", "5", "50"),
		  { 120 * SEC, SEC, 500 * US, 5 * US, 50 * US } },
		{ ARGS("2m", "2s"), { 120 * SEC, 2 * SEC, 500 * MS, 10 * US, 10 * US } },
		{ ARGS("1h", "100ms"), { 3600 * SEC, 100 * MS, 50 * MS, 10 * US, 10 * US } },
		{ ARGS("1d", NULL, "20ms"), { 86400 * SEC, SEC, 20 * MS, 10 * US, 10 * US } },
		{ ARGS("1w", NULL, "3s"), { 604800 * SEC, 6 * SEC, 3 * SEC, 10 * US, 10 * US } },
		{ ARGS("1.5", NULL, NULL, "250ns", "0.3 MS"),
		  { 1500 * MS, 20 * MS, 10 * MS, 250, 300 * US } },
		{ ARGS("1m30s", NULL, NULL, NULL, "1m30s"),
		  { 90 * SEC, 20 * MS, 10 * MS, 10 * US, 90 * SEC } },
		{ { .hardlimit = "3" }, { 5 * SEC, 20 * MS, 10 * MS, 3 * US, 3 * US } },
		{ { .threshold = "7", .hardlimit = "0" },
		  { 5 * SEC, 20 * MS, 10 * MS, 7 * US, 7 * US } },
	};
	struct latency_settings s;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const u64 *want = cases[i].want;

		pr_debug("case %zu\n", i);
		TEST_ASSERT_VAL("refused", !parse(&s, cases[i].args));
		TEST_ASSERT_VAL("duration", s.duration_ns == want[0]);
		TEST_ASSERT_VAL("window", s.window_ns == want[1]);
		TEST_ASSERT_VAL("width", s.width_ns == want[2]);
		TEST_ASSERT_VAL("threshold", s.threshold_ns == want[3]);
		TEST_ASSERT_VAL("hard limit", s.hardlimit_ns == want[4]);
	}

	TEST_ASSERT_VAL("refused", !parse(&s, (struct latency_args) { .cpu_list = "0-2,1, 9" }));
	TEST_ASSERT_VAL("CPUs", s.cpus[0] == 0x207 && latency_settings__nr_cpus(&s) == 4);
	return TEST_OK;
}

static int test__refusals(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const char * const times[] = {
		"", "0", "-1", "s", ".", "0x10", "inf", "nan", "1.2.3", "5x", "1ss",
		"0.1ns", "53w", "99999999999999999999999",
	};
	static const char * const lists[] = {
		"", "a", "-1", "1-", "2-1", "0,", ",0", "0;1", "0-1-2", "8192", "0-99999999999",
	};
	struct latency_settings s;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		TEST_ASSERT_VAL("duration",
				parse(&s, (struct latency_args) { .duration = times[i] }));
		TEST_ASSERT_VAL("width", parse(&s, (struct latency_args) { .width = times[i] }));
		TEST_ASSERT_VAL("threshold",
				parse(&s, (struct latency_args) { .threshold = times[i] }));
	}
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		TEST_ASSERT_VAL("list", parse(&s, (struct latency_args) { .cpu_list = lists[i] }));
	TEST_ASSERT_VAL("width over window",
			parse(&s, (struct latency_args) { .window = "1s", .width = "2s" }));
	return TEST_OK;
}

static int test__plan(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		struct latency_args args;
		struct latency_plan want;
	} cases[] = {
		{ {}, { 10 * MS, 20 * MS, false } },
		{ ARGS("15", "10s", "950ms"), { 95 * MS, SEC, false } },
		{ ARGS("15", "1s", "900ms"), { 100 * MS, 111111111, false } },
		{ ARGS("15", "1s", "1s"), { 100 * MS, 111111111, true } },
		{ ARGS("15", "200", "100"), { 100 * US, 1100 * US, true } },
		{ ARGS("1", "1s", "500ms", .cpu_list = "0-99"), { 10 * MS, 20 * MS, false } },
	};
	struct latency_settings s;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct latency_plan plan;

		pr_debug("case %zu\n", i);
		TEST_ASSERT_VAL("refused", !parse(&s, cases[i].args));
		plan = latency_settings__plan(&s);
		TEST_ASSERT_VAL("width", plan.width_ns == cases[i].want.width_ns);
		TEST_ASSERT_VAL("cycle", plan.cycle_ns == cases[i].want.cycle_ns);
		TEST_ASSERT_VAL("capped", plan.capped == cases[i].want.capped);
	}
	return TEST_OK;
}

static int test__causes(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		unsigned int known, nmi, smi;
		u64 steal_ns;
		enum latency_cause want;
	} cases[] = {
		{ ALL_KNOWN, 0, 0, 0,		LATENCY_CAUSE_UNKNOWN },
		{ ALL_KNOWN, 1, 0, 0,		LATENCY_CAUSE_NMI },
		{ ALL_KNOWN, 0, 2, 0,		LATENCY_CAUSE_SMI },
		{ ALL_KNOWN, 1, 1, 0,		LATENCY_CAUSE_SMI },
		{ ALL_KNOWN, 0, 0, 990 * US,	LATENCY_CAUSE_STEAL },
		{ ALL_KNOWN, 0, 0, 2 * MS,	LATENCY_CAUSE_STEAL },
		{ ALL_KNOWN, 1, 1, 600 * US,	LATENCY_CAUSE_STEAL },
		{ ALL_KNOWN, 0, 0, 20 * US,	LATENCY_CAUSE_UNKNOWN },
		{ ALL_KNOWN, 1, 0, 20 * US,	LATENCY_CAUSE_NMI },
		{ PERF_HWLAT_KNOWN_NMI, 0, 5, MS, LATENCY_CAUSE_UNKNOWN },
		{ 0, 1, 1, MS,			LATENCY_CAUSE_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct perf_hwlat summary = { .known = cases[i].known };
		const struct perf_hwlat_gap gap = {
			.duration_ns	= MS,
			.nmi		= cases[i].nmi,
			.smi		= cases[i].smi,
			.steal_ns	= cases[i].steal_ns,
		};

		pr_debug("case %zu\n", i);
		TEST_ASSERT_VAL("cause",
				latency_gap__classify(&gap, &summary).cause == cases[i].want);
	}
	return TEST_OK;
}

static int cmp_u64(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

static int test__histogram(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static u64 values[2000];

	for (int round = 0; round < 50; round++) {
		struct latency_histogram hist = {};
		size_t nr;

		reseed(round);
		nr = between(1, ARRAY_SIZE(values));
		for (size_t i = 0; i < nr; i++) {
			unsigned int bin;

			values[i] = exp(erand48(seed) * (round % 25 + 1));
			bin = latency_bin__of(values[i]);
			TEST_ASSERT_VAL("bin", latency_bin__edge_ns(bin) <= values[i] &&
					values[i] < latency_bin__edge_ns(bin + 1));
			TEST_ASSERT_VAL("add", !latency_histogram__add(&hist, values[i]));
		}
		qsort(values, nr, sizeof(*values), cmp_u64);

		for (unsigned int permille = 1; permille <= 1000; permille += 37) {
			u64 exact = values[DIV_ROUND_UP(nr * permille, 1000) - 1];
			u64 got = length_histogram__percentile(&hist.lengths, permille);

			TEST_ASSERT_VAL("percentile", got >= exact && got <= exact + exact / 100);
		}
		length_histogram__exit(&hist.lengths);
	}
	return TEST_OK;
}

static int start(struct latency_result *result, const char *cpus)
{
	struct latency_settings settings;

	return parse(&settings, (struct latency_args) { .cpu_list = cpus }) ?:
	       latency_result__init(result, &settings);
}

static void add_gap(struct latency_result *result, unsigned int cpu, u64 mono_ns, u64 duration_ns)
{
	const struct perf_hwlat_gap raw = { .mono_ns = mono_ns, .duration_ns = duration_ns };
	const struct perf_hwlat summary = { .cpu = cpu };
	struct latency_gap gap = latency_gap__classify(&raw, &summary);

	latency_result__add_gap(result, &gap);
}

static int test__verdict(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		u64 max_ns;
		const char *cpus;
		bool interrupted;
		enum latency_obstacle obstacle;
		enum latency_verdict want;
	} cases[] = {
		{ 10 * US,	"0",	false,	0,			LATENCY_PASS },
		{ 10 * US + 1,	"0",	false,	0,			LATENCY_FAIL },
		{ 10 * US,	"0,1",	false,	0,			LATENCY_INCONCLUSIVE },
		{ 10 * US + 1,	"0,1",	false,	0,			LATENCY_FAIL },
		{ 10 * US,	"0",	true,	0,			LATENCY_INCONCLUSIVE },
		{ 10 * US + 1,	"0",	true,	0,			LATENCY_FAIL },
		{ 10 * US,	"0",	false,	LATENCY_OBSTACLE_LOST,	LATENCY_INCONCLUSIVE },
		{ 10 * US + 1,	"0",	false,	LATENCY_OBSTACLE_LOST,	LATENCY_FAIL },
	};
	static struct latency_window window;
	struct latency_result result;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		window.summary = (struct perf_hwlat) { .loops = 1, .max_ns = cases[i].max_ns };
		window.obstacle = cases[i].obstacle;
		TEST_ASSERT_VAL("start", !start(&result, cases[i].cpus));
		TEST_ASSERT_VAL("add", !latency_result__add(&result, &window));
		result.interrupted = cases[i].interrupted;
		TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));
		TEST_ASSERT_VAL("verdict", latency_result__verdict(&result) == cases[i].want);
		latency_result__exit(&result);
	}
	return TEST_OK;
}

static int test__resolution(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct latency_cpu cpu = {
		.loops = 1001, .gaps = 1, .sum_ns = MS + 12000, .gap_sum_ns = MS, .counter_hz = 3e9,
	};

	TEST_ASSERT_VAL("the loop, without its gaps", latency_cpu__resolution_ns(&cpu) == 12);
	cpu.counter_hz = 25000000;
	TEST_ASSERT_VAL("a coarse counter", latency_cpu__resolution_ns(&cpu) == 40);
	return TEST_OK;
}

static int test__cap(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const u64 total = 3 * LATENCY_MAX_LISTED + 1;
	struct latency_result result;

	TEST_ASSERT_VAL("start", !start(&result, "0"));
	reseed(1);
	/* Every length from 1 to total, shuffled. */
	for (u64 i = 0; i < total; i++)
		add_gap(&result, 0, i * MS + between(0, MS / 2), i * 7919 % total + 1);
	TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));

	TEST_ASSERT_VAL("counted", result.cpus[0].histogram.lengths.total == total);
	TEST_ASSERT_VAL("listed", result.nr_gaps == LATENCY_MAX_LISTED);
	for (unsigned int i = 0; i < result.nr_gaps; i++) {
		TEST_ASSERT_VAL("longest", result.gaps[i].duration_ns > total - LATENCY_MAX_LISTED);
		TEST_ASSERT_VAL("order", !i || result.gaps[i - 1].mono_ns < result.gaps[i].mono_ns);
	}
	latency_result__exit(&result);
	return TEST_OK;
}

static int test__stalls(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	DECLARE_BITMAP(cpus, LATENCY_MAX_CPUS);
	struct latency_result result;

	TEST_ASSERT_VAL("start", !start(&result, "0-3"));
	add_gap(&result, 2, SEC, 300 * US);
	add_gap(&result, 0, SEC + 2 * US, 310 * US);
	add_gap(&result, 3, SEC + 5 * US, 290 * US);
	/* Neither a short gap inside a long one nor a slight overlap is a stall. */
	add_gap(&result, 1, SEC + 3 * US, 20 * US);
	add_gap(&result, 0, 2 * SEC, 300 * US);
	add_gap(&result, 1, 2 * SEC + 200 * US, 300 * US);
	TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));

	TEST_ASSERT_VAL("one stall", result.nr_stalls == 1);
	TEST_ASSERT_VAL("its length", result.stalls[0].longest->duration_ns == 310 * US);
	latency_result__stall_cpus(&result, 0, cpus);
	TEST_ASSERT_VAL("its CPUs", cpus[0] == 0xd);
	latency_result__exit(&result);
	return TEST_OK;
}

/* A source of 300 us gaps, among gaps of 10 us to 1 ms at random times. */
struct scene {
	const char	*name;
	u64		period_ns;
	u64		jitter_ns;
	unsigned int	repeats;
	unsigned int	seen_pct;
	unsigned int	noise;
	unsigned int	nr_cpus;
	bool		in_step;
};

static unsigned int stage(struct latency_result *result, const struct scene *scene)
{
	u64 phases_ns[4] = {};
	unsigned int seen = 0;

	result->settings.simultaneous = true;
	result->elapsed_ns = scene->repeats * scene->period_ns;
	for (unsigned int cpu = 0; cpu < scene->nr_cpus; cpu++)
		result->cpus[cpu].sum_ns = result->elapsed_ns / 100 * scene->seen_pct;
	for (unsigned int cpu = 1; cpu < scene->nr_cpus && !scene->in_step; cpu++)
		phases_ns[cpu] = between(0, scene->period_ns);

	for (unsigned int i = 1; i <= scene->repeats; i++) {
		u64 at_ns = i * scene->period_ns + between(0, scene->jitter_ns);

		if (between(0, 100) >= scene->seen_pct)
			continue;
		for (unsigned int cpu = 0; cpu < scene->nr_cpus; cpu++)
			add_gap(result, cpu, at_ns + phases_ns[cpu], between(290 * US, 310 * US));
		seen += scene->in_step ? 1 : scene->nr_cpus;
	}
	for (unsigned int i = 0; i < scene->noise; i++)
		add_gap(result, between(0, scene->nr_cpus),
			between(0, scene->repeats * scene->period_ns),
			10 * US / (0.01 + erand48(seed)));
	return seen;
}

static bool near(u64 got_ns, u64 want_ns)
{
	return fabs((double)got_ns / want_ns - 1) < 0.005;
}

static int test__periods(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct scene scenes[] = {
		{ "four sightings",	SEC,	  MS,	   4,	 100, 0,    1, false },
		{ "half unseen",	SEC,	  MS,	   40,	 50,  0,    1, false },
		{ "mostly unseen",	64 * MS,  10 * US, 2000, 5,   0,    1, false },
		{ "jitter",		SEC,	  30 * MS, 30,	 90,  0,    1, false },
		{ "among noise",	SEC,	  MS,	   60,	 90,  2000, 1, false },
		{ "machine-wide",	32 * SEC, 10 * US, 10,	 100, 50,   4, true },
		{ "two phases",		SEC,	  10 * US, 20,	 100, 0,    2, false },
		{ "four phases",	SEC,	  10 * US, 20,	 100, 0,    4, false },
	};
	struct latency_result result;

	for (size_t i = 0; i < ARRAY_SIZE(scenes) * 10; i++) {
		const struct scene *scene = &scenes[i % ARRAY_SIZE(scenes)];
		const struct latency_period *found = &result.periods[0];
		unsigned int seen;

		reseed(i);
		TEST_ASSERT_VAL("start", !start(&result, "0-3"));
		seen = stage(&result, scene);
		TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));

		pr_debug("%s: %u periods, the first %" PRIu64 " ns, %u of %u sightings\n",
			 scene->name, result.nr_periods, found->period_ns, found->count, seen);
		TEST_ASSERT_VAL("one period", result.nr_periods == 1);
		TEST_ASSERT_VAL("period", near(found->period_ns, scene->period_ns));
		TEST_ASSERT_VAL("count", found->count >= seen * 3 / 4 && found->count <= seen + 3);
		TEST_ASSERT_VAL("length", found->mean_ns > 285 * US && found->mean_ns < 315 * US);
		latency_result__exit(&result);
	}
	return TEST_OK;
}

static int test__no_period(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct latency_result result;
	unsigned int alarms = 0;

	for (int i = 0; i < 400; i++) {
		const struct scene scene = { "noise", SEC, 0, 60, 0, 4 << i % 8, 2, false };

		reseed(i);
		TEST_ASSERT_VAL("start", !start(&result, "0-1"));
		stage(&result, &scene);
		TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));
		alarms += !!result.nr_periods;
		latency_result__exit(&result);
	}
	pr_debug("%u of 400 random runs got a period\n", alarms);
	TEST_ASSERT_VAL("false alarms", alarms <= 4);
	return TEST_OK;
}

/* Under a busy host, a guest's gaps all begin on one of the host's ticks. */
static int test__grid(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct latency_result result;

	TEST_ASSERT_VAL("start", !start(&result, "0"));
	result.elapsed_ns = 20 * SEC;
	result.cpus[0].sum_ns = 10 * SEC;
	reseed(1);
	for (u64 i = 0; i < 20; i++) {
		add_gap(&result, 0, i * SEC + between(0, 3) * 4 * MS, 3 * MS);
		add_gap(&result, 0, between(0, 5000) * 4 * MS, 100 * US);
	}
	TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));
	TEST_ASSERT_VAL("one period", result.nr_periods == 1);
	TEST_ASSERT_VAL("period", near(result.periods[0].period_ns, SEC));
	latency_result__exit(&result);
	return TEST_OK;
}

static int test__wild_times(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct latency_result result;

	for (int i = 0; i < 200; i++) {
		reseed(i);
		TEST_ASSERT_VAL("start", !start(&result, "0"));
		for (int gap = 0; gap < 6; gap++)
			add_gap(&result, 0, between(0, MS), US);
		add_gap(&result, 0, UINT64_MAX - between(0, MS), US);
		TEST_ASSERT_VAL("finish", !latency_result__analyze(&result));
		TEST_ASSERT_VAL("gaps", result.nr_gaps == 7);
		latency_result__exit(&result);
	}
	return TEST_OK;
}

#define EVENT(us, type, kind, name) \
	{ (us) * US, LATENCY_EVENT_##type, { LATENCY_KIND_##kind, name } }
#define IRQ(us)		EVENT(us, ENTER, IRQ, "timer")
#define SOFTIRQ(us)	EVENT(us, ENTER, SOFTIRQ, "RCU")
#define THREAD(us)	EVENT(us, SWITCH, THREAD, "hog")
#define OTHER(us, type)	EVENT(us, type, OTHER, "")

/* With a floor of 2 us */
static struct latency_window *explained_at(u64 threshold_ns, u64 length_ns, bool os, bool blind,
					   const struct latency_event *events, size_t nr)
{
	const struct latency_interval interval = { .end_ns = length_ns, .blind = blind };
	static struct latency_window window;

	memset(&window, 0, sizeof(window));
	window.summary = (struct perf_hwlat) {
		.threshold_ns = threshold_ns, .loops = 1, .sum_ns = length_ns,
	};
	window.floor_ns = 2 * US;
	latency_window__explain(&window, os, &interval, events, nr);
	return &window;
}

#define explained(...)	explained_at(10 * US, __VA_ARGS__)

static int test__explain(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The length, and what each LATENCY_KIND_* took of it, in microseconds */
	static const struct {
		const char *name;
		u64 length, took[LATENCY_NR_KINDS];
		struct latency_event events[8];
	} cases[] = {
		{ "a stall", 500, { 0, 0, 0, 0, 0, 500 }, {} },
		{ "a slow interrupt", 500, { 0, 500 }, { IRQ(2), OTHER(490, EXIT) } },
		{ "a stall that ends in a tick", 500, { 0, 22, 0, 0, 0, 478 },
		  { IRQ(480), OTHER(495, EXIT) } },
		{ "a slow way out", 500, { 0, 500 }, { IRQ(2), OTHER(9, EXIT) } },
		{ "a stall on the way out", 5009, { 0, 11, 0, 0, 0, 4998 },
		  { IRQ(2), OTHER(9, EXIT) } },
		{ "an interrupt in a softirq", 100, { 0, 30, 70 },
		  { IRQ(2), OTHER(8, EXIT), SOFTIRQ(10), IRQ(40), OTHER(60, EXIT),
		    OTHER(95, EXIT) } },
		{ "an interrupt in a thread", 9000, { 0, 120, 0, 8880 },
		  { IRQ(2), OTHER(8, EXIT), THREAD(20), IRQ(400), OTHER(500, EXIT),
		    OTHER(8990, RESUME) } },
		{ "an entry without an exit", 9000, { 0, 30, 0, 8970 },
		  { EVENT(2, ENTER_LEAF, IRQ, "irq_work"), THREAD(30), OTHER(8990, RESUME) } },
		{ "an exit without an entry", 500, { 500 }, { OTHER(490, EXIT) } },
		{ "an NMI", 50, { 0, 0, 0, 0, 50 }, { OTHER(45, NMI) } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const u64 *took = cases[i].took, length_ns = cases[i].length * US;
		const u64 outside_ns = (took[LATENCY_KIND_HARDWARE] + took[LATENCY_KIND_NMI]) * US;
		u64 parts[LATENCY_NR_KINDS] = {}, noise[LATENCY_NR_KINDS] = {};
		const struct latency_window *w;
		size_t nr = 0;

		pr_debug("%s\n", cases[i].name);
		while (cases[i].events[nr].time_ns)
			nr++;
		w = explained(length_ns, /*os=*/false, /*blind=*/false, cases[i].events, nr);
		TEST_ASSERT_VAL("hardware", w->summary.max_ns == outside_ns);
		TEST_ASSERT_VAL("gaps", w->summary.nr_gaps == !!outside_ns);
		TEST_ASSERT_VAL("watched", w->summary.sum_ns == outside_ns);
		TEST_ASSERT_VAL("kernel", w->kernel_ns == length_ns - outside_ns);

		w = explained(length_ns, /*os=*/true, /*blind=*/false, cases[i].events, nr);
		TEST_ASSERT_VAL("whole", w->summary.nr_gaps == 1 && w->summary.max_ns == length_ns);
		for (unsigned int n = 0; n < w->gaps[0].nr_parts; n++)
			parts[w->gaps[0].parts[n].source.kind] += w->gaps[0].parts[n].ns / US;
		for (unsigned int n = 0; n < w->nr_noise; n++)
			noise[w->noise[n].source.kind] += w->noise[n].total_ns / US;
		TEST_ASSERT_VAL("parts", !memcmp(parts, took, sizeof(parts)));
		TEST_ASSERT_VAL("sources", !memcmp(noise, took, sizeof(noise)));

		w = explained(length_ns, /*os=*/false, /*blind=*/true, cases[i].events, nr);
		TEST_ASSERT_VAL("blind", !w->summary.max_ns && !w->summary.sum_ns &&
				w->noise[0].source.kind == LATENCY_KIND_UNEXPLAINED);
	}
	return TEST_OK;
}

/* A recording may be judged by a limit under its threshold. */
static int test__below_threshold(struct test_suite *test __maybe_unused,
				 int subtest __maybe_unused)
{
	static const struct latency_event stall[] = { IRQ(480), OTHER(495, EXIT) };
	static const struct latency_event jitter[] = { IRQ(7), OTHER(495, EXIT) };
	const struct latency_window *w;

	w = explained_at(MS, 500 * US, /*os=*/false, /*blind=*/false, stall, 2);
	TEST_ASSERT_VAL("a stall", w->summary.max_ns == 478 * US && !w->summary.nr_gaps);
	w = explained_at(MS, 500 * US, /*os=*/true, /*blind=*/false, stall, 2);
	TEST_ASSERT_VAL("is not the tick's", w->kernel_ns == 22 * US &&
			w->noise[0].source.kind == LATENCY_KIND_HARDWARE);

	w = explained_at(MS, 500 * US, /*os=*/false, /*blind=*/false, jitter, 2);
	TEST_ASSERT_VAL("jitter", w->summary.max_ns == 5 * US);
	w = explained_at(MS, 500 * US, /*os=*/true, /*blind=*/false, jitter, 2);
	TEST_ASSERT_VAL("is the tick's", w->kernel_ns == 500 * US);

	w = explained_at(MS, 500 * US, /*os=*/false, /*blind=*/true, NULL, 0);
	TEST_ASSERT_VAL("untraced", !w->summary.max_ns);
	return TEST_OK;
}

/* Whatever the events, and however many sources, no time is lost or made. */
static int test__explain_any(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static struct latency_event events[600];

	for (int round = 0; round < 300; round++) {
		u64 at_ns = 11 * US, parts_ns = 0, noise_ns = 0;
		const struct latency_window *w;
		size_t nr;

		reseed(round);
		nr = between(0, ARRAY_SIZE(events));
		for (size_t i = 0; i < nr; i++) {
			events[i] = (struct latency_event) {
				at_ns, between(0, LATENCY_EVENT_NMI + 1),
				{ between(LATENCY_KIND_IRQ, LATENCY_KIND_NMI), { between(1, 99) } },
			};
			at_ns += between(0, 30) ? between(0, 20 * US) : 3 * MS;
		}
		w = explained(at_ns, /*os=*/true, /*blind=*/false, events, nr);
		for (unsigned int n = 0; n < w->gaps[0].nr_parts; n++)
			parts_ns += w->gaps[0].parts[n].ns;
		for (unsigned int n = 0; n < w->nr_noise; n++)
			noise_ns += w->noise[n].total_ns;
		TEST_ASSERT_VAL("parts", parts_ns == at_ns);
		TEST_ASSERT_VAL("sources", noise_ns == at_ns);

		w = explained(at_ns, /*os=*/false, /*blind=*/false, events, nr);
		TEST_ASSERT_VAL("watched", w->summary.sum_ns + w->kernel_ns == at_ns);
	}
	return TEST_OK;
}

static int test__steal(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		u64 length_ns, steal_ns;
		enum latency_cause want;
	} cases[] = {
		{ 200 * MS,	190 * MS,	LATENCY_CAUSE_STEAL },
		{ 200 * MS,	10 * MS,	LATENCY_CAUSE_UNKNOWN },
		{ MS,		10 * MS,	LATENCY_CAUSE_UNKNOWN },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct latency_window *w = explained(cases[i].length_ns, false, false, NULL, 0);

		latency_window__add_steal(w, cases[i].steal_ns, 10 * MS);
		TEST_ASSERT_VAL("cause", latency_window__gap(w, 0).cause == cases[i].want);
	}
	return TEST_OK;
}

static struct test_case tests__latency[] = {
	TEST_CASE("Latency: units and defaults", options),
	TEST_CASE("Latency: senseless values", refusals),
	TEST_CASE("Latency: windows fit the kernel's caps", plan),
	TEST_CASE("Latency: causes", causes),
	TEST_CASE("Latency: histogram and percentiles", histogram),
	TEST_CASE("Latency: verdict", verdict),
	TEST_CASE("Latency: resolution", resolution),
	TEST_CASE("Latency: the longest gaps stay listed", cap),
	TEST_CASE("Latency: machine-wide stalls", stalls),
	TEST_CASE("Latency: periods", periods),
	TEST_CASE("Latency: no period in noise", no_period),
	TEST_CASE("Latency: a grid is no period", grid),
	TEST_CASE("Latency: times from a damaged file", wild_times),
	TEST_CASE("Latency: who took an interval", explain),
	TEST_CASE("Latency: intervals below the threshold", below_threshold),
	TEST_CASE("Latency: the parts of any interval add up", explain_any),
	TEST_CASE("Latency: steal time in ticks", steal),
	{ .name = NULL, }
};

struct test_suite suite__latency = {
	.desc = "Hardware latency analysis",
	.test_cases = tests__latency,
};

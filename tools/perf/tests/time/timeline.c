// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "debug.h"
#include "util/logs/table.h"
#include "tests/tests.h"
#include "util/timeline/catalog.h"
#include "util/timeline/filter.h"
#include "util/timeline/merge.h"
#include "util/timeline/spool.h"

#define NR_ROUNDS	200
#define MAX_STREAMS	9
#define MAX_SPANS	12

static unsigned int below(unsigned int *seed, unsigned int limit)
{
	return rand_r(seed) % limit;
}

/* Counts its entries in their amounts, and ends with @status. */
struct counting_stream {
	struct timeline_stream	stream;
	struct timeline_source	source;
	unsigned int		*seed;
	s64			length;
	int			status;
};

static int counting__next(struct timeline_stream *stream)
{
	struct counting_stream *counting = container_of(stream, struct counting_stream, stream);

	if (stream->entry.amount == counting->length)
		return counting->status;
	stream->entry.amount++;
	stream->entry.time_ns += below(counting->seed, 3);
	return 1;
}

static void counting__init(struct counting_stream *counting, unsigned int index,
			   unsigned int *seed, s64 length, int status)
{
	*counting = (struct counting_stream) {
		.stream.next	= counting__next,
		.source.index	= index,
		.seed		= seed,
		.length		= length,
		.status		= status,
	};
	timeline_entry__init(&counting->stream.entry, TIMELINE_LOG, &counting->source, -5);
}

static int check_merge(unsigned int *seed)
{
	unsigned int nr = below(seed, MAX_STREAMS + 1), last_index = 0;
	struct counting_stream streams[MAX_STREAMS];
	struct timeline_merge merge = {};
	struct timeline_entry *entry;
	s64 seen[MAX_STREAMS] = {}, last_ns = INT64_MIN;

	for (unsigned int i = nr; i--;) {
		counting__init(&streams[i], i, seed, below(seed, 30), 0);
		TEST_ASSERT_EQUAL("add", timeline_merge__add(&merge, &streams[i].stream), 0);
	}

	while (timeline_merge__next(&merge, &entry) > 0) {
		unsigned int index = entry->source->index;

		TEST_ASSERT_VAL("by time, then by source",
				entry->time_ns > last_ns ||
				(entry->time_ns == last_ns && index >= last_index));
		TEST_ASSERT_VAL("each entry once", entry->amount == ++seen[index]);
		last_ns = entry->time_ns;
		last_index = index;
	}
	for (unsigned int i = 0; i < nr; i++)
		TEST_ASSERT_VAL("all entries", seen[i] == streams[i].length);
	timeline_merge__exit(&merge);
	return TEST_OK;
}

static int test__merge(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct timeline_merge merge = {};
	struct counting_stream failing;
	struct timeline_entry *entry;
	unsigned int seed = 1;

	for (int round = 0; round < NR_ROUNDS; round++)
		TEST_ASSERT_EQUAL("merge", check_merge(&seed), TEST_OK);

	counting__init(&failing, 0, &seed, 1, -EIO);
	TEST_ASSERT_EQUAL("add", timeline_merge__add(&merge, &failing.stream), 0);
	TEST_ASSERT_EQUAL("first", timeline_merge__next(&merge, &entry), 1);
	TEST_ASSERT_EQUAL("an error is no end", timeline_merge__next(&merge, &entry), -EIO);
	timeline_merge__exit(&merge);
	return TEST_OK;
}

/* Enough to go through the temporary file. */
static int test__spool(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct timeline_entry *entry;
	struct timeline_spool spool;
	unsigned int seed = 2;
	s64 last_ns = 0, nr = 0;
	char text[1000];

	TEST_ASSERT_EQUAL("init", timeline_spool__init(&spool), 0);
	for (int i = 0; i < 40000; i++) {
		s64 time_ns = below(&seed, 100000);
		struct table_value value = { .value = time_ns };
		struct timeline_entry in;

		timeline_entry__init(&in, TIMELINE_VALUES, NULL, time_ns);
		in.values = &value;
		in.nr_values = time_ns % 2;
		in.text = memset(text, time_ns % 128, sizeof(text));
		in.len = 1 + time_ns % sizeof(text);
		TEST_ASSERT_EQUAL("add", timeline_spool__add(&spool, &in), 0);
	}

	TEST_ASSERT_EQUAL("rewind", timeline_spool__rewind(&spool), 0);
	for (entry = &spool.stream.entry; spool.stream.next(&spool.stream) > 0; nr++) {
		TEST_ASSERT_VAL("in order", entry->time_ns >= last_ns);
		last_ns = entry->time_ns;
		TEST_ASSERT_VAL("value", last_ns % 2 == 0 || entry->values[0].value == last_ns);
		TEST_ASSERT_VAL("length", entry->len == 1 + last_ns % sizeof(text));
		TEST_ASSERT_VAL("text's start", entry->text[0] == last_ns % 128);
		TEST_ASSERT_VAL("text's end", entry->text[entry->len - 1] == last_ns % 128);
	}
	TEST_ASSERT_VAL("all entries", nr == 40000 && spool.end_ns == last_ns);
	timeline_spool__exit(&spool);
	return TEST_OK;
}

static const struct timeline_thread tasks[] = {
	{ .pid = 10, .tid = 10 }, { .pid = 10, .tid = 11 }, { .pid = 20, .tid = 20 },
};

/* What a log can say of whom a span covers. */
static const struct timeline_thread scopes[] = {
	{ .pid = 10, .tid = -1 }, { .pid = -1, .tid = 11 }, { .pid = -1, .tid = 20 },
};

static bool span_covers(const struct timeline_entry *span, const struct timeline_entry *entry)
{
	const struct timeline_thread *scope = span->thread, *task = entry->thread;

	if (entry->start_ns > span->end_ns || entry->end_ns < span->start_ns)
		return false;
	return !scope || !task || scope->tid == task->tid || scope->pid == task->pid;
}

static void random_entry(struct timeline_entry *entry, enum timeline_kind kind,
			 const struct timeline_thread threads[3], unsigned int *seed)
{
	unsigned int who = below(seed, 4);

	timeline_entry__init(entry, kind, NULL, below(seed, 300));
	entry->end_ns += below(seed, 20);
	entry->thread = who < 3 ? &threads[who] : NULL;
}

static int check_spans(unsigned int *seed)
{
	unsigned int nr = 1 + below(seed, MAX_SPANS);
	struct timeline_entry spans[MAX_SPANS], entry;
	struct timeline_filter filter;

	timeline_filter__init(&filter);
	filter.by_span = true;
	for (unsigned int i = 0; i < nr; i++) {
		random_entry(&spans[i], TIMELINE_BEGIN, scopes, seed);
		spans[i].flags = TIMELINE_LOGGED;
		TEST_ASSERT_EQUAL("choose", timeline_filter__choose(&filter, &spans[i]), 0);
	}
	timeline_filter__seal(&filter);

	for (int n = 0; n < 100; n++) {
		bool covered = false;

		random_entry(&entry, TIMELINE_BEGIN, tasks, seed);
		for (unsigned int i = 0; i < nr; i++)
			covered |= span_covers(&spans[i], &entry);
		TEST_ASSERT_EQUAL("covered", timeline_filter__keep(&filter, &entry), covered);
	}
	timeline_filter__exit(&filter);
	return TEST_OK;
}

static int test__spans(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned int seed = 3;

	for (int round = 0; round < NR_ROUNDS; round++)
		TEST_ASSERT_EQUAL("spans", check_spans(&seed), TEST_OK);
	return TEST_OK;
}

static int test__range(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The range is 100 to 200. A time of 0 stands for an entry that is left out. */
	static const struct {
		const char		*what;
		enum timeline_kind	kind;
		s64			time_ns, start_ns, end_ns, shown_ns;
	} cases[] = {
		{ "at the start",	TIMELINE_MARKER, 100, 100, 100, 100 },
		{ "at the end",		TIMELINE_MARKER, 200, 200, 200, 200 },
		{ "after the end",	TIMELINE_MARKER, 201, 201, 201, 0 },
		{ "an earlier sample",	TIMELINE_SAMPLE,  99,  99, 150, 0 },
		{ "a span under way",	TIMELINE_BEGIN,	  10,  10, 500, 50 },
		{ "its end",		TIMELINE_END,	 500,  10, 500, 0 },
		{ "an earlier span",	TIMELINE_BEGIN,	  10,  10,  99, 0 },
		{ "a gap under way",	TIMELINE_GAP,	  10,  10, 100, 50 },
		{ "a fine log line",	TIMELINE_LOG,	  95,  95, 104, 0 },
		{ "a coarse log line",	TIMELINE_LOG,	  60,  60, 299, 60 },
		{ "a short interval",	TIMELINE_VALUES, 210, 190, 210, 0 },
		{ "a long interval",	TIMELINE_VALUES, 400, 150, 400, 400 },
	};
	struct timeline_filter filter;

	timeline_filter__init(&filter);
	filter.range = (struct wall_interval) { 100, 200 };
	filter.earliest_ns = 50;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct timeline_entry entry;
		s64 shown_ns = 0;

		timeline_entry__init(&entry, cases[i].kind, NULL, cases[i].time_ns);
		entry.start_ns = cases[i].start_ns;
		entry.end_ns = cases[i].end_ns;
		if (timeline_filter__keep(&filter, &entry))
			shown_ns = entry.time_ns;
		TEST_ASSERT_VAL(cases[i].what, shown_ns == cases[i].shown_ns);
	}
	timeline_filter__exit(&filter);
	return TEST_OK;
}

static int test__catalog(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct timeline_frame *root, *leaf;
	const struct timeline_source *a, *b;
	struct timeline_catalog catalog;

	timeline_catalog__init(&catalog);
	a = timeline_catalog__add_source(&catalog, "log");
	b = timeline_catalog__add_source(&catalog, "log");
	TEST_ASSERT_VAL("sources", !strcmp(a->name, "log") && !strcmp(b->name, "log#2"));
	TEST_ASSERT_VAL("a tid in two sources", timeline_catalog__thread(&catalog, a, 5, 5) !=
						timeline_catalog__thread(&catalog, b, 5, 5));
	TEST_ASSERT_VAL("a process", timeline_catalog__thread(&catalog, a, 5, -1)->tid == -1);
	TEST_ASSERT_VAL("two units", timeline_catalog__series(&catalog, a, "core", "W") !=
				     timeline_catalog__series(&catalog, a, "core", "J"));

	root = timeline_catalog__frame(&catalog, NULL, "f", "a.out");
	leaf = timeline_catalog__frame(&catalog, root, "f", "a.out");
	TEST_ASSERT_VAL("recursion", leaf->depth == 2 && leaf->function == root->function);
	TEST_ASSERT_VAL("equal", leaf == timeline_catalog__frame(&catalog, root, "f", "a.out"));
	timeline_catalog__exit(&catalog);
	return TEST_OK;
}

static struct test_case tests__timeline[] = {
	TEST_CASE("Timeline: merge", merge),
	TEST_CASE("Timeline: spool", spool),
	TEST_CASE("Timeline: inside spans", spans),
	TEST_CASE("Timeline: inside a range", range),
	TEST_CASE("Timeline: catalog", catalog),
	{ .name = NULL, }
};

struct test_suite suite__timeline = {
	.desc = "Timeline",
	.test_cases = tests__timeline,
};

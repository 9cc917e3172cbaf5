// SPDX-License-Identifier: GPL-2.0
#include <byteswap.h>
#include <errno.h>
#include <linux/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/recording/anchors.h"
#include "util/clocks/anchor.h"
#include "util/memswap.h"
#include "util/session.h"

#define DEVICE	MAP_CLOCK_FIRST_DEVICE

static void make_anchor(struct clock_anchor *anchor)
{
	const struct clock_anchor_start start = {
		.start_ns	= 1000,
		.sample_clock	= MAP_CLOCK_MONOTONIC,
		.boot_id	= { 0x0123456789abcdefULL, 0xfedcba9876543210ULL },
		.boottime_namespace_ns = -7,
	};

	clock_anchor__init(anchor);
	clock_anchor__add_start(anchor, &start);
	clock_anchor__add_clock(anchor, DEVICE, "/dev/ptp\033", true);
	clock_anchor__add_step(anchor, &(struct clock_step){
		.real_offset_ns = 500, .boot_offset_ns = 20, .tai_offset_ns = 537 });
	clock_anchor__add_pair(anchor, DEVICE, &(struct clock_pair){ .ref_ns = 1000, .value = 70 });
	clock_anchor__add_end(anchor, 2000);
}

static bool holds_anchor(const struct clock_map *map)
{
	return map->anchored && map->ended && map->start_ns == 1000 && map->end_ns == 2000 &&
	       !strcmp(map->boot_id, "01234567-89ab-cdef-fedc-ba9876543210") &&
	       clock_map__find(map, "ptp?") == DEVICE &&
	       clock_map__wall(map, 1100) == 1600 &&
	       clock_map__to_clock(map, MAP_CLOCK_BOOTTIME, 1100) == 1113 &&
	       clock_map__to_clock(map, MAP_CLOCK_TAI, 1100) == 1637 &&
	       clock_map__to_clock(map, DEVICE, 1100) == 170;
}

static int apply(void *map, const struct perf_event_header *anchor)
{
	return clock_anchor__apply(anchor, map);
}

/* Whether an anchor is found behind @garbage bytes of damage. */
static bool survives_file(size_t garbage, bool swapped)
{
	struct clock_anchor anchor;
	FILE *file = tmpfile();
	struct clock_map map;
	size_t size;
	bool found;

	if (!file)
		return false;

	make_anchor(&anchor);
	size = anchor.header.size;
	if (swapped) {
		perf_event_header__bswap(&anchor.header);
		mem_bswap_64(&anchor.id, size - sizeof(anchor.header));
	}
	while (garbage--)
		fputc(0xff, file);

	clock_map__init(&map);
	found = fwrite(&anchor, size, 1, file) == 1 && !fflush(file) &&
		!clock_anchors__scan(fileno(file), 0, INT64_MAX, swapped, apply, &map) &&
		holds_anchor(&map);
	clock_map__exit(&map);
	fclose(file);
	return found;
}

static int test__anchor_files(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	TEST_ASSERT_VAL("plain", survives_file(0, false));
	TEST_ASSERT_VAL("other byte order", survives_file(0, true));
	TEST_ASSERT_VAL("after damage", survives_file(24, false) && survives_file(24, true));

	/* Across the end of a chunk, at every position. */
	for (size_t garbage = 128 * 1024 - 32; garbage <= 128 * 1024; garbage += 8)
		TEST_ASSERT_VAL("after long damage", survives_file(garbage, false));
	return TEST_OK;
}

static int test__anchor_versions(struct test_suite *test __maybe_unused,
				 int subtest __maybe_unused)
{
	struct clock_anchor anchor;
	struct clock_map map;
	size_t end;

	clock_map__init(&map);
	make_anchor(&anchor);
	end = (anchor.header.size - offsetof(struct clock_anchor, words)) / sizeof(u64);
	anchor.words[end] = 200 | 1 << 16;
	anchor.words[end + 1] = -1;
	anchor.header.size += 2 * sizeof(u64);
	TEST_ASSERT_VAL("unknown entry", !clock_anchor__apply(&anchor.header, &map));
	TEST_ASSERT_VAL("known entries", holds_anchor(&map));
	clock_map__exit(&map);

	anchor.words[1] = CLOCK_ANCHOR_VERSION + 1;
	TEST_ASSERT_VAL("later version",
			clock_anchor__apply(&anchor.header, &map) == -EPROTONOSUPPORT);
	TEST_ASSERT_VAL("nothing taken from it", !clock_map__has_wall(&map));
	return TEST_OK;
}

static int test__anchor_damage(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	unsigned short state[3] = { 1, 2, 3 };
	int rejected = 0;

	for (int i = 0; i < 5000; i++) {
		struct clock_anchor anchor;
		u8 *bytes = (u8 *)anchor.words;
		struct clock_range range;
		struct clock_map map;
		u64 time;

		make_anchor(&anchor);
		for (int n = 0; n < 3; n++)
			bytes[nrand48(state) % (anchor.raw_size - 4)] = nrand48(state);

		clock_map__init(&map);
		rejected += clock_anchor__apply(&anchor.header, &map) != 0;
		clock_map__range(&map, &range);
		for (int clock = 0; clock < MAP_CLOCK_MAX; clock++) {
			if (!clock_map__has(&map, clock))
				continue;
			time = clock_map__to_clock(&map, clock, 1500);
			clock_map__from_clock(&map, clock, time, &time);
		}
		clock_map__exit(&map);
	}
	TEST_ASSERT_VAL("damage is noticed", rejected > 500);
	return TEST_OK;
}

static struct test_case tests__clock_anchor[] = {
	TEST_CASE("Clock anchors: found in files", anchor_files),
	TEST_CASE("Clock anchors: later versions", anchor_versions),
	TEST_CASE("Clock anchors: damaged anchors", anchor_damage),
	{ .name = NULL, }
};

struct test_suite suite__clock_anchor = {
	.desc = "Clock anchors",
	.test_cases = tests__clock_anchor,
};

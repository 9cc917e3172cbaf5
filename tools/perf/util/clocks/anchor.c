// SPDX-License-Identifier: GPL-2.0
/*
 * The entries consist of whole u64s, text included, because that is how a
 * sample from a machine of the other byte order gets swapped.
 */
#include "util/clocks/anchor.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <string.h>

enum { ENTRY_START = 1, ENTRY_CLOCK, ENTRY_STEP, ENTRY_PAIR, ENTRY_END };

enum {
	START_VERSION, START_FLAGS, START_TIME, START_INTERVAL, START_BOOT_ID_HIGH,
	START_BOOT_ID_LOW, START_MONOTONIC_NAMESPACE, START_BOOTTIME_NAMESPACE, START_WORDS
};

enum {
	STEP_TIME, STEP_UNSURE_FROM, STEP_SEQ, STEP_REAL, STEP_BOOT, STEP_TAI, STEP_SIZE,
	STEP_WORDS
};

enum { CLOCK_FLAGS, CLOCK_NAME };
enum { PAIR_TIME, PAIR_VALUE, PAIR_WORDS };
enum { END_TIME, END_WORDS };

#define START_APPROXIMATE	1
#define START_ZONE_SHIFT	32
#define CLOCK_PERIODIC		1

#define FIXED_SIZE		offsetof(struct clock_anchor, words)
#define MAX_ENTRY_WORDS		(1 + CLOCK_NAME + MAP_CLOCK_NAME_SIZE / sizeof(u64))

/* An entry's first word, taken apart, and the words after it. */
struct entry {
	u8		kind;
	u8		clock;
	u16		nr_words;
	u32		error_ns;
	const u64	*words;
};

static size_t nr_words(const struct perf_event_header *header)
{
	return (header->size - FIXED_SIZE) / sizeof(u64);
}

/* The time stays 0, which exempts a record from sorting: it is never out of order. */
void clock_anchor__init(struct clock_anchor *anchor)
{
	memset(anchor, 0, FIXED_SIZE);
	anchor->header.type = PERF_RECORD_SAMPLE;
	anchor->header.misc = PERF_RECORD_MISC_USER;
	anchor->header.size = FIXED_SIZE;
	anchor->id = CLOCK_ANCHOR_ID;
	anchor->pid = -1;
	anchor->tid = -1;
	anchor->read_id = CLOCK_ANCHOR_ID;
	anchor->raw_size = sizeof(anchor->padding);
}

bool clock_anchor__empty(const struct clock_anchor *anchor)
{
	return !nr_words(&anchor->header);
}

bool clock_anchor__full(const struct clock_anchor *anchor)
{
	return nr_words(&anchor->header) + MAX_ENTRY_WORDS > CLOCK_ANCHOR_MAX_WORDS;
}

/* Returns the entry's @nr words, zeroed. */
static u64 *add_entry(struct clock_anchor *anchor, u64 kind, u64 clock, u64 nr, u64 error_ns)
{
	u64 *head = &anchor->words[nr_words(&anchor->header)];

	*head = kind | clock << 8 | nr << 16 | error_ns << 32;
	anchor->header.size += (1 + nr) * sizeof(u64);
	anchor->raw_size += (1 + nr) * sizeof(u64);
	return memset(head + 1, 0, nr * sizeof(u64));
}

void clock_anchor__add_start(struct clock_anchor *anchor, const struct clock_anchor_start *start)
{
	u64 *words = add_entry(anchor, ENTRY_START, start->sample_clock, START_WORDS, 0);

	words[START_VERSION] = CLOCK_ANCHOR_VERSION;
	words[START_FLAGS] = start->approximate ? START_APPROXIMATE : 0;
	words[START_FLAGS] |= (u64)start->utc_offset_s << START_ZONE_SHIFT;
	words[START_TIME] = start->start_ns;
	words[START_INTERVAL] = start->interval_ns;
	words[START_BOOT_ID_HIGH] = start->boot_id[0];
	words[START_BOOT_ID_LOW] = start->boot_id[1];
	words[START_MONOTONIC_NAMESPACE] = start->monotonic_namespace_ns;
	words[START_BOOTTIME_NAMESPACE] = start->boottime_namespace_ns;
}

void clock_anchor__add_clock(struct clock_anchor *anchor, int clock, const char *name,
			     bool periodic)
{
	size_t len = strnlen(name, MAP_CLOCK_NAME_SIZE - 1);
	u64 *words = add_entry(anchor, ENTRY_CLOCK, clock, CLOCK_NAME + DIV_ROUND_UP(len, 8), 0);

	words[CLOCK_FLAGS] = periodic ? CLOCK_PERIODIC : 0;
	for (size_t i = 0; i < len; i++)
		words[CLOCK_NAME + i / 8] |= (u64)(u8)name[i] << (i % 8 * 8);
}

void clock_anchor__add_step(struct clock_anchor *anchor, const struct clock_step *step)
{
	u64 *words = add_entry(anchor, ENTRY_STEP, 0, STEP_WORDS, step->error_ns);

	words[STEP_TIME] = step->ref_ns;
	words[STEP_UNSURE_FROM] = step->unsure_from_ns;
	words[STEP_SEQ] = step->seq;
	words[STEP_REAL] = step->real_offset_ns;
	words[STEP_BOOT] = step->boot_offset_ns;
	words[STEP_TAI] = step->tai_offset_ns;
	words[STEP_SIZE] = step->real_step_ns;
}

void clock_anchor__add_pair(struct clock_anchor *anchor, int clock, const struct clock_pair *pair)
{
	u64 *words = add_entry(anchor, ENTRY_PAIR, clock, PAIR_WORDS, pair->error_ns);

	words[PAIR_TIME] = pair->ref_ns;
	words[PAIR_VALUE] = pair->value;
}

void clock_anchor__add_end(struct clock_anchor *anchor, u64 end_ns)
{
	add_entry(anchor, ENTRY_END, 0, END_WORDS, 0)[END_TIME] = end_ns;
}

static int apply_start(const struct entry *entry, struct clock_map *map)
{
	const u64 *words = entry->words;
	u64 high, low;

	if (entry->nr_words && words[START_VERSION] > CLOCK_ANCHOR_VERSION)
		return -EPROTONOSUPPORT;
	if (entry->nr_words < START_WORDS || entry->clock > MAP_CLOCK_PERF || map->anchored)
		return -EINVAL;

	clock_map__exit(map);
	map->anchored = true;
	map->approximate = words[START_FLAGS] & START_APPROXIMATE;
	map->utc_offset_s = words[START_FLAGS] >> START_ZONE_SHIFT;
	map->sample_clock = entry->clock;
	map->started = true;
	map->start_ns = words[START_TIME];
	map->interval_ns = words[START_INTERVAL];

	map->clocks[MAP_CLOCK_MONOTONIC].source = CLOCK_SOURCE_REFERENCE;
	map->clocks[MAP_CLOCK_REALTIME].source = CLOCK_SOURCE_STEPS;
	map->clocks[MAP_CLOCK_BOOTTIME].source = CLOCK_SOURCE_STEPS;
	map->clocks[MAP_CLOCK_TAI].source = CLOCK_SOURCE_STEPS;
	map->clocks[MAP_CLOCK_MONOTONIC].namespace_ns = words[START_MONOTONIC_NAMESPACE];
	map->clocks[MAP_CLOCK_MONOTONIC_RAW].namespace_ns = words[START_MONOTONIC_NAMESPACE];
	map->clocks[MAP_CLOCK_BOOTTIME].namespace_ns = words[START_BOOTTIME_NAMESPACE];

	high = words[START_BOOT_ID_HIGH];
	low = words[START_BOOT_ID_LOW];
	if (high || low)
		scnprintf(map->boot_id, sizeof(map->boot_id), "%08x-%04x-%04x-%04x-%04x%08x",
			  (u32)(high >> 32), (u16)(high >> 16), (u16)high,
			  (u16)(low >> 48), (u16)(low >> 32), (u32)low);
	return 0;
}

static bool can_drift(int clock)
{
	return clock >= MAP_CLOCK_MONOTONIC_RAW && clock < MAP_CLOCK_MAX;
}

static int apply_clock(const struct entry *entry, struct clock_map *map)
{
	struct map_clock *clock;
	size_t len;

	if (entry->nr_words < CLOCK_NAME || !can_drift(entry->clock))
		return -EINVAL;

	clock = &map->clocks[entry->clock];
	clock->source = entry->words[CLOCK_FLAGS] & CLOCK_PERIODIC ?
			CLOCK_SOURCE_PAIRS : CLOCK_SOURCE_ENDS;

	len = min((entry->nr_words - CLOCK_NAME) * sizeof(u64), sizeof(clock->name) - 1);
	for (size_t i = 0; i < len; i++) {
		u8 c = entry->words[CLOCK_NAME + i / 8] >> (i % 8 * 8);

		/* The name is printed, and comes from a file. */
		clock->name[i] = !c || (isascii(c) && isprint(c)) ? c : '?';
	}
	return 0;
}

static int apply_step(const struct entry *entry, struct clock_map *map)
{
	const u64 *words = entry->words;

	if (entry->nr_words < STEP_WORDS || words[STEP_UNSURE_FROM] > words[STEP_TIME])
		return -EINVAL;

	return clock_map__add_step(map, &(struct clock_step){
		.ref_ns		= words[STEP_TIME],
		.unsure_from_ns	= words[STEP_UNSURE_FROM],
		.seq		= words[STEP_SEQ],
		.real_offset_ns	= words[STEP_REAL],
		.boot_offset_ns	= words[STEP_BOOT],
		.tai_offset_ns	= words[STEP_TAI],
		.real_step_ns	= words[STEP_SIZE],
		.error_ns	= entry->error_ns,
	});
}

static int apply_pair(const struct entry *entry, struct clock_map *map)
{
	if (entry->nr_words < PAIR_WORDS || !can_drift(entry->clock))
		return -EINVAL;

	return clock_map__add_pair(map, entry->clock, &(struct clock_pair){
		.ref_ns		= entry->words[PAIR_TIME],
		.value		= entry->words[PAIR_VALUE],
		.error_ns	= entry->error_ns,
	});
}

static int apply_end(const struct entry *entry, struct clock_map *map)
{
	if (entry->nr_words < END_WORDS || entry->words[END_TIME] < map->start_ns)
		return -EINVAL;

	map->ended = true;
	map->end_ns = entry->words[END_TIME];
	return 0;
}

static int apply_entry(const struct entry *entry, struct clock_map *map)
{
	if (entry->kind == ENTRY_START)
		return apply_start(entry, map);
	if (!map->anchored)
		return -EINVAL;

	switch (entry->kind) {
	case ENTRY_CLOCK:
		return apply_clock(entry, map);
	case ENTRY_STEP:
		return apply_step(entry, map);
	case ENTRY_PAIR:
		return apply_pair(entry, map);
	case ENTRY_END:
		return apply_end(entry, map);
	default:
		/* An addition that needed no new version. */
		return 0;
	}
}

int clock_anchor__apply(const struct perf_event_header *header, struct clock_map *map)
{
	const u64 *word = (const void *)header + FIXED_SIZE;
	const u64 *end = word + nr_words(header);
	int ret = 0;

	while (word < end) {
		struct entry entry = { *word, *word >> 8, *word >> 16, *word >> 32, word + 1 };
		int err;

		if (entry.nr_words > end - entry.words)
			return -EINVAL;

		err = apply_entry(&entry, map);
		if (err && err != -EINVAL)
			return err;
		ret = ret ?: err;
		word = entry.words + entry.nr_words;
	}
	return ret;
}

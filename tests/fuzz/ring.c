// SPDX-License-Identifier: GPL-2.0
/*
 * Whatever a writer's memory holds, its reader stays inside its own copy and near
 * its budget. An input is a list of changes to a sound memory, and of readings.
 */
#include <fcntl.h>
#include <linux/kernel.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include "util/marker/memory.h"
#include "fuzz.h"

#define BUDGET		(2 * PERF_MARKER__SEGMENT_SIZE)
#define CONTROL_AT(m)	offsetof(struct perf_marker__control, m)
#define SEGMENT_AT(i)	(PERF_MARKER__RING_AT(0) + PERF_MARKER__SEGMENT_AT(i))

struct change {
	u8	place;		/* of those below; one past them reads */
	u8	word;
	u32	value;
} __packed;

static const off_t places[] = {
	CONTROL_AT(slots), CONTROL_AT(nr_rings), PERF_MARKER__RING_AT(0), SEGMENT_AT(0),
	SEGMENT_AT(1), SEGMENT_AT(2) - 1024, PERF_MARKER__RING_AT(1),
};

static int take_entry(struct marker_sink *sink, const struct perf_marker__entry *entry)
{
	char text[PERF_MARKER_MAX_LEN];

	if (entry->len == PERF_MARKER__HELLO)
		return 0;
	require(entry->len <= sizeof(text), "the text is within the limit");
	memcpy(text, entry + 1, entry->len);
	return entry->len && text[entry->len - 1] == '!' ? -1 : 0;
}

static int take_loss(struct marker_sink *sink, u64 nr, const struct perf_marker__entry *next,
		     bool same_thread)
{
	require(nr && (next || !same_thread), "a loss has a size, and its thread is known");
	return 0;
}

static void put(int fd, off_t offset, const void *data, size_t size)
{
	require(pwrite(fd, data, size, offset) == size, "there is memory");
}

/* One ring, with a full segment and a begun one */
static int sound_memory(void)
{
	static struct perf_marker__entry entries[PERF_MARKER__SEGMENT_SIZE / 24];
	const struct perf_marker__segment table[] = {
		{ .serial = 1, .used = sizeof(entries) },
		{ .serial = 2, .first = ARRAY_SIZE(entries) },
	};
	const int fd = memfd_create(PERF_MARKER__NAME, MFD_ALLOW_SEALING);

	for (size_t i = 0; i < ARRAY_SIZE(entries); i++)
		entries[i].tid = 1;
	put(fd, CONTROL_AT(magic), &(u32){ PERF_MARKER__MAGIC }, sizeof(u32));
	put(fd, CONTROL_AT(nr_rings), &(u32){ 1 }, sizeof(u32));
	put(fd, CONTROL_AT(slots), &(u64){ 2ULL << 32 | 1 << 16 | 48 }, sizeof(u64));
	put(fd, PERF_MARKER__RING_AT(0), table, sizeof(table));
	put(fd, SEGMENT_AT(0), entries, sizeof(entries));
	put(fd, SEGMENT_AT(1), entries, sizeof(entries));
	fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
	return fd;
}

static void read_all(struct marker_memory *memory)
{
	struct marker_sink sink = { take_entry, take_loss, BUDGET };

	marker_memory__read(memory, &sink);
	require(sink.budget > -2 * (s64)PERF_MARKER__RING_SIZE, "a reading ends");
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct change *change = (const void *)data;
	const int fd = sound_memory();
	struct marker_memory memory;

	require(!marker_memory__open(&memory, fd), "sound memory opens");
	marker_memory__listen(&memory, 1);
	for (; size >= sizeof(*change); change++, size -= sizeof(*change)) {
		const size_t place = change->place % (ARRAY_SIZE(places) + 1);

		if (place < ARRAY_SIZE(places))
			put(fd, places[place] + change->word * sizeof(u32), &(u32){ change->value },
			    sizeof(u32));
		else
			read_all(&memory);
	}
	read_all(&memory);
	marker_memory__answer(&memory);
	marker_memory__time_offset(&memory, 0);
	marker_memory__close(&memory);
	close(fd);
	return 0;
}

// SPDX-License-Identifier: GPL-2.0
/*
 * Records gather in memory. Each time that it is full they are sorted and
 * appended to a scratch file as one run, and reading merges the runs.
 */
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include "util/logs/scratch.h"
#include "util/logs/sorter.h"
#include "util/text/array.h"

#define RUN_BUFFER	((size_t)32 << 10)

struct record {
	s64 key;
	u64 len;
	char data[];
};

struct slot {
	s64 key;
	size_t at;
};

struct run {
	u64 start, end;		/* in the file */
	u64 next;		/* the file offset that follows buf[len - 1] */
	char *buf;
	size_t size, len, at;
};

struct sorter {
	size_t memory;
	char *arena;
	size_t arena_size, arena_len;
	struct slot *slots;
	size_t slots_size, nr_slots, next_slot;

	FILE *file;
	u64 file_len;
	struct run *runs;
	size_t nr_runs, runs_size;
	struct run **heap;	/* the runs with records left, least first */
	size_t nr_heap;
	bool top_taken;
};

static size_t record_size(size_t len)
{
	return sizeof(struct record) + PERF_ALIGN(len, sizeof(u64));
}

struct sorter *sorter__new(size_t memory)
{
	struct sorter *sorter = zalloc(sizeof(*sorter));

	if (sorter)
		sorter->memory = memory;
	return sorter;
}

void sorter__delete(struct sorter *sorter)
{
	if (!sorter)
		return;
	for (size_t i = 0; i < sorter->nr_runs; i++)
		free(sorter->runs[i].buf);
	if (sorter->file)
		fclose(sorter->file);
	free(sorter->runs);
	free(sorter->heap);
	free(sorter->slots);
	free(sorter->arena);
	free(sorter);
}

static int slot__cmp(const void *va, const void *vb)
{
	const struct slot *a = va, *b = vb;

	if (a->key != b->key)
		return a->key < b->key ? -1 : 1;
	return a->at < b->at ? -1 : a->at > b->at;
}

static void sort_slots(struct sorter *sorter)
{
	if (sorter->nr_slots)
		qsort(sorter->slots, sorter->nr_slots, sizeof(*sorter->slots), slot__cmp);
}

static int spill(struct sorter *sorter)
{
	struct run run = { .start = sorter->file_len };

	if (!sorter->file) {
		int fd = scratch__open();

		if (fd < 0)
			return fd;
		sorter->file = fdopen(fd, "w");
		if (!sorter->file) {
			close(fd);
			return -ENOMEM;
		}
	}

	sort_slots(sorter);
	for (size_t i = 0; i < sorter->nr_slots; i++) {
		const struct record *record = (void *)sorter->arena + sorter->slots[i].at;

		if (!fwrite(record, record_size(record->len), 1, sorter->file))
			return -errno;
	}
	if (fflush(sorter->file))
		return -errno;
	sorter->file_len += sorter->arena_len;
	run.end = sorter->file_len;
	sorter->nr_slots = 0;
	sorter->arena_len = 0;
	return array__append(sorter->runs, sorter->nr_runs, sorter->runs_size, run);
}

int sorter__reserve(struct sorter *sorter, s64 key, size_t len, void **data)
{
	size_t used = sorter->arena_len + sorter->nr_slots * sizeof(struct slot);
	size_t size = record_size(len);
	struct record *record;
	int err = 0;

	if (sorter->nr_slots && used + size > sorter->memory)
		err = spill(sorter);
	if (err)
		return err;
	if (array__make_room(sorter->arena, sorter->arena_len + size - 1, sorter->arena_size) ||
	    array__append(sorter->slots, sorter->nr_slots, sorter->slots_size,
			  ((struct slot){ key, sorter->arena_len })))
		return -ENOMEM;

	record = (void *)sorter->arena + sorter->arena_len;
	sorter->arena_len += size;
	record->key = key;
	record->len = len;
	memset(record->data + len, 0, size - sizeof(*record) - len);
	*data = record->data;
	return 0;
}

static const struct record *run__head(const struct run *run)
{
	return (void *)run->buf + run->at;
}

/* Makes sure that the buffer holds the next @need bytes of the run. */
static int run__fill(struct run *run, int fd, size_t need)
{
	size_t size = max(need, RUN_BUFFER);
	u64 from = run->next - (run->len - run->at);

	if (run->len - run->at >= need)
		return 0;

	/* This shrinks too: with many runs, each must not keep its largest record's room. */
	if (size != run->size) {
		free(run->buf);
		run->buf = malloc(size);
		run->size = run->buf ? size : 0;
		if (!run->buf)
			return -ENOMEM;
	}
	run->at = 0;
	run->len = min((u64)size, run->end - from);
	run->next = from + run->len;
	return scratch__read(fd, run->buf, run->len, from);
}

/* Returns 1 if the run has another record. */
static int run__load(struct run *run, int fd)
{
	if (run->at == run->len && run->next == run->end)
		return 0;
	return run__fill(run, fd, sizeof(struct record)) ?:
	       run__fill(run, fd, record_size(run__head(run)->len)) ?: 1;
}

static bool run__before(const struct run *a, const struct run *b)
{
	s64 key_a = run__head(a)->key, key_b = run__head(b)->key;

	return key_a != key_b ? key_a < key_b : a < b;
}

static void sift_down(struct sorter *sorter, size_t i)
{
	struct run **heap = sorter->heap, *run = heap[i];
	size_t child;

	for (; (child = 2 * i + 1) < sorter->nr_heap; i = child) {
		if (child + 1 < sorter->nr_heap && run__before(heap[child + 1], heap[child]))
			child++;
		if (!run__before(heap[child], run))
			break;
		heap[i] = heap[child];
	}
	heap[i] = run;
}

static int start_merge(struct sorter *sorter)
{
	free(sorter->heap);
	sorter->heap = calloc(sorter->nr_runs, sizeof(*sorter->heap));
	if (!sorter->heap)
		return -ENOMEM;

	for (size_t i = 0; i < sorter->nr_runs; i++) {
		struct run *run = &sorter->runs[i];
		int ret;

		run->next = run->start;
		run->at = 0;
		run->len = 0;
		ret = run__load(run, fileno(sorter->file));
		if (ret < 0)
			return ret;
		sorter->heap[i] = run;
	}
	sorter->nr_heap = sorter->nr_runs;
	sorter->top_taken = false;
	for (size_t i = sorter->nr_heap / 2; i--;)
		sift_down(sorter, i);
	return 0;
}

int sorter__rewind(struct sorter *sorter)
{
	int err;

	if (!sorter->nr_runs) {
		sort_slots(sorter);
		sorter->next_slot = 0;
		return 0;
	}

	err = sorter->nr_slots ? spill(sorter) : 0;
	if (err)
		return err;
	zfree(&sorter->arena);
	zfree(&sorter->slots);
	sorter->arena_size = 0;
	sorter->slots_size = 0;
	return start_merge(sorter);
}

static int drop_top(struct sorter *sorter)
{
	struct run *run = sorter->heap[0];
	int ret;

	run->at += record_size(run__head(run)->len);
	ret = run__load(run, fileno(sorter->file));
	if (ret < 0)
		return ret;
	if (!ret)
		sorter->heap[0] = sorter->heap[--sorter->nr_heap];
	sift_down(sorter, 0);
	return 0;
}

int sorter__next(struct sorter *sorter, s64 *key, const void **data, size_t *len)
{
	const struct record *record;

	if (sorter->nr_runs) {
		int err = sorter->top_taken ? drop_top(sorter) : 0;

		sorter->top_taken = !err && sorter->nr_heap;
		if (!sorter->top_taken)
			return err;
		record = run__head(sorter->heap[0]);
	} else {
		if (sorter->next_slot == sorter->nr_slots)
			return 0;
		record = (void *)sorter->arena + sorter->slots[sorter->next_slot++].at;
	}
	*key = record->key;
	*data = record->data;
	*len = record->len;
	return 1;
}

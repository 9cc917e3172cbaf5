// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <linux/zalloc.h>
#include "util/text/array.h"
#include "util/timeline/merge.h"

static bool stream__before(const struct timeline_stream *a, const struct timeline_stream *b)
{
	if (a->entry.time_ns != b->entry.time_ns)
		return a->entry.time_ns < b->entry.time_ns;
	if (a->entry.source != b->entry.source)
		return a->entry.source->index < b->entry.source->index;
	/* A log and its spans are two streams. A line belongs inside its span. */
	return a->entry.kind == TIMELINE_BEGIN || b->entry.kind == TIMELINE_END;
}

int timeline_merge__add(struct timeline_merge *merge, struct timeline_stream *stream)
{
	struct timeline_stream **heap;
	int ret = stream->next(stream);
	size_t i;

	if (ret <= 0)
		return ret;

	if (array__make_room(merge->heap, merge->nr, merge->alloc))
		return -ENOMEM;
	heap = merge->heap;

	for (i = merge->nr++; i && stream__before(stream, heap[(i - 1) / 2]); i = (i - 1) / 2)
		heap[i] = heap[(i - 1) / 2];
	heap[i] = stream;
	return 0;
}

static void sink_top(struct timeline_stream **heap, size_t nr)
{
	struct timeline_stream *top = heap[0];
	size_t i = 0, child;

	while ((child = 2 * i + 1) < nr) {
		if (child + 1 < nr && stream__before(heap[child + 1], heap[child]))
			child++;
		if (!stream__before(heap[child], top))
			break;
		heap[i] = heap[child];
		i = child;
	}
	heap[i] = top;
}

int timeline_merge__next(struct timeline_merge *merge, struct timeline_entry **entry)
{
	/* A stream moves on only now, because that ends the life of its last entry. */
	if (merge->started && merge->nr) {
		int ret = merge->heap[0]->next(merge->heap[0]);

		if (ret < 0)
			return ret;
		if (!ret)
			merge->heap[0] = merge->heap[--merge->nr];
		sink_top(merge->heap, merge->nr);
	}
	merge->started = true;

	if (!merge->nr)
		return 0;
	*entry = &merge->heap[0]->entry;
	return 1;
}

void timeline_merge__exit(struct timeline_merge *merge)
{
	zfree(&merge->heap);
}

// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/kernel.h>
#include "util/logs/log-index.h"
#include "util/logs/scratch.h"

/* An index that outgrows this goes to a scratch file. */
#define BUFFER_SIZE	((size_t)256 << 10)

/* An entry that is the one line after the entry before, and not long after it. */
struct step {
	u32 delta_ns;
	u16 len;		/* 0: a struct log_index_entry follows */
	u8 stamp_at, stamp_len;
};

void log_index__exit(struct log_index *index)
{
	if (index->file_len)
		close(index->fd);
	free(index->buf);
}

void log_index__reset(struct log_index *index)
{
	log_index__exit(index);
	*index = (struct log_index){ .buf = malloc(BUFFER_SIZE) };
	index->broken = !index->buf;
}

static void flush(struct log_index *index)
{
	if (!index->file_len)
		index->fd = scratch__open();
	index->broken = index->fd < 0 ||
			scratch__write(index->fd, index->buf, index->len, index->file_len);
	if (index->fd >= 0)
		index->file_len += index->len;
	index->len = 0;
}

static inline void put(struct log_index *index, const void *data, size_t len)
{
	if (unlikely(index->len + len > BUFFER_SIZE) && !index->broken)
		flush(index);
	if (unlikely(index->broken))
		return;
	memcpy(index->buf + index->len, data, len);
	index->len += len;
}

static int refill(struct log_index *index)
{
	size_t left = index->len - index->at;
	size_t len = min((u64)(BUFFER_SIZE - left), index->file_len - index->file_at);

	if (!len)
		return 0;
	memmove(index->buf, index->buf + index->at, left);
	index->at = 0;
	index->len = left + len;
	index->file_at += len;
	return scratch__read(index->fd, index->buf + left, len, index->file_at - len) ?: 1;
}

static inline int get(struct log_index *index, void *data, size_t len)
{
	if (unlikely(index->len - index->at < len)) {
		int ret = refill(index);

		if (ret <= 0)
			return ret;
	}
	memcpy(data, index->buf + index->at, len);
	index->at += len;
	return 1;
}

bool log_index__rewind(struct log_index *index)
{
	if (!index->written && index->file_len && !index->broken)
		flush(index);
	index->written = true;
	if (index->file_len)
		index->len = 0;
	index->at = 0;
	index->file_at = 0;
	index->last = (struct log_index_entry){};
	return !index->broken;
}

void log_index__add(struct log_index *index, const struct item *item, u64 start)
{
	struct log_index_entry *last = &index->last;
	struct step step = {
		.delta_ns = item->time_ns - last->item.time_ns,
		.len = item->len,
		.stamp_at = item->entry.stamp_at,
		.stamp_len = item->entry.stamp_len,
	};

	if (item->time_ns != last->item.time_ns + step.delta_ns || item->len != step.len ||
	    item->entry.first_len != step.len || item->entry.stamp_at != step.stamp_at ||
	    item->entry.stamp_len != step.stamp_len || item->line != last->item.line + 1 ||
	    start != last->start + last->item.len + 1)
		step.len = 0;
	put(index, &step, sizeof(step));

	last->item = *item;
	last->start = start;
	if (unlikely(!step.len))
		put(index, last, sizeof(*last));
}

int log_index__next(struct log_index *index)
{
	struct item *item = &index->last.item;
	struct step step;
	int ret = get(index, &step, sizeof(step));

	if (ret <= 0)
		return ret;
	if (unlikely(!step.len))
		return get(index, &index->last, sizeof(index->last));

	index->last.start += item->len + 1;
	item->time_ns += step.delta_ns;
	item->line++;
	item->len = step.len;
	item->entry.first_len = step.len;
	item->entry.stamp_at = step.stamp_at;
	item->entry.stamp_len = step.stamp_len;
	return 1;
}

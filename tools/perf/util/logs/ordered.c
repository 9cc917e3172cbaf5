// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include "util/logs/ordered.h"
#include "util/logs/sorter.h"
#include "util/logs/timebase.h"

static int sorter_failed(const struct ordered *ordered, int err)
{
	return source__fail(ordered->spec, err,
			    "cannot sort what is out of order (TMPDIR says where to keep it)");
}

static int set_aside(struct ordered *ordered, const struct item *item)
{
	struct item *copy;
	int err = -ENOMEM;

	if (!ordered->sorter)
		ordered->sorter = sorter__new(SORTER_MEMORY);
	if (ordered->sorter)
		err = sorter__reserve(ordered->sorter, item->time_ns, sizeof(*item) + item->len,
				      (void **)&copy);
	if (err)
		return sorter_failed(ordered, err);

	*copy = *item;
	memcpy(copy + 1, item->data, item->len);
	tally__add(&ordered->late, item->line);
	return 0;
}

void ordered__exit(struct ordered *ordered)
{
	sorter__delete(ordered->sorter);
	ordered->sorter = NULL;
	ordered->late = (struct tally){};
}

static int survey_once(struct ordered *ordered, struct source_info *info)
{
	int ret = ordered->rewind(ordered);
	struct item item = {};

	ordered__exit(ordered);
	*info = (struct source_info){ .name = ordered->spec->name };
	while (ret >= 0 && (ret = ordered->scan(ordered, &item)) > 0) {
		if (!info->nr_entries++ || item.time_ns < info->first_ns)
			info->first_ns = item.time_ns;
		if (info->nr_entries == 1 || item.time_ns >= info->last_ns)
			info->last_ns = item.time_ns;
		else
			ret = set_aside(ordered, &item);
	}
	return ret;
}

int ordered__survey(struct ordered *ordered, struct timebase *tb, struct source_info *info)
{
	int ret;

	do {
		ret = survey_once(ordered, info) ?: timebase__settle(tb);
	} while (ret > 0);

	info->on_wall = timebase__on_wall(tb);
	info->clock = tb->clock;
	info->resolution_ns = tb->facts.resolution_ns;
	return ret;
}

/* This ends the life of the sorter's last record, so it waits until the caller is done with it. */
static int load_sorted(struct ordered *ordered)
{
	const void *data;
	size_t len;
	s64 key;
	int ret = sorter__next(ordered->sorter, &key, &data, &len);

	if (ret <= 0)
		return ret ? sorter_failed(ordered, ret) : 0;
	ordered->sorted = *(const struct item *)data;
	ordered->sorted.data = data + sizeof(struct item);
	ordered->has_sorted = true;
	return 0;
}

static int load_streamed(struct ordered *ordered)
{
	int ret;

	do {
		ret = ordered->scan(ordered, &ordered->streamed);
	} while (ret > 0 && ordered->streamed.time_ns < ordered->latest_ns);

	ordered->has_streamed = ret > 0;
	ordered->stream_ended = !ret;
	ordered->latest_ns = ordered->streamed.time_ns;
	return ret < 0 ? ret : 0;
}

int ordered__merge(struct ordered *ordered, struct item *item)
{
	int err = ordered->has_sorted ? 0 : load_sorted(ordered);

	if (!err && !ordered->has_streamed && !ordered->stream_ended)
		err = load_streamed(ordered);
	if (err)
		return err;

	/* Of two items with one time, the late one is the later in the file. */
	if (ordered->has_streamed &&
	    (!ordered->has_sorted || ordered->streamed.time_ns <= ordered->sorted.time_ns)) {
		*item = ordered->streamed;
		ordered->has_streamed = false;
		return 1;
	}
	if (!ordered->has_sorted)
		return 0;
	*item = ordered->sorted;
	ordered->has_sorted = false;
	return 1;
}

int ordered__rewind(struct ordered *ordered)
{
	int err = ordered->sorter ? sorter__rewind(ordered->sorter) : 0;

	ordered->latest_ns = INT64_MIN;
	ordered->has_streamed = false;
	ordered->has_sorted = false;
	ordered->stream_ended = false;
	return err ? sorter_failed(ordered, err) : ordered->rewind(ordered);
}

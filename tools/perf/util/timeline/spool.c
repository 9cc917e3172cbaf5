// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include "util/debug.h"
#include "util/logs/sorter.h"
#include "util/logs/table.h"
#include "util/timeline/spool.h"

/* The text follows the values. The pointers stay good: only this process reads them. */
struct record {
	struct timeline_entry	entry;
	struct table_value	values[];
};

static int explain(int err)
{
	char buf[STRERR_BUFSIZE];

	if (err < 0 && err != -ENOMEM)
		pr_err("Cannot sort the timeline in a temporary file: %s. Set TMPDIR to a directory with room.\n",
		       str_error_r(-err, buf, sizeof(buf)));
	return err;
}

static int spool__next(struct timeline_stream *stream)
{
	struct timeline_spool *spool = container_of(stream, struct timeline_spool, stream);
	const struct record *record;
	const void *data;
	size_t len;
	s64 key;
	int ret = sorter__next(spool->sorter, &key, &data, &len);

	if (ret <= 0)
		return explain(ret);

	record = data;
	stream->entry = record->entry;
	stream->entry.values = record->values;
	stream->entry.text = (const char *)&record->values[record->entry.nr_values];
	return 1;
}

int timeline_spool__init(struct timeline_spool *spool)
{
	*spool = (struct timeline_spool) {
		.stream.next	= spool__next,
		.sorter		= sorter__new(SORTER_MEMORY),
		.start_ns	= INT64_MAX,
		.end_ns		= INT64_MIN,
	};
	return spool->sorter ? 0 : -ENOMEM;
}

int timeline_spool__add(struct timeline_spool *spool, const struct timeline_entry *entry)
{
	size_t values_size = entry->nr_values * sizeof(*entry->values);
	struct record *record;
	void *data;
	int err = sorter__reserve(spool->sorter, entry->time_ns,
				  sizeof(*record) + values_size + entry->len, &data);

	if (err)
		return explain(err);

	record = data;
	record->entry = *entry;
	if (values_size)
		memcpy(record->values, entry->values, values_size);
	memcpy(&record->values[entry->nr_values], entry->text, entry->len);

	spool->nr++;
	spool->start_ns = min(spool->start_ns, entry->time_ns);
	spool->end_ns = max(spool->end_ns, entry->end_ns);
	return 0;
}

int timeline_spool__add_span(struct timeline_spool *spool, const struct timeline_entry *begin,
			     s64 end_ns)
{
	struct timeline_entry end = *begin;

	end.kind = TIMELINE_END;
	end.time_ns = end_ns;
	end.end_ns = end_ns;
	end.start_ns = end_ns - timeline_entry__length_ns(begin);
	return timeline_spool__add(spool, begin) ?: timeline_spool__add(spool, &end);
}

int timeline_spool__rewind(struct timeline_spool *spool)
{
	return explain(sorter__rewind(spool->sorter));
}

void timeline_spool__exit(struct timeline_spool *spool)
{
	if (spool->sorter)
		sorter__delete(spool->sorter);
	spool->sorter = NULL;
}

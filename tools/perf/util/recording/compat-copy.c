// SPDX-License-Identifier: GPL-2.0
/*
 * An older perf refuses attributes that are longer than its own, drops the
 * names of all events if one has a sample bit that it does not know, and other
 * readers stop at an unknown software event. Attributes are in four places:
 * a file's header and its HEADER_EVENT_DESC, and their two records in a pipe.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <internal/lib.h>

#include "util/recording/compat-copy.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/session.h"

/* Linux 5.13 to 6.2 */
#define COMPAT_ATTR_SIZE	PERF_ATTR_SIZE_VER7

static int check_attr(const struct perf_event_attr *attr)
{
	if (!(attr->branch_sample_type & PERF_SAMPLE_BRANCH_COUNTERS))
		return 0;
	pr_err("--compat cannot convert branch counters. Record without '-j counter'.\n");
	return -EINVAL;
}

int compat_copy__prepare(struct perf_session *session, struct perf_data *output)
{
	struct evsel *evsel;

	/* What a pipe has in place of a header is converted as it passes. */
	output->is_pipe |= session->data->is_pipe;

	evlist__for_each_entry(session->evlist, evsel) {
		if (evsel->needs_swap) {
			pr_err("--compat cannot convert another byte order. Run it on the machine that recorded.\n");
			return -EINVAL;
		}
		if (check_attr(&evsel->core.attr))
			return -EINVAL;
	}
	return 0;
}

bool compat_copy__keeps_feature(int feat, bool finds_build_ids)
{
	return feat == HEADER_CMDLINE || (feat == HEADER_BUILD_ID && !finds_build_ids);
}

/* Moves an attribute of @size bytes down to @to, converted. Returns its new size. */
static size_t move_attr(void *to, const void *from, size_t size)
{
	struct perf_event_attr attr = {};

	size = min_t(size_t, size, COMPAT_ATTR_SIZE);
	memcpy(&attr, from, size);
	attr.size = size;
	attr.sample_type &= ~(PERF_SAMPLE_CLOCK_RAW | PERF_SAMPLE_CLOCK_MASK);

	/* Any reader shows this event's raw data, and config1 keeps it a marker to ours. */
	if (attr.type == PERF_TYPE_SOFTWARE &&
	    (attr.config == PERF_COUNT_SW_MARKER || attr.config1 == PERF_COUNT_SW_MARKER)) {
		if (attr.config == PERF_COUNT_SW_DUMMY)
			attr.config2 = PERF_COUNT_SW_DUMMY;
		attr.config = PERF_COUNT_SW_BPF_OUTPUT;
		attr.config1 = PERF_COUNT_SW_MARKER;
	}

	memcpy(to, &attr, size);
	return size;
}

/* Converts as much of a HEADER_EVENT_DESC as is whole, where it is. Returns its new size. */
static size_t convert_event_desc(char *desc, size_t desc_size)
{
	struct {
		u32 nr;
		u32 attr_size;
	} head;
	char *from = desc + sizeof(head), *to = from;

	if (desc_size < sizeof(head))
		return desc_size;
	memcpy(&head, desc, sizeof(head));
	for (u32 i = 0; i < head.nr; i++) {
		struct {
			u32 nr_ids;
			u32 name_size;
		} tail;
		const u64 left = desc + desc_size - from;
		u64 size;

		if (head.attr_size + (u64)sizeof(tail) > left)
			break;
		memcpy(&tail, from + head.attr_size, sizeof(tail));
		size = sizeof(tail) + (u64)tail.name_size + (u64)tail.nr_ids * sizeof(u64);
		if (head.attr_size + size > left)
			break;

		to += move_attr(to, from, head.attr_size);
		from += head.attr_size;
		memmove(to, from, size);
		to += size;
		from += size;
	}

	head.attr_size = min_t(u32, head.attr_size, COMPAT_ATTR_SIZE);
	memcpy(desc, &head, sizeof(head));
	return to - desc;
}

static union perf_event *copy_of(const union perf_event *event)
{
	static u64 buf[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];

	return memcpy(buf, event, event->header.size);
}

static union perf_event *convert_attr_record(const union perf_event *event)
{
	const size_t old_size = event->attr.attr.size;
	const size_t ids_size = event->header.size - sizeof(event->header) - old_size;
	union perf_event *copy = copy_of(event);
	size_t size;

	if (check_attr(&copy->attr.attr))
		return NULL;
	size = move_attr(&copy->attr.attr, &event->attr.attr, old_size);
	memcpy((void *)&copy->attr.attr + size, perf_record_header_attr_id(event), ids_size);
	copy->header.size -= old_size - size;
	return copy;
}

union perf_event *compat_copy__record(struct evlist *evlist, union perf_event *event)
{
	const struct evsel *evsel;

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		evsel = evlist__event2evsel(evlist, event);
		if (evsel && (evsel->core.attr.sample_type & PERF_SAMPLE_CLOCK_RAW)) {
			event = copy_of(event);
			event->header.size -= sizeof(u64);
		}
		return event;
	case PERF_RECORD_HEADER_ATTR:
		return convert_attr_record(event);
	case PERF_RECORD_HEADER_FEATURE:
		if (event->header.size > sizeof(event->feat) &&
		    event->feat.feat_id == HEADER_EVENT_DESC) {
			const size_t size = event->header.size - sizeof(event->feat);

			event = copy_of(event);
			event->header.size -= size - convert_event_desc(event->feat.data, size);
		}
		return event;
	default:
		return event;
	}
}

/* The attributes of a header, each followed by the section of its IDs */
static size_t convert_attr_table(char *table, size_t size)
{
	const size_t attr_size = sizeof(struct perf_event_attr);
	const size_t ids_size = sizeof(struct perf_file_section);
	char *to = table;

	for (const char *from = table; from < table + size; from += attr_size + ids_size) {
		to += move_attr(to, from, attr_size);
		memmove(to, from + attr_size, ids_size);
		to += ids_size;
	}
	return to - table;
}

static bool write_at(int fd, const void *buf, size_t size, u64 offset)
{
	return pwrite(fd, buf, size, offset) == (ssize_t)size;
}

/* Every conversion shrinks its section, so that stays where it is. */
static bool convert_section(int fd, struct perf_file_section *section,
			    size_t (*convert)(char *data, size_t size))
{
	char *data = malloc(section->size);
	bool done = data &&
		    preadn(fd, data, section->size, section->offset) == (ssize_t)section->size;

	if (done) {
		section->size = convert(data, section->size);
		done = write_at(fd, data, section->size, section->offset);
	}
	free(data);
	return done;
}

static bool convert_features(int fd, const struct perf_file_header *header)
{
	u64 offset = header->data.offset + header->data.size;
	struct perf_file_section section;

	if (!test_bit(HEADER_EVENT_DESC, header->adds_features))
		return true;
	for (int feat = 0; feat < HEADER_EVENT_DESC; feat++)
		offset += test_bit(feat, header->adds_features) ? sizeof(section) : 0;

	return preadn(fd, &section, sizeof(section), offset) == sizeof(section) &&
	       convert_section(fd, &section, convert_event_desc) &&
	       write_at(fd, &section, sizeof(section), offset);
}

int compat_copy__header(int fd)
{
	struct perf_file_header header;

	if (preadn(fd, &header, sizeof(header), 0) == sizeof(header) &&
	    header.size == sizeof(header) &&
	    convert_section(fd, &header.attrs, convert_attr_table) &&
	    convert_features(fd, &header)) {
		header.attr_size = COMPAT_ATTR_SIZE + sizeof(struct perf_file_section);
		if (write_at(fd, &header, sizeof(header), 0))
			return 0;
	}
	pr_err("Cannot write the header of the copy. Is it a regular file, and is there room for it?\n");
	return -EIO;
}

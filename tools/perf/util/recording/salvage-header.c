// SPDX-License-Identifier: GPL-2.0
/* Checking a file's header, attributes and table of features against its size. */
#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <internal/lib.h>

#include "perf.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/memswap.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/session.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#define ALL_FEATURES_LOST	(~0ULL)

#define READING_THE_REST \
	"Reading the records. Build IDs, event names and tracepoint formats are missing.\n"

/* Address space for what one compressed record expands to; only what is used is touched. */
#define FALLBACK_COMP_MMAP_LEN	(64 << 20)

static struct perf_session *session_of(const struct perf_header *header)
{
	return container_of(header, struct perf_session, header);
}

static bool is_inside(const struct perf_data_run *run, const struct perf_file_section *section)
{
	return section->offset >= run->offset + offsetof(struct perf_file_header, adds_features) &&
	       section->offset <= run->end && section->size <= run->end - section->offset;
}

static bool read_at(struct perf_session *session, void *buf, size_t size, u64 offset)
{
	return preadn(perf_data__fd(session->data), buf, size, offset) == (ssize_t)size;
}

static bool read_section(struct perf_session *session, struct perf_file_section *section,
			 u64 offset)
{
	if (!read_at(session, section, sizeof(*section), offset))
		return false;
	if (session->header.needs_swap)
		mem_bswap_64(section, sizeof(*section));
	return is_inside(&session->data->run, section);
}

static bool attrs_are_sound(struct perf_session *session, const struct perf_file_header *f_header)
{
	const struct perf_file_section *attrs = &f_header->attrs;
	struct perf_file_section ids;
	u64 offset = attrs->offset;

	if (!is_inside(&session->data->run, attrs) || f_header->attr_size > attrs->size ||
	    f_header->attr_size < PERF_ATTR_SIZE_VER0 + sizeof(ids))
		return false;

	for (u64 i = 0; i < attrs->size / f_header->attr_size; i++) {
		u32 size;

		if (!read_at(session, &size, sizeof(size),
			     offset + offsetof(struct perf_event_attr, size)))
			return false;
		if (session->header.needs_swap)
			size = bswap_32(size);
		size = size ?: PERF_ATTR_SIZE_VER0;
		if (size < PERF_ATTR_SIZE_VER0 || !read_section(session, &ids, offset + size))
			return false;
		if (size > sizeof(struct perf_event_attr))
			session->run->damage.newer.attr_bytes = size -
								sizeof(struct perf_event_attr);
		offset += size + sizeof(ids);
	}
	return true;
}

/* Returns false if the table of features is not where the header says. */
static bool check_features(struct perf_session *session)
{
	const struct perf_header *header = &session->header;
	u64 offset = header->feat_offset;
	bool found = false;
	int feat;

	for_each_set_bit(feat, header->adds_features, HEADER_LAST_FEATURE) {
		struct perf_file_section section;

		if (read_section(session, &section, offset) && section.offset > offset)
			found = true;
		else
			session->run->damage.lost_features |= 1ULL << feat;
		offset += sizeof(section);
	}
	return found || !session->run->damage.lost_features;
}

/* Takes everything from the start of the records to the end of the run to be records. */
static void open_end(struct perf_session *session, struct perf_file_header *f_header)
{
	struct perf_header *header = &session->header;
	u64 end = session->data->run.end;
	int feat;

	if (f_header->attrs.offset > header->data_offset)
		end = f_header->attrs.offset;
	header->data_size = end - header->data_offset;
	header->feat_offset = end;
	f_header->data.size = header->data_size;

	session->run->damage.cut_off = true;
	session->run->damage.lost_features = ALL_FEATURES_LOST;

	/* The recorder sets the bits at the start, and some tell how to read the records. */
	for_each_set_bit(feat, header->adds_features, HEADER_FEAT_BITS) {
		if (feat != HEADER_BRANCH_STACK && feat != HEADER_STAT &&
		    feat != HEADER_DIR_FORMAT && feat != HEADER_COMPRESSED)
			perf_header__clear_feat(header, feat);
	}
}

static int count_newer_features(struct perf_session *session)
{
	struct perf_damage *damage = &session->run->damage;

	for (int feat = HEADER_LAST_FEATURE; feat < HEADER_FEAT_BITS; feat++)
		damage->newer.features += perf_header__has_feat(&session->header, feat);
	return 0;
}

int salvage__check_header(struct perf_session *session, struct perf_file_header *f_header)
{
	const struct perf_data_run *run = &session->data->run;
	const struct perf_file_section *data = &f_header->data;
	const char *path = session->data->path;

	if (!attrs_are_sound(session, f_header) || data->offset < run->offset ||
	    data->offset >= run->end) {
		pr_err("%s is cut off or damaged in its header, and cannot be read.\n", path);
		return -EINVAL;
	}

	if (!data->size)
		damage__warn(path,
			     "is incomplete: its recorder was killed, ran out of space or is still running.\n"
			     READING_THE_REST);
	else if (!is_inside(run, data))
		damage__warn(path,
			     "is cut off after %" PRIu64 " of %" PRIu64 " bytes of records.\n"
			     READING_THE_REST,
			     run->end - data->offset, data->size);
	else if (!check_features(session))
		damage__warn(path, "is cut off or damaged at the end of its records.\n"
			     READING_THE_REST);
	else
		return count_newer_features(session);

	open_end(session, f_header);
	return 0;
}

static bool is_lost(const struct perf_session *session, int feat)
{
	return session->run->damage.lost_features & (1ULL << feat);
}

bool salvage__all_features_are_lost(const struct perf_header *header)
{
	return session_of(header)->run->damage.lost_features == ALL_FEATURES_LOST;
}

int salvage__feature(int (*process)(struct perf_file_section *section, struct perf_header *header,
				    int feat, int fd, void *data),
		     struct perf_file_section *section, struct perf_header *header, int feat,
		     int fd, void *data)
{
	struct perf_session *session = session_of(header);
	struct perf_env before = header->env;

	if (is_lost(session, feat) || process(section, header, feat, fd, data) >= 0)
		return 0;

	/* A reader that fails may leave a count without its array. BPF's trees are kept whole. */
	if (feat != HEADER_BPF_PROG_INFO && feat != HEADER_BPF_BTF)
		header->env = before;
	session->run->damage.lost_features |= 1ULL << feat;
	return 0;
}

/*
 * Every tool expects a tracepoint to have a format. Without one it becomes a
 * raw event, whose samples still have their time, task and call chain.
 */
static void replace_tracepoints(struct perf_session *session __maybe_unused)
{
#ifdef HAVE_LIBTRACEEVENT
	struct tep_handle *tep = session->tevent.pevent;
	struct evsel *evsel;

	evlist__for_each_entry(session->evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (attr->type != PERF_TYPE_TRACEPOINT ||
		    (tep && tep_find_event(tep, attr->config)))
			continue;

		attr->type = PERF_TYPE_RAW;
		if (!evsel->name && asprintf(&evsel->name, "tracepoint:%llu", attr->config) < 0)
			evsel->name = NULL;
		if (!session->run->damage.cut_off)
			damage__warn(session->data->path,
				     "is damaged: it lacks the format of a tracepoint, whose fields cannot be shown.\n");
	}
#endif
}

static bool has_lost(const struct perf_session *session, int feat)
{
	return perf_header__has_feat(&session->header, feat) && is_lost(session, feat);
}

void salvage__replace_features(struct perf_session *session)
{
	const struct perf_damage *damage = &session->run->damage;
	struct perf_env *env = &session->header.env;

	replace_tracepoints(session);
	if (!damage->lost_features)
		return;

	if (!damage->cut_off)
		damage__warn(session->data->path,
			     "is cut off or damaged after its records: %lu of its header's features cannot be read.\n"
			     "'perf report --header-only' shows the others.\n",
			     hweight64(damage->lost_features));

	if (is_lost(session, HEADER_NRCPUS)) {
		zfree(&env->cpu);
		env->nr_cpus_avail = MAX_NR_CPUS;
	}
	if (has_lost(session, HEADER_COMPRESSED)) {
		env->comp_type = PERF_COMP_ZSTD;
		env->comp_mmap_len = FALLBACK_COMP_MMAP_LEN;
	}
	if (has_lost(session, HEADER_DIR_FORMAT) && perf_data__is_dir(session->data))
		session->data->dir.version = PERF_DIR_VERSION;
}

// SPDX-License-Identifier: GPL-2.0
/* Checking records before their handlers see them, and finding the next after damage. */
#include <byteswap.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <linux/kernel.h>

#include "perf.h"
#include "util/clocks/anchor.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/tool.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

/* After damage, a record is believed only if it starts a row of this many. */
#define RECORDS_IN_A_ROW	4

#define BARE			{ .size = sizeof(struct perf_event_header) }
#define FIXED(type)		{ .size = sizeof(struct type) }
#define UP_TO(type, member)	{ .size = offsetof(struct type, member) }
#define NAMED(type, member, max) { .size = offsetof(struct type, member), .name_max = max }

/* The least size of each type of record, and the room for a string that starts there */
static const struct record_shape {
	u16 size;
	u16 name_max;
} shapes[PERF_RECORD_HEADER_MAX] = {
	[PERF_RECORD_MMAP]		= NAMED(perf_record_mmap, filename, PATH_MAX),
	[PERF_RECORD_LOST]		= FIXED(perf_record_lost),
	[PERF_RECORD_COMM]		= NAMED(perf_record_comm, comm, PATH_MAX),
	[PERF_RECORD_EXIT]		= FIXED(perf_record_fork),
	[PERF_RECORD_THROTTLE]		= FIXED(perf_record_throttle),
	[PERF_RECORD_UNTHROTTLE]	= FIXED(perf_record_throttle),
	[PERF_RECORD_FORK]		= FIXED(perf_record_fork),
	[PERF_RECORD_READ]		= UP_TO(perf_record_read, time_enabled),
	[PERF_RECORD_SAMPLE]		= BARE,
	[PERF_RECORD_MMAP2]		= NAMED(perf_record_mmap2, filename, PATH_MAX),
	[PERF_RECORD_AUX]		= FIXED(perf_record_aux),
	[PERF_RECORD_ITRACE_START]	= FIXED(perf_record_itrace_start),
	[PERF_RECORD_LOST_SAMPLES]	= FIXED(perf_record_lost_samples),
	[PERF_RECORD_SWITCH]		= BARE,
	[PERF_RECORD_SWITCH_CPU_WIDE]	= FIXED(perf_record_switch),
	[PERF_RECORD_NAMESPACES]	= FIXED(perf_record_namespaces),
	[PERF_RECORD_KSYMBOL]		= NAMED(perf_record_ksymbol, name, PATH_MAX),
	[PERF_RECORD_BPF_EVENT]		= FIXED(perf_record_bpf_event),
	[PERF_RECORD_CGROUP]		= NAMED(perf_record_cgroup, path, PATH_MAX),
	[PERF_RECORD_TEXT_POKE]		= UP_TO(perf_record_text_poke_event, bytes),
	[PERF_RECORD_AUX_OUTPUT_HW_ID]	= FIXED(perf_record_aux_output_hw_id),
	[PERF_RECORD_HEADER_ATTR]	= { .size = sizeof(struct perf_event_header) +
						    PERF_ATTR_SIZE_VER0 },
	[PERF_RECORD_HEADER_EVENT_TYPE]	= BARE,
	[PERF_RECORD_HEADER_TRACING_DATA] = UP_TO(perf_record_header_tracing_data, pad),
	[PERF_RECORD_HEADER_BUILD_ID]	= NAMED(perf_record_header_build_id, filename, PATH_MAX),
	[PERF_RECORD_FINISHED_ROUND]	= BARE,
	[PERF_RECORD_ID_INDEX]		= FIXED(perf_record_id_index),
	[PERF_RECORD_AUXTRACE_INFO]	= FIXED(perf_record_auxtrace_info),
	[PERF_RECORD_AUXTRACE]		= FIXED(perf_record_auxtrace),
	[PERF_RECORD_AUXTRACE_ERROR]	= UP_TO(perf_record_auxtrace_error, time),
	[PERF_RECORD_THREAD_MAP]	= FIXED(perf_record_thread_map),
	[PERF_RECORD_CPU_MAP]		= { .size = sizeof(struct perf_event_header) + 4 },
	[PERF_RECORD_STAT_CONFIG]	= FIXED(perf_record_stat_config),
	[PERF_RECORD_STAT]		= FIXED(perf_record_stat),
	[PERF_RECORD_STAT_ROUND]	= FIXED(perf_record_stat_round),
	[PERF_RECORD_EVENT_UPDATE]	= UP_TO(perf_record_event_update, name),
	[PERF_RECORD_TIME_CONV]		= UP_TO(perf_record_time_conv, time_cycles),
	[PERF_RECORD_HEADER_FEATURE]	= FIXED(perf_record_header_feature),
	[PERF_RECORD_COMPRESSED]	= BARE,
	[PERF_RECORD_FINISHED_INIT]	= BARE,
};

static bool header_is_sound(const struct perf_event_header *header)
{
	if (header->type >= ARRAY_SIZE(shapes) || !shapes[header->type].size ||
	    header->size < shapes[header->type].size)
		return false;
	if (header->type == PERF_RECORD_FINISHED_ROUND || header->type == PERF_RECORD_FINISHED_INIT)
		return header->size == sizeof(*header);
	return header->type != PERF_RECORD_SAMPLE || header->size % sizeof(u64) == 0;
}

/* The size of the record at @buf with the data that trails it, or 0 if it is unsound. */
static u64 record_size(const void *buf, u64 mapped, bool needs_swap)
{
	const union perf_event *event = buf;
	struct perf_event_header header = event->header;
	u64 trailing = 0;

	if (needs_swap)
		perf_event_header__bswap(&header);
	if (!header_is_sound(&header))
		return 0;

	if (header.type == PERF_RECORD_AUXTRACE && header.size <= mapped)
		trailing = needs_swap ? bswap_64(event->auxtrace.size) : event->auxtrace.size;
	return trailing > INT64_MAX ? 0 : header.size + trailing;
}

static bool starts_row(const void *buf, u64 mapped, u64 left, bool needs_swap)
{
	u64 pos = 0;

	for (int i = 0; i < RECORDS_IN_A_ROW; i++) {
		u64 size;

		if (pos + sizeof(struct perf_event_header) > mapped)
			break;
		size = record_size(buf + pos, mapped - pos, needs_swap);
		if (!size || size > left - pos)
			return false;
		pos += size;
	}
	return true;
}

static bool is_read(const struct perf_session *session)
{
	return session->data && perf_data__is_read(session->data);
}

u64 salvage__find_record(struct perf_session *session, const void *window, u64 head,
			 u64 window_size, u64 offset, u64 end)
{
	const size_t header_size = sizeof(struct perf_event_header);
	const bool needs_swap = session->header.needs_swap;
	const u64 left = end - offset;
	const u64 mapped = min(left, head < window_size ? window_size - head : 0);
	const void *buf = window + head;
	u64 skip, step;

	if (mapped >= header_size) {
		const u64 size = record_size(buf, mapped, needs_swap);

		if (likely(size && size <= left))
			return 0;
	} else if (mapped < left) {
		return 0;
	}
	if (!is_read(session))
		return 0;

	/* Compressed records have any size, so what follows one is not aligned. */
	step = perf_header__has_feat(&session->header, HEADER_COMPRESSED) ? 1 : sizeof(u32);
	for (skip = step; skip + header_size <= mapped; skip += step) {
		if (starts_row(buf + skip, mapped - skip, left - skip, needs_swap))
			break;
	}
	if (skip + header_size > left)
		skip = left;

	/* That the last record of a cut-off file is not whole is no news. */
	if (skip < left || left > PERF_SAMPLE_MAX_SIZE || !session->run->damage.cut_off)
		damage__add_hole(session, offset, skip);
	return skip;
}

bool salvage__skip_decompressed(struct perf_session *session, struct decomp *decomp)
{
	const union perf_event *event = (const void *)decomp->data + decomp->head;

	if (likely(header_is_sound(&event->header)))
		return false;
	damage__add_hole(session, decomp->file_pos, decomp->size - decomp->head);
	decomp->head = decomp->size;
	return true;
}

bool salvage__ends_stream(struct perf_session *session, const struct perf_event_header *header,
			  u64 offset)
{
	if (likely(header_is_sound(header)))
		return false;
	damage__warn(session->data->path ?: "-",
		      "is damaged at offset %#" PRIx64 ": nothing after that can be read.\n",
		      offset);
	return true;
}

/* Whether @nr entries of @size fit into @event from @start on */
static bool fits(const union perf_event *event, const void *start, u64 nr, size_t size)
{
	const ptrdiff_t room = (const char *)event + event->header.size - (const char *)start;

	return room >= 0 && nr <= room / size;
}

static bool is_terminated(const union perf_event *event, size_t offset, size_t max)
{
	return memchr((const char *)event + offset, '\0', min(event->header.size - offset, max));
}

static bool cpu_map_is_sound(const union perf_event *event, size_t offset)
{
	const u16 *words = (const void *)event + offset;

	if (!fits(event, words, 2, sizeof(u16)))
		return false;

	switch (words[0]) {
	case PERF_CPU_MAP__CPUS:
		return fits(event, words + 2, words[1], sizeof(u16));
	case PERF_CPU_MAP__MASK:
		return fits(event, words, 3, sizeof(u16)) && (words[2] == 4 || words[2] == 8) &&
		       fits(event, words + 3, words[1], words[2]);
	case PERF_CPU_MAP__RANGE_CPUS:
		return fits(event, words, 4, sizeof(u16)) && words[2] <= words[3];
	default:
		return false;
	}
}

static bool event_update_is_sound(struct evlist *evlist, const union perf_event *event)
{
	const size_t offset = offsetof(struct perf_record_event_update, name);

	if (!evlist->core.nr_entries || !evlist__id2evsel(evlist, event->event_update.id))
		return false;

	switch (event->event_update.type) {
	case PERF_EVENT_UPDATE__UNIT:
	case PERF_EVENT_UPDATE__NAME:
		return is_terminated(event, offset, SIZE_MAX);
	case PERF_EVENT_UPDATE__CPUS:
		return cpu_map_is_sound(event, offset);
	default:
		return true;
	}
}

static bool id_index_is_sound(struct evlist *evlist, const union perf_event *event)
{
	const struct perf_record_id_index *index = &event->id_index;

	if (!fits(event, index->entries, index->nr, sizeof(index->entries[0])))
		return false;
	for (u64 i = 0; i < index->nr; i++) {
		if (!evlist__id2sid(evlist, index->entries[i].id))
			return false;
	}
	return true;
}

static bool feature_is_sound(const struct perf_session *session, const union perf_event *event)
{
	const struct perf_record_header_feature *feat = &event->feat;

	if (feat->feat_id == HEADER_RESERVED || feat->feat_id >= HEADER_LAST_FEATURE)
		return feat->feat_id == HEADER_LAST_FEATURE;
	return salvage__feature_is_sound(feat->feat_id, feat->data,
					 feat->header.size - sizeof(*feat),
					 session->header.needs_swap);
}

/* The kernel's own map may be empty, as under kptr_restrict, or reach to the very end. */
static bool map_is_sound(const struct perf_event_header *header, u64 start, u64 len)
{
	return (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	       start + len > start;
}

static bool content_is_sound(struct perf_session *session, const union perf_event *event)
{
	const struct perf_event_header *header = &event->header;
	const struct record_shape *shape = &shapes[header->type];

	if (shape->name_max && !is_terminated(event, shape->size, shape->name_max))
		return false;

	switch (header->type) {
	case PERF_RECORD_MMAP:
		return map_is_sound(header, event->mmap.start, event->mmap.len);
	case PERF_RECORD_MMAP2:
		return map_is_sound(header, event->mmap2.start, event->mmap2.len) &&
		       (!(header->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
			event->mmap2.build_id_size <= sizeof(event->mmap2.build_id));
	case PERF_RECORD_NAMESPACES:
		return fits(event, event->namespaces.link_info, event->namespaces.nr_namespaces,
			    sizeof(event->namespaces.link_info[0]));
	case PERF_RECORD_TEXT_POKE:
		return fits(event, event->text_poke.bytes,
			    event->text_poke.old_len + event->text_poke.new_len, 1);
	case PERF_RECORD_HEADER_ATTR:
		return fits(event, &event->attr.attr, event->attr.attr.size, 1);
	case PERF_RECORD_HEADER_BUILD_ID:
		return !(header->misc & PERF_RECORD_MISC_BUILD_ID_SIZE) ||
		       event->build_id.size <= sizeof(event->build_id.data);
	case PERF_RECORD_ID_INDEX:
		/* Tools that copy a pipe do not keep its IDs, and swap none of this. */
		return session->header.needs_swap ||
		       session->tool->id_index != perf_event__process_id_index ||
		       id_index_is_sound(session->evlist, event);
	case PERF_RECORD_THREAD_MAP:
		return fits(event, event->thread_map.entries, event->thread_map.nr,
			    sizeof(event->thread_map.entries[0]));
	case PERF_RECORD_CPU_MAP:
		return cpu_map_is_sound(event, offsetof(struct perf_record_cpu_map, data));
	case PERF_RECORD_STAT_CONFIG:
		return fits(event, event->stat_config.data, event->stat_config.nr,
			    sizeof(event->stat_config.data[0]));
	case PERF_RECORD_EVENT_UPDATE:
		return session->tool->event_update != perf_event__process_event_update ||
		       event_update_is_sound(session->evlist, event);
	case PERF_RECORD_HEADER_FEATURE:
		return feature_is_sound(session, event);
	default:
		return true;
	}
}

/* A sample whose type was hit keeps the CPU mode, which perf's own records do not have. */
static bool is_stray_sample(const struct perf_event_header *header)
{
	return header->type >= PERF_RECORD_USER_TYPE_START &&
	       header->type != PERF_RECORD_HEADER_BUILD_ID &&
	       (header->misc & PERF_RECORD_MISC_CPUMODE_MASK);
}

bool salvage__skip_unparsed(struct perf_session *session, const union perf_event *event,
			    u64 offset)
{
	if (!is_read(session))
		return false;
	damage__add_hole(session, offset, event->header.size);
	return true;
}

bool salvage__skip_record(struct perf_session *session, const union perf_event *event, u64 offset)
{
	const struct perf_event_header *header = &event->header;
	u64 time = 0;

	/* The kernel's records are parsed by their event, which a pipe may have lost. */
	if (header->type < PERF_RECORD_USER_TYPE_START && !session->evlist->core.nr_entries)
		return salvage__skip_unparsed(session, event, offset);
	if (header->type == PERF_RECORD_FINISHED_ROUND)
		damage__pass_round(session);
	if (header->type < PERF_RECORD_USER_TYPE_START && !clock_anchor__is(header) &&
	    !evlist__parse_sample_timestamp(session->evlist, (void *)event, &time) && time)
		damage__pass_time(session, time);
	if (likely(header->type == PERF_RECORD_SAMPLE))
		return false;
	if (header_is_sound(header) && !is_stray_sample(header) && content_is_sound(session, event))
		return false;
	return salvage__skip_unparsed(session, event, offset);
}

static bool cpu_is_sound(const struct perf_env *env, u32 cpu)
{
	return cpu == (u32)-1 || cpu < (u32)(env->cpu ? env->nr_cpus_avail : MAX_NR_CPUS);
}

#ifdef HAVE_LIBTRACEEVENT
static bool field_is_sound(const struct tep_format_field *field, const struct perf_sample *sample)
{
	u64 location, start;

	if ((u32)field->offset > sample->raw_size)
		return false;
	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return true;
	if (field->offset + sizeof(u32) > sample->raw_size)
		return false;

	location = tep_read_number(field->event->tep, sample->raw_data + field->offset,
				   sizeof(u32));
	start = location & 0xffff;
	if (tep_field_is_relative(field->flags))
		start += field->offset + sizeof(u32);
	return start + (location >> 16) <= sample->raw_size;
}

static bool raw_data_is_sound(struct evlist *evlist, const struct perf_sample *sample)
{
	const struct evsel *evsel = evlist__id2evsel(evlist, sample->id);
	const struct tep_event *format = evsel ? evsel->tp_format : NULL;

	if (!format)
		return true;

	for (const struct tep_format_field *f = format->format.fields; f; f = f->next) {
		if (!field_is_sound(f, sample))
			return false;
	}
	return true;
}
#else
static bool raw_data_is_sound(struct evlist *evlist __maybe_unused,
			      const struct perf_sample *sample __maybe_unused)
{
	return true;
}
#endif

/* A damaged attribute may send the reader to branches that its samples do not have. */
static void drop_call_stack_bit(struct evlist *evlist, const struct perf_sample *sample)
{
	struct evsel *evsel = evlist__id2evsel(evlist, sample->id);

	if (evsel)
		evsel->core.attr.branch_sample_type &= ~PERF_SAMPLE_BRANCH_CALL_STACK;
}

bool salvage__skip_sample(struct perf_session *session, const union perf_event *event,
			  const struct perf_sample *sample, u64 offset)
{
	if (sample->callchain && !sample->branch_stack && is_read(session))
		drop_call_stack_bit(session->evlist, sample);

	if (cpu_is_sound(&session->header.env, sample->cpu) &&
	    (!sample->raw_data || raw_data_is_sound(session->evlist, sample)))
		return false;
	return salvage__skip_unparsed(session, event, offset);
}

// SPDX-License-Identifier: GPL-2.0
/* Passing over what is no record, or none that this perf knows. */
#include <byteswap.h>
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/recording/run.h"
#include "util/recording/salvage.h"
#include "util/session.h"

/* Where there is doubt, a record is believed only if it starts a row of this many. */
#define RECORDS_IN_A_ROW	4

/* Types up to here may be a newer perf's. Any above are damage. */
#define MAX_FUTURE_TYPE		127

/* PERF_RECORD_COMPRESSED2, which is padded to eight bytes */
#define RECORD_COMPRESSED2	83

struct record_compressed2 {
	struct perf_event_header	header;
	u64				data_size;
	char				data[];
};

static bool is_known(u32 type)
{
	return type < PERF_RECORD_MAX ||
	       (type >= PERF_RECORD_USER_TYPE_START && type < PERF_RECORD_HEADER_MAX);
}

static bool is_record(const struct perf_event_header *header)
{
	return header->type && header->type <= MAX_FUTURE_TYPE && header->size >= sizeof(*header);
}

/* The bytes of a file from some offset on: @mapped can be read, of @left in all. */
struct rest {
	const void	*bytes;
	u64		mapped;
	u64		left;
	bool		needs_swap;
};

static struct perf_event_header header_at(const struct rest *rest, u64 pos)
{
	struct perf_event_header header;

	memcpy(&header, rest->bytes + pos, sizeof(header));
	if (rest->needs_swap)
		perf_event_header__bswap(&header);
	return header;
}

/* The size of the record at @pos with the data that trails it, or 0 if none is there whole. */
static u64 size_at(const struct rest *rest, u64 pos)
{
	const struct perf_event_header header = header_at(rest, pos);
	const struct perf_record_auxtrace *auxtrace = rest->bytes + pos;
	u64 trailing = 0;

	if (!is_record(&header) || header.size > rest->left - pos)
		return 0;
	if (header.type == PERF_RECORD_AUXTRACE && pos + sizeof(*auxtrace) <= rest->mapped)
		trailing = rest->needs_swap ? bswap_64(auxtrace->size) : auxtrace->size;
	return trailing <= rest->left - pos - header.size ? header.size + trailing : 0;
}

/* Zeros that follow the first record, of @size bytes, may have begun inside it. */
static bool runs_into_zeros(const struct rest *rest, u64 size)
{
	static const u64 zeros[2];

	return size + sizeof(u64) <= rest->mapped &&
	       !memcmp(rest->bytes + size - sizeof(u64), zeros, sizeof(zeros));
}

static bool starts_row(const struct rest *rest, u64 pos)
{
	for (int i = 0; i < RECORDS_IN_A_ROW; i++) {
		u64 size;

		if (pos + sizeof(struct perf_event_header) > rest->mapped)
			break;
		size = size_at(rest, pos);
		if (!size)
			return false;
		pos += size;
	}
	return true;
}

/* Data is full of small numbers, so the search trusts only the kernel's records and a round. */
static bool resumes_at(const struct rest *rest, u64 pos)
{
	const struct perf_event_header header = header_at(rest, pos);

	if (header.type == PERF_RECORD_FINISHED_ROUND ? header.size != sizeof(header) :
	    header.type >= PERF_RECORD_MAX || header.size % sizeof(u64))
		return false;
	return starts_row(rest, pos);
}

/* Compressed records refer to those before them, so none can be read after a hole. */
static int end_compressed(struct perf_session *session, u64 offset, u64 size)
{
	session->active_decomp->zstd_decomp = NULL;
	return damage__add_cut(session, offset, size);
}

s64 __salvage__find_record(struct perf_session *session, const void *window, u64 head,
			   u64 window_size, u64 offset, u64 end)
{
	const size_t header_size = sizeof(struct perf_event_header);
	const struct rest rest = {
		.bytes		= window + head,
		.mapped		= min(end - offset, head < window_size ? window_size - head : 0),
		.left		= end - offset,
		.needs_swap	= session->header.needs_swap,
	};
	bool compressed;
	u64 skip, step, torn = 0;
	int err;

	if (rest.mapped < header_size) {
		if (rest.mapped < rest.left)
			return 0;
	} else if (likely(size_at(&rest, 0))) {
		const struct perf_event_header header = header_at(&rest, 0);

		if (unlikely(header.type < PERF_RECORD_MAX && runs_into_zeros(&rest, header.size)))
			torn = header.size - sizeof(u64);
		else if (likely(is_known(header.type)) || header.type == RECORD_COMPRESSED2 ||
			 starts_row(&rest, 0))
			return 0;
	}

	/* Compressed records have any size, so what follows one is not aligned. */
	compressed = perf_header__has_feat(&session->header, HEADER_COMPRESSED);
	step = compressed ? 1 : sizeof(u32);
	for (skip = torn + step; skip + header_size <= rest.mapped; skip += step) {
		if (resumes_at(&rest, skip))
			break;
	}

	if (skip + header_size <= rest.left) {
		err = compressed ? end_compressed(session, offset, skip) :
				   damage__add_hole(session, offset, skip);
		return err ?: (s64)skip;
	}

	/* That the last record of a cut-off file is not whole is no news. */
	skip = session->run->damage.cut_off && rest.left <= PERF_SAMPLE_MAX_SIZE ? 0 : rest.left;
	err = damage__add_cut(session, offset, skip);
	return err ?: (s64)rest.left;
}

int salvage__end_records(struct perf_session *session, u64 offset)
{
	const struct decomp *last = session->active_decomp->decomp_last;

	if (session->run->damage.cut_off)
		return damage__add_cut(session, offset, 0);
	if (last && last->head < last->size && !session_done())
		return damage__add_cut(session, last->file_pos, last->size - last->head);
	return damage__note_summary(session);
}

bool salvage__ends_stream(struct perf_session *session, const struct perf_event_header *header,
			  u64 offset)
{
	if (likely(is_record(header)))
		return false;
	damage__warn(session->data->path ?: "-",
		     "is damaged at offset %#llx: nothing after that can be read.\n",
		     (unsigned long long)offset);
	session->run->damage.cut_off = true;
	damage__add_cut(session, offset, 0);
	return true;
}

bool salvage__skip_decompressed(struct perf_session *session, struct decomp *decomp)
{
	if (likely(is_record((const void *)decomp->data + decomp->head)))
		return false;
	end_compressed(session, decomp->file_pos, decomp->size - decomp->head);
	decomp->head = decomp->size;
	return true;
}

static union perf_event *make_record(u32 type, const void *body, size_t size)
{
	static u64 buf[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
	struct perf_event_header *header = (void *)buf;

	*header = (struct perf_event_header) { .type = type, .size = sizeof(*header) + size };
	memcpy(header + 1, body, size);
	return (void *)buf;
}

static union perf_event *known_feature(struct perf_damage *damage, union perf_event *event)
{
	const u64 last = HEADER_LAST_FEATURE;

	if (event->header.size < sizeof(event->feat) || event->feat.feat_id < last)
		return event;

	/* An empty record ends the features. Its number is one past the writer's last. */
	if (event->header.size == sizeof(event->feat))
		return make_record(PERF_RECORD_HEADER_FEATURE, &last, sizeof(last));
	damage->newer.features++;
	return NULL;
}

union perf_event *__salvage__known_record(struct perf_session *session, union perf_event *event)
{
	const struct record_compressed2 *packed = (const void *)event;
	struct perf_damage *damage = &session->run->damage;
	const u32 type = event->header.type;

	if (type == PERF_RECORD_HEADER_FEATURE)
		return known_feature(damage, event);
	if (likely(is_known(type)))
		return event;

	if (type == RECORD_COMPRESSED2 && event->header.size >= sizeof(*packed)) {
		const u64 size = session->header.needs_swap ? bswap_64(packed->data_size) :
							      packed->data_size;

		return make_record(PERF_RECORD_COMPRESSED, packed->data,
				   min_t(u64, size, event->header.size - sizeof(*packed)));
	}
	damage->newer.records++;
	return NULL;
}

static int leave_out(struct perf_session *session, const union perf_event *event, u64 offset)
{
	return damage__add_hole(session, offset, event->header.size) ?: 1;
}

static int follow_user_record(struct perf_session *session, union perf_event *event, u64 offset)
{
	switch (event->header.type) {
	case PERF_RECORD_FINISHED_ROUND:
		damage__pass_round(session);
		return 0;
	case PERF_RECORD_HEADER_EVENT_TYPE:
		return damage__read_note(session, event);
	case PERF_RECORD_HEADER_ATTR:
		if (event->attr.attr.size > event->header.size - sizeof(event->header))
			return leave_out(session, event, offset);
		if (event->attr.attr.size > sizeof(event->attr.attr))
			session->run->damage.newer.attr_bytes = event->attr.attr.size -
								sizeof(event->attr.attr);
		return 0;
	case PERF_RECORD_THREAD_MAP:
		if (event->thread_map.nr >
		    event->header.size / sizeof(*event->thread_map.entries))
			return leave_out(session, event, offset);
		return 0;
	case PERF_RECORD_COMPRESSED:
		return session->active_decomp->zstd_decomp ? 0 : leave_out(session, event, offset);
	default:
		return 0;
	}
}

static int follow_time(struct perf_session *session, u64 time)
{
	struct perf_damage *damage = &session->run->damage;
	const bool first_unordered = !damage->unordered && time < damage->last_time;

	damage->unordered |= first_unordered;
	damage->last_time = time;
	damage->round_max[0] = max(damage->round_max[0], time);
	return damage->skipped_bytes ? damage__pass_after_hole(session, time, first_unordered) : 0;
}

int salvage__follow(struct perf_session *session, union perf_event *event, u64 offset, u64 *time)
{
	int err;

	if (event->header.type >= PERF_RECORD_USER_TYPE_START)
		return follow_user_record(session, event, offset);

	/* The kernel's records are parsed by their event, which a pipe may have lost. */
	if (!session->evlist->core.nr_entries)
		return leave_out(session, event, offset);

	err = evlist__parse_sample_timestamp(session->evlist, event, time);
	if (err == -EFAULT)
		return leave_out(session, event, offset);
	return err || !*time || *time == -1ULL ? 0 : follow_time(session, *time);
}

s64 salvage__user_record(struct perf_session *session, const union perf_event *event, u64 offset,
			 s64 result)
{
	if (event->header.type == PERF_RECORD_ID_INDEX && (result == -ENOENT || result == -EINVAL))
		return damage__add_hole(session, offset, event->header.size);
	if (event->header.type != PERF_RECORD_COMPRESSED)
		return result;

	/* A tool that copies these does not show the times in them. */
	if (!session->active_decomp->decomp_last)
		session->run->damage.unordered = true;
	return result == -1 ? end_compressed(session, offset, event->header.size) : result;
}

int __salvage__delivered(struct perf_session *session, union perf_event *event, u64 offset)
{
	u64 time = DAMAGE_NO_END;

	if (!session->data || !perf_data__is_read(session->data))
		return -EFAULT;
	evlist__parse_sample_timestamp(session->evlist, event, &time);
	return damage__add_record(session, offset, event->header.size, time);
}

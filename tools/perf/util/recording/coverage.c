// SPDX-License-Identifier: GPL-2.0
/* Finds in a run's records and header the windows that span/loss.c reasons about. */
#include "util/recording/coverage.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <linux/kernel.h>
#include <linux/ctype.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/marker/grammar.h"
#include "util/recording/damage.h"
#include "util/recording/recording.h"
#include "util/recording/salvage.h"
#include "util/recording/sample-regs.h"
#include "util/recording/session-clocks.h"
#include "util/recording/span-events.h"
#include "util/recording/wait-event.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/array.h"

/* Where the recorder left no word of its pauses, a silence this long may be one. */
#define SILENCE_NS	(10 * NSEC_PER_MSEC)

#define MIN_BUFFER_SIZE	4096

/* A marker's text follows at most a call chain of the usual depth. */
#define MAX_TEXT_OFFSET	2048

struct id_buffer {
	u32	index;
	int	place;
};

static bool is_dummy(const struct evsel *evsel)
{
	return evsel__match(evsel, SOFTWARE, SW_DUMMY) || evsel__is_recorders_marker(evsel);
}

static enum gap_cause buffer_cause(const struct evsel *evsel)
{
	return evsel->core.attr.write_backward ? GAP_OVERWRITTEN : GAP_LOST;
}

static bool has_ids(const struct evsel *evsel)
{
	return evsel->core.attr.sample_type & (PERF_SAMPLE_ID | PERF_SAMPLE_IDENTIFIER);
}

/* What an event has the kernel write */
static unsigned int evsel__writes(const struct evsel *evsel)
{
	unsigned int what = evsel->core.attr.context_switch ? HIDES_SWITCHES : 0;

	if (is_dummy(evsel))
		return what;
	return what | (evsel__marks_spans(evsel) ? HIDES_MARKERS : HIDES_SAMPLES);
}

/* As with -t, --per-thread and --no-inherit */
static bool evlist__is_childless(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		const struct perf_sample_id *sid;

		if (!evsel__writes(evsel) || evsel__explains_waits(evsel))
			continue;
		sid = evsel->core.ids ? evlist__id2sid(evlist, evsel->core.id[0]) : NULL;
		if (evsel->core.attr.inherit || !sid || sid->tid <= 0)
			return false;
	}
	return true;
}

/* Learns the buffer of each ID, once PERF_RECORD_ID_INDEX has told. */
static int coverage__index(struct coverage *coverage, struct evlist *evlist)
{
	struct evsel *evsel;

	if (coverage->by_id.nr || !evlist->stats.nr_events[PERF_RECORD_ID_INDEX])
		return 0;

	coverage->childless = evlist__is_childless(evlist);
	intern__init(&coverage->by_id, sizeof(struct id_buffer));
	evlist__for_each_entry(evlist, evsel) {
		for (u32 i = 0; i < evsel->core.ids && has_ids(evsel); i++) {
			const u64 id = evsel->core.id[i];
			const struct perf_sample_id *sid = evlist__id2sid(evlist, id);
			struct id_buffer *to = intern__findnew(&coverage->by_id, &id, sizeof(id));

			if (!to)
				return -ENOMEM;
			if (!sid)
				continue;
			to->index = sid->idx;
			to->place = sid->cpu.cpu >= 0 ? sid->cpu.cpu : -max(sid->tid, 1);
		}
	}
	return 0;
}

/* With neither an index nor a @cpu, the records of all buffers look alike. */
static struct loss_source *coverage__buffer(struct coverage *coverage, const struct evsel *evsel,
					    u64 id, u32 cpu)
{
	const struct id_buffer *known = intern__find(&coverage->by_id, &id, sizeof(id));
	struct loss_source *buffer = span_losses__buffer(&coverage->losses,
							 known ? known->index : cpu,
							 buffer_cause(evsel));

	if (buffer && known)
		buffer->place = known->place;
	return buffer;
}

static int coverage__find_origin(struct coverage *coverage, struct evlist *evlist,
				 const struct perf_sample *sample, struct record_origin *from)
{
	*from = coverage->last_origin;
	if (sample->id == coverage->last_id && from->evsel)
		return 0;

	from->evsel = evlist__id2evsel(evlist, sample->id);
	if (!from->evsel)
		return 0;
	if (coverage__index(coverage, evlist))
		return -ENOMEM;

	from->buffer = coverage__buffer(coverage, from->evsel, sample->id, sample->cpu);
	if (coverage->by_id.nr && has_ids(from->evsel)) {
		coverage->last_id = sample->id;
		coverage->last_origin = *from;
	} else if (has_ids(from->evsel) && sample->time) {
		coverage->lacked_index = true;
	}
	return from->buffer ? 0 : -ENOMEM;
}

static bool is_timed(const struct perf_sample *sample)
{
	return sample->time && sample->time != (u64)-1;
}

static bool is_reading(const struct perf_sample *sample)
{
	size_t len;
	const char *text = marker__text(sample, &len);

	return len >= 4 && !memcmp(text, "C|0|", 4);
}

/* The recorder's own samples came through no buffer, and its readings are of no thread. */
static struct loss_record describe(const struct coverage *coverage, const union perf_event *event,
				   const struct perf_sample *sample,
				   const struct record_origin *from)
{
	struct loss_record record = {
		sample->time, sample->pid, sample->tid, LOSS_RUNS, from->buffer, false
	};
	const u16 misc = event->header.misc;

	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		record.is_marker = evsel__marks_spans(from->evsel);
		if (evsel__explains_waits(from->evsel))
			record.tid = 0;
		if (!is_dummy(from->evsel))
			break;
		record.buffer = NULL;
		if (!record.is_marker || is_reading(sample))
			record.time_ns = 0;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
			record.kind = LOSS_SWITCH_IN;
		else if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
			record.kind = LOSS_PREEMPTED;
		else
			record.kind = LOSS_BLOCKS;
		break;
	case PERF_RECORD_FORK:
		if (coverage->childless)
			break;
		fallthrough;
	case PERF_RECORD_EXIT:
		record.kind = event->header.type == PERF_RECORD_FORK ? LOSS_BORN : LOSS_EXITS;
		record.pid = event->fork.pid;
		record.tid = event->fork.tid;
		break;
	case PERF_RECORD_COMM:
		if (misc & PERF_RECORD_MISC_COMM_EXEC) {
			record.kind = LOSS_EXECS;
			break;
		}
		fallthrough;
	default:
		record.tid = 0;
	}
	return record;
}

/* A request that no thread ever took up is known by the others of its name, but for digits. */
static u64 span_hash(const struct marker *marker)
{
	u64 hash = 0;

	for (size_t i = 0; i < marker->track_len; i++) {
		if (!isdigit(marker->track[i]))
			hash = hash * 1000003 + marker->track[i];
	}
	return hash;
}

bool coverage__is_entered(const struct coverage *coverage, pid_t pid, const struct marker *begin)
{
	return coverage->entered.nr && intern__find_pair(&coverage->entered, pid, span_hash(begin));
}

static int coverage__marker(struct coverage *coverage, const struct perf_sample *sample)
{
	struct marker marker;
	size_t len;
	const char *text = marker__text(sample, &len);

	if (!len || (*text != 'R' && *text != 'A'))
		return 0;
	marker__parse(&marker, text, len);
	if (marker.kind != MARKER_INSTANT &&
	    !intern__findnew_pair(&coverage->entered, sample->pid, span_hash(&marker)))
		return -ENOMEM;
	return 0;
}

static int coverage__sample(struct coverage *coverage, u64 time_ns)
{
	struct loss_windows *set = &coverage->sampled;
	struct loss_window *last = set->nr ? &set->windows[set->nr - 1] : NULL;

	if (!last || time_ns < last->from_ns || time_ns > last->until_ns)
		return loss_windows__add(set, time_ns, time_ns + SILENCE_NS, 0);
	last->until_ns = max_t(u64, last->until_ns, time_ns + SILENCE_NS);
	return 0;
}

static int coverage__add(struct coverage *coverage, enum gap_cause cause, unsigned int hides,
			 u64 from_ns, u64 until_ns)
{
	struct loss_source *source = span_losses__everywhere(&coverage->losses, cause, hides);

	return source ? loss_windows__add(&source->missing, from_ns, until_ns, 0) : -ENOMEM;
}

static int coverage__add_pause(struct coverage *coverage, struct evsel *evsel, u64 until_ns)
{
	u64 *from_ns = &coverage->paused_ns[evsel->core.idx];
	unsigned int hides = evsel__writes(evsel);
	int err = 0;

	/* The markers that the recorder collects itself stop with the samples. */
	if (evsel__is_marker(evsel) || hides & HIDES_SAMPLES)
		hides |= HIDES_MARKERS;
	if (hides)
		err = coverage__add(coverage, GAP_PAUSED, hides, *from_ns, until_ns);
	*from_ns = 0;
	return err;
}

static int coverage__note(struct coverage *coverage, struct evsel *evsel,
			  const struct perf_record_throttle *note)
{
	const int idx = evsel->core.idx;

	coverage->has_notes = true;
	if (note->stream_id == COVERAGE_CUT_ID)
		return coverage__add(coverage, GAP_OVERWRITTEN, HIDES_ALL & ~HIDES_MARKERS, 0,
				     note->time);
	if (note->stream_id == COVERAGE_START_ID) {
		coverage->losses.start_ns = min_t(u64, coverage->losses.start_ns, note->time);
		return 0;
	}

	if (array__make_room(coverage->paused_ns, idx, coverage->alloc_paused))
		return -ENOMEM;
	if (note->header.type == PERF_RECORD_THROTTLE)
		coverage->paused_ns[idx] = note->time;
	else if (coverage->paused_ns[idx])
		return coverage__add_pause(coverage, evsel, note->time);
	return 0;
}

static bool is_note(const union perf_event *event)
{
	return (event->header.type == PERF_RECORD_THROTTLE ||
		event->header.type == PERF_RECORD_UNTHROTTLE) &&
	       event->header.size >= sizeof(event->throttle) &&
	       (event->throttle.stream_id == COVERAGE_PAUSE_ID ||
		event->throttle.stream_id == COVERAGE_CUT_ID ||
		event->throttle.stream_id == COVERAGE_START_ID);
}

/* The recorder tells of the markers that it dropped from one thread with a mode in misc. */
static int coverage__lost(struct coverage *coverage, const struct record_origin *from,
			  const struct perf_sample *sample, const struct perf_record_lost *lost)
{
	const bool unread = evsel__is_marker(from->evsel) &&
			    (is_dummy(from->evsel) || lost->header.misc);
	const u64 nr = lost->lost;
	struct loss_record at = {
		sample->time, sample->pid, sample->tid, LOSS_RUNS, from->buffer, false
	};

	coverage->nr_lost += nr;
	coverage->nr_unread += unread ? nr : 0;
	if (!(coverage->by_id.nr && has_ids(from->evsel)) && sample->cpu == (u32)-1) {
		from->buffer->nr_reported += nr;
		return span_losses__lost_anywhere(&coverage->losses, at.time_ns, nr);
	}
	if (unread)
		at.buffer = NULL;
	return span_losses__lost(&coverage->losses, &at, nr);
}

int coverage__survey(struct coverage *coverage, struct perf_session *run,
		     const union perf_event *event, const struct perf_sample *sample)
{
	const u32 type = event->header.type;
	struct record_origin from;
	struct loss_record record;
	int err = coverage__find_origin(coverage, run->evlist, sample, &from);

	if (err || !from.evsel)
		return err;
	if (is_note(event))
		return coverage__note(coverage, from.evsel, &event->throttle);

	if (type == PERF_RECORD_LOST_SAMPLES && !is_timed(sample) &&
	    !(event->header.misc & PERF_RECORD_MISC_LOST_SAMPLES_BPF) &&
	    !evsel__is_recorders_marker(from.evsel)) {
		coverage->has_totals |= from.evsel->core.attr.read_format & PERF_FORMAT_LOST;
		from.buffer->nr_total += event->lost_samples.lost;
		if (evsel__marks_spans(from.evsel))
			from.buffer->nr_markers += event->lost_samples.lost;
	}

	/* What perf record makes up for the tasks that it finds has no time. */
	if (!is_timed(sample))
		return 0;
	if (type == PERF_RECORD_LOST)
		return coverage__lost(coverage, &from, sample, &event->lost);

	record = describe(coverage, event, sample, &from);
	if (!record.time_ns)
		return 0;
	if (record.buffer) {
		record.buffer->nr_bytes += event->header.size;
		coverage->max_size = max_t(u64, coverage->max_size, event->header.size);
	}
	if (type == PERF_RECORD_SAMPLE && !coverage->has_notes)
		err = coverage__sample(coverage, record.time_ns);
	if (record.is_marker && evsel__is_marker(from.evsel) && !err)
		err = coverage__marker(coverage, sample);
	return err ?: span_losses__survey(&coverage->losses, &record,
					  run->evlist->stats.nr_events[PERF_RECORD_FINISHED_ROUND]);
}

#define for_each_source(coverage, buffer, i)				\
	for (size_t i = 0; i < (coverage)->losses.sources.nr &&		\
			   ((buffer) = (coverage)->losses.sources.items[i]); i++)

/*
 * The file does not say how large a buffer was. That is a power of two, the same
 * for all, and one that has wrapped falls short of it by less than a record.
 */
static int coverage__add_overwritten(struct coverage *coverage)
{
	u64 size = MIN_BUFFER_SIZE;
	struct loss_source *buffer;

	for_each_source(coverage, buffer, i) {
		while (buffer->cause == GAP_OVERWRITTEN && size < buffer->nr_bytes)
			size *= 2;
	}
	for_each_source(coverage, buffer, i) {
		if (buffer->cause == GAP_OVERWRITTEN && buffer->first_ns &&
		    buffer->nr_bytes + max(2 * coverage->max_size, size / 16) >= size &&
		    loss_windows__add(&buffer->missing, 0, buffer->first_ns, 0))
			return -ENOMEM;
	}
	return 0;
}

/* Notes what @evsel writes to each of its buffers, and in @sampled where it takes samples. */
static int coverage__add_event(struct coverage *coverage, struct evsel *evsel,
			       struct intern_table *sampled)
{
	for (u32 i = 0; i < evsel->core.ids; i++) {
		const u64 id = evsel->core.id[i];
		struct loss_source *buffer = coverage__buffer(coverage, evsel, id, 0);

		if (!buffer ||
		    (!is_dummy(evsel) && !intern__findnew_pair(sampled, buffer->place, 0)))
			return -ENOMEM;
		buffer->hides |= evsel__writes(evsel);
	}
	return 0;
}

/* With -C, switches are recorded on every CPU, and samples and markers on some. */
static int coverage__describe_buffers(struct coverage *coverage, struct evlist *evlist)
{
	struct intern_table sampled = {};
	struct loss_source *buffer;
	unsigned int anywhere = 0;
	struct evsel *evsel;
	int err = 0;

	for_each_source(coverage, buffer, i) {
		if (buffer->is_buffer)
			buffer->hides = 0;
	}
	evlist__for_each_entry(evlist, evsel) {
		coverage->losses.has_switches |= evsel->core.attr.context_switch;
		if (coverage->by_id.nr && has_ids(evsel))
			err = coverage__add_event(coverage, evsel, &sampled) ?: err;
		else
			anywhere |= evsel__writes(evsel);
	}

	for_each_source(coverage, buffer, i) {
		if (!buffer->is_buffer)
			continue;
		buffer->hides |= anywhere;
		buffer->unsampled = sampled.nr && !intern__find_pair(&sampled, buffer->place, 0);
		if (buffer->nr_total > buffer->nr_reported)
			coverage->nr_lost += buffer->nr_total - buffer->nr_reported;
		if (buffer->cause == GAP_LOST && coverage->has_totals && !buffer->nr_markers &&
		    buffer->nr_total >= buffer->nr_reported)
			buffer->hides &= ~HIDES_MARKERS;
	}
	intern__clear(&sampled);
	return err;
}

/* Did the command line allow for a late start (1), or for pauses at any time (2)? */
static int may_have_paused(const struct perf_env *env)
{
	int answer = 0;

	for (int i = 0; i < env->nr_cmdline && env->cmdline_argv; i++) {
		const char *arg = env->cmdline_argv[i];

		if (!strcmp(arg, "--"))
			break;
		if (!strcmp(arg, "--control") || strstarts(arg, "--control="))
			return 2;
		if (!strstarts(arg, "-D") && !strstarts(arg, "--delay"))
			continue;

		arg += strspn(arg, "-Ddelay=");
		if (!*arg && i + 1 < env->nr_cmdline)
			arg = env->cmdline_argv[++i];
		if (isdigit(*arg))
			answer = strchr(arg, '-') ? 2 : 1;
	}
	return answer;
}

/* Older recorders leave no word of a pause, which then looks like any other silence. */
static int coverage__guess_pauses(struct coverage *coverage, const struct perf_env *env)
{
	const int answer = coverage->has_notes ? 0 : may_have_paused(env);
	const struct loss_windows *sampled = &coverage->sampled;
	u64 from_ns = 0;

	loss_windows__merge(&coverage->sampled);
	for (size_t i = 0; i < sampled->nr && answer > !!i; i++) {
		const struct loss_window *next = &sampled->windows[i];

		if (coverage__add(coverage, GAP_PAUSED, HIDES_ALL, from_ns, next->from_ns))
			return -ENOMEM;
		from_ns = next->until_ns - SILENCE_NS;
	}
	if (answer < 2)
		return 0;
	return coverage__add(coverage, GAP_PAUSED, HIDES_ALL, from_ns, LOSS_NO_END);
}

/* A pause that nothing follows is how a recording of -p or -a ends. */
static int coverage__find_extent(struct coverage *coverage, struct evlist *evlist,
				 const struct clock_map *map)
{
	struct span_losses *losses = &coverage->losses;
	const u64 last_ns = losses->end_ns;
	struct evsel *evsel;

	if (map->anchored && !coverage->has_notes)
		losses->start_ns = min(losses->start_ns, clock_map__time(map, map->start_ns));
	if (map->ended)
		losses->end_ns = max(last_ns, clock_map__time(map, map->end_ns));

	evlist__for_each_entry(evlist, evsel) {
		const size_t idx = evsel->core.idx;
		const u64 from_ns = idx < coverage->alloc_paused ? coverage->paused_ns[idx] : 0;

		if (from_ns && from_ns + SILENCE_NS >= last_ns)
			losses->end_ns = min(losses->end_ns, max(last_ns, from_ns));
		else if (from_ns && coverage__add_pause(coverage, evsel, LOSS_NO_END))
			return -ENOMEM;
	}
	return 0;
}

/* @read has had its records surveyed. It is @run, or the same opened again. */
static int coverage__settle(struct coverage *coverage, struct perf_session *run,
			    struct perf_session *read)
{
	const struct damage_stretch *damage;
	int err = 0;

	for (size_t i = damage__stretches(read, &damage); i && !err; i--, damage++)
		err = coverage__add(coverage, GAP_DAMAGED, HIDES_ALL, damage->start, damage->end);
	return err ?: coverage__add_overwritten(coverage) ?:
	       coverage__describe_buffers(coverage, read->evlist) ?:
	       coverage__guess_pauses(coverage, &read->header.env) ?:
	       coverage__find_extent(coverage, read->evlist, perf_session__clocks(run)) ?:
	       span_losses__settle(&coverage->losses);
}

/* Text starts after its u32 size, in the middle of a word. A false match costs only time. */
static bool may_be_enter(const union perf_event *event)
{
	const char *end = (const char *)event + min_t(size_t, event->header.size, MAX_TEXT_OFFSET);

	for (const char *word = (const char *)event->sample.array; word + 8 <= end; word += 8) {
		if (word[5] == '|' && (word[4] == 'R' || word[4] == 'A'))
			return true;
	}
	return false;
}

static bool needs_survey(const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_SAMPLE:
		return may_be_enter(event);
	case PERF_RECORD_UNTHROTTLE:
		return is_note(event) && event->throttle.stream_id == COVERAGE_PAUSE_ID;
	case 0:
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_HEADER_EVENT_TYPE:
	case PERF_RECORD_AUXTRACE:
		return true;
	default:
		return event->header.type >= PERF_RECORD_COMPRESSED &&
		       event->header.type != PERF_RECORD_FINISHED_INIT;
	}
}

/* Is @run plain, and does @take, if given, accept each of its records? */
static bool walk_plain(struct perf_session *run, bool (*take)(void *ctx, union perf_event *event),
		       void *ctx)
{
	const struct perf_header *header = &run->header;
	const u64 end = header->data_offset + header->data_size;
	const int fd = perf_data__fd(run->data);
	u64 pos = header->data_offset;
	struct evsel *evsel;
	struct stat st;
	void *file;

	if (perf_data__is_pipe(run->data) || perf_data__is_dir(run->data) || header->needs_swap ||
	    damage__summary(run) || may_have_paused(&header->env) || fstat(fd, &st) ||
	    end < pos || end > (u64)st.st_size)
		return false;
	evlist__for_each_entry(run->evlist, evsel) {
		if (evsel->core.attr.write_backward)
			return false;
	}

	file = mmap(NULL, end, PROT_READ, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		return false;
	while (pos % sizeof(u64) == 0 && pos + sizeof(struct perf_event_header) <= end) {
		union perf_event *event = file + pos;

		if (!event->header.size || event->header.size > end - pos || needs_survey(event) ||
		    (take && !take(ctx, event)))
			break;
		pos += event->header.size;
	}
	munmap(file, end);
	return pos == end;
}

bool coverage__is_plain(struct perf_session *run)
{
	return walk_plain(run, NULL, NULL);
}

struct look_ahead {
	struct run_observer	observer;
	struct coverage		*coverage;
	struct perf_session	*run;
	/* For coverage__skim() */
	struct perf_session	*read;
};

static int look_ahead__begin_run(struct run_observer *observer, struct perf_session *read)
{
	evlist__copy_span_events(read->evlist,
				 container_of(observer, struct look_ahead, observer)->run->evlist);
	return 0;
}

static int look_ahead__record(struct run_observer *observer, struct perf_session *read,
			      const union perf_event *event, const struct perf_sample *sample)
{
	struct coverage *coverage = container_of(observer, struct look_ahead, observer)->coverage;
	struct record_origin from;
	struct loss_record record;
	int err;

	if (!coverage->foreseen)
		return coverage__survey(coverage, read, event, sample);

	err = coverage__find_origin(coverage, read->evlist, sample, &from);
	if (err || !from.evsel || !is_timed(sample))
		return err;
	record = describe(coverage, event, sample, &from);
	return span_losses__follow(&coverage->losses, &record);
}

static int look_ahead__end_run(struct run_observer *observer, struct perf_session *read)
{
	struct look_ahead *look = container_of(observer, struct look_ahead, observer);

	if (look->coverage->foreseen)
		return 0;
	look->coverage->foreseen = true;
	if (coverage__index(look->coverage, read->evlist))
		return -ENOMEM;
	return coverage__settle(look->coverage, look->run, read);
}

static int coverage__look_ahead(struct coverage *coverage, struct perf_session *run)
{
	struct look_ahead look = {
		.observer = {
			.begin_run	= look_ahead__begin_run,
			.record		= look_ahead__record,
			.end_run	= look_ahead__end_run,
			.file_order	= !coverage->foreseen,
		},
		.coverage	= coverage,
		.run		= run,
	};
	int err = recording__read_ahead(run->data->path, &look.observer);

	/* Any other error is the command's own pass's to report. */
	coverage->last_origin.evsel = NULL;
	return err == -ENOMEM ? err : 0;
}

static bool skim_record(void *ctx, union perf_event *event)
{
	const struct {
		struct perf_event_header header;
		u32	pid, tid;
		u64	time_ns;
	} *change = (void *)event;
	const u32 type = event->header.type;
	struct look_ahead *look = ctx;
	struct evlist *evlist = look->read->evlist;
	struct perf_sample sample;
	struct evsel *evsel;
	bool taken;

	if (type == PERF_RECORD_SWITCH && event->header.size >= sizeof(*change) &&
	    span_losses__skim(&look->coverage->losses, change->tid, change->time_ns))
		return true;
	if (type >= PERF_RECORD_USER_TYPE_START) {
		events_stats__inc(&evlist->stats, type);
		return type != PERF_RECORD_ID_INDEX ||
		       !perf_event__process_id_index(look->read, event);
	}
	if (clock_anchor__is(&event->header))
		return true;

	evsel = evlist__event2evsel(evlist, event);
	if (!evsel || (type == PERF_RECORD_SAMPLE && evsel__explains_waits(evsel)))
		return evsel;

	taken = !evsel__parse_sample(evsel, event, &sample) &&
		!salvage__sample_is_damaged(look->read, &sample) &&
		!coverage__survey(look->coverage, look->read, event, &sample);
	perf_sample__free_regs(&sample);
	return taken;
}

/*
 * Most records of a run with waits are theirs. If it is plain, only a thread's first
 * is of interest, and the rest need not be parsed. Returns false if it did not work.
 */
static bool coverage__skim(struct coverage *coverage, struct perf_session *run)
{
	const u64 stamp = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	struct look_ahead look = { .coverage = coverage, .run = run };
	bool waits = false, done;
	struct evsel *evsel;

	evlist__for_each_entry(run->evlist, evsel) {
		if ((evsel->core.attr.sample_type & stamp) != stamp)
			return false;
		waits |= evsel__explains_waits(evsel);
	}
	look.read = waits && !dump_trace ? recording__peek(run->data->path) : NULL;
	if (!look.read)
		return false;

	look_ahead__begin_run(&look.observer, look.read);
	done = walk_plain(run, skim_record, &look) &&
	       !look_ahead__end_run(&look.observer, look.read);
	perf_session__delete(look.read);
	coverage->last_origin.evsel = NULL;
	return done;
}

int coverage__init(struct coverage *coverage, struct perf_session *run)
{
	int err = 0;

	*coverage = (struct coverage){};
	span_losses__init(&coverage->losses);
	if (!coverage__skim(coverage, run)) {
		coverage__exit(coverage);
		err = coverage__look_ahead(coverage, run);
	}

	/* With --overwrite or --tail-synthesize, the index comes after the records. */
	if (!err && coverage->lacked_index && coverage->by_id.nr) {
		const struct intern_table by_id = coverage->by_id;
		const bool childless = coverage->childless;

		coverage->by_id = (struct intern_table){};
		coverage__exit(coverage);
		coverage->by_id = by_id;
		coverage->childless = childless;
		err = coverage__look_ahead(coverage, run);
	}
	if (!coverage->foreseen) {
		coverage__exit(coverage);
		return err;
	}

	if (!err && coverage->losses.nr_lossy)
		err = coverage__look_ahead(coverage, run);
	return err ?: span_losses__finish(&coverage->losses);
}

int coverage__finish(struct coverage *coverage, struct perf_session *run)
{
	return coverage->foreseen ? 0 : coverage__settle(coverage, run, run);
}

int coverage__gaps(const struct coverage *coverage, enum gap_cause cause, struct loss_windows *set)
{
	const struct span_losses *losses = &coverage->losses;
	const struct loss_source *source;

	/* These pauses are only guessed. */
	if (cause == GAP_PAUSED && !coverage->has_notes)
		return 0;

	for_each_source(coverage, source, i) {
		for (size_t j = 0; source->cause == cause && j < source->missing.nr; j++) {
			const struct loss_window *window = &source->missing.windows[j];
			const u64 from_ns = max(window->from_ns, losses->start_ns);
			const u64 until_ns = min(window->until_ns, losses->end_ns);

			if (from_ns < until_ns && loss_windows__add(set, from_ns, until_ns, 0))
				return -ENOMEM;
		}
	}
	loss_windows__merge(set);
	return 0;
}

void coverage__exit(struct coverage *coverage)
{
	intern__clear(&coverage->entered);
	intern__clear(&coverage->by_id);
	free(coverage->paused_ns);
	free(coverage->sampled.windows);
	span_losses__exit(&coverage->losses);
	*coverage = (struct coverage){ .losses = coverage->losses };
}

// SPDX-License-Identifier: GPL-2.0
#include "util/record/keep/catcher.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <malloc.h>
#include <string.h>
#include <time.h>

#include "util/event.h"
#include "util/evsel.h"
#include "util/marker/event.h"
#include "util/record/hooks.h"
#include "util/record/keep/output.h"
#include "util/record/keep/window.h"
#include "util/recording/kept.h"
#include "util/recording/run-file.h"
#include "util/recording/sample-regs.h"
#include "util/recording/span-feed.h"
#include "util/sample.h"
#include "util/span/name.h"
#include "util/text/escape.h"
#include "util/text/histogram.h"
#include "util/walltime/duration.h"

#define MIN_BEFORE_NS	(100 * NSEC_PER_MSEC)
/* Where spans are rare, the default reaches back to this many, but no further than that. */
#define NR_TYPICAL	16
#define MAX_TYPICAL_NS	(5ULL * NSEC_PER_SEC)
/* What SIGUSR2 finds in memory, at least */
#define MIN_WINDOW_NS	NSEC_PER_SEC

/* A catch that is not over is written after this long. For each later draft the wait doubles. */
#define DRAFT_NS	((u64)NSEC_PER_SEC)
#define MAX_DRAFTS	4

/* Beyond this rate, only a span that beats the slowest kept lately is kept. */
#define BURST		20
#define REFILL_NS	(60ULL * NSEC_PER_SEC)
#define LATELY_NS	(3600ULL * NSEC_PER_SEC)

#define MAX_OPEN_SPANS	100000
#define SWEEP_NS	NSEC_PER_SEC
#define SEARCH_NS	(10ULL * NSEC_PER_SEC)

/**
 * struct watched - a span that is open, or has ended in the present catch
 * @node:     in one of the catcher's lists
 * @span:     the matcher's, while it is open
 * @begin_ns: when it began
 * @end_ns:   when it ended
 * @tid:      who began it
 * @slow:     it has outlasted the limit
 * @caught:   it is in the present catch
 * @counted:  it has been in one that was kept
 * @end:      its last record, if it is complete
 * @name:     escaped, once it is caught
 * @begin:    a copy of its first record, if it is selected
 */
struct watched {
	struct list_head	node;
	struct span		*span;
	u64			begin_ns;
	u64			end_ns;
	pid_t			tid;
	bool			slow;
	bool			caught;
	bool			counted;
	union perf_event	*end;
	char			name[80];
	u64			begin[];
};

/**
 * struct catch - the one that holds the window
 * @number:	from 1; 0 while there is none
 * @until_ns:	it lasts at least until then
 * @changed_ns:	since when it has had news that is not written, or 0
 * @nr_drafts:	how often it has been offered while it went on
 * @asked:	by SIGUSR2
 * @kept:	it has a run
 */
struct catch {
	u64		number;
	u64		until_ns;
	u64		changed_ns;
	unsigned int	nr_drafts;
	bool		asked;
	bool		kept;
};

/**
 * struct catcher - see catcher.h
 * @opts:	as given
 * @hooks:	the recording
 * @output:	takes the catches
 * @window:	the records
 * @feed:	the pairing
 * @event:	the record that it is being fed
 * @text:	if that is a marker, its text
 * @now_ns:	how far it has come
 * @young:	open spans that count and are not slow yet, oldest first
 * @slow:	the slow ones
 * @others:	those that do not count
 * @ended:	those of the present catch that are over
 * @nr_open:	in the first three lists
 * @lengths:	of all complete spans that count
 * @max_ns:	the longest of those
 * @nr_slow:	how many spans have outlasted the limit
 * @typical_ns:	when the latest to end began, by @lengths.total
 * @catch:	the present one
 * @nr_catches:	so far, kept or not
 * @refilled_ns: when the rate limit will allow a whole burst again
 * @bar_ns:	the slowest span that was kept lately
 * @bar_set_ns:	and when
 * @swept_ns:	when exited tasks were last let go
 * @searched_ns: and those whose exits were lost
 * @capture:	takes the records that the other rows add to a catch
 */
struct catcher {
	struct catcher_opts	opts;
	struct record_hooks	*hooks;
	struct keep_output	*output;
	struct keep_window	window;
	struct span_feed	feed;
	union perf_event	*event;
	char			*text;
	u64			now_ns;
	struct list_head	young;
	struct list_head	slow;
	struct list_head	others;
	struct list_head	ended;
	size_t			nr_open;
	struct length_histogram	lengths;
	u64			max_ns;
	u64			nr_slow;
	u64			typical_ns[NR_TYPICAL];
	struct catch		catch;
	u64			nr_catches;
	u64			refilled_ns;
	u64			bar_ns;
	u64			bar_set_ns;
	u64			swept_ns;
	u64			searched_ns;
	FILE			*capture;
};

static u64 earlier_by(u64 time_ns, u64 ns)
{
	return time_ns - min(time_ns, ns);
}

static struct watched *oldest(struct list_head *spans)
{
	return list_first_entry_or_null(spans, struct watched, node);
}

/* Where the catch of a span that begins at @begin_ns would begin */
static u64 catch_start(const struct catcher *c, u64 begin_ns)
{
	u64 typical_ns = c->typical_ns[c->lengths.total % NR_TYPICAL];

	if (c->opts.before_ns)
		return earlier_by(begin_ns, c->opts.before_ns);

	typical_ns = max(typical_ns, earlier_by(begin_ns, MAX_TYPICAL_NS));
	return min(typical_ns, earlier_by(begin_ns, max_t(u64, c->opts.limit_ns, MIN_BEFORE_NS)));
}

/* As the output fills, catches shrink, so that there is always room for a slower one. */
static size_t max_window(struct catcher *c)
{
	return min(c->opts.max_memory,
		   earlier_by(c->opts.max_size, keep_output__totals(c->output).size) / 4);
}

/* Is a span going on whose begin is still in the window? */
static bool is_held(const struct catcher *c)
{
	return !list_empty(&c->slow) &&
	       list_last_entry(&c->slow, struct watched, node)->begin_ns >= c->window.from_ns;
}

/* Half of the output is reserved for spans that are slower than those before them. */
static bool admit(struct catcher *c, u64 length_ns)
{
	const struct keep_totals totals = keep_output__totals(c->output);
	const bool slowest = length_ns > c->bar_ns + c->bar_ns / 10 ||
			     c->now_ns - c->bar_set_ns > LATELY_NS;
	const bool ordinary = c->refilled_ns <= c->now_ns + (BURST - 1) * REFILL_NS &&
			      totals.size + c->window.size < c->opts.max_size / 2 &&
			      totals.nr_runs < RUN_FILE_MAX_RUNS / 2;

	if (!slowest && !ordinary && !c->catch.asked && !c->catch.kept)
		return false;

	if (ordinary && !c->catch.kept)
		c->refilled_ns = max(c->refilled_ns, c->now_ns) + REFILL_NS;
	if (slowest) {
		c->bar_ns = length_ns;
		c->bar_set_ns = c->now_ns;
	}
	c->catch.kept = true;
	return true;
}

/* The slow spans of a catch, in sum */
struct haul {
	const struct watched	*worst;
	u64			worst_ns;
	u64			first_ns;
	u64			nr;
	u64			nr_new;
};

static void haul__add(struct haul *haul, struct list_head *spans, u64 until_ns)
{
	const struct watched *w;

	list_for_each_entry(w, spans, node) {
		const u64 length_ns = earlier_by(w->span ? until_ns : w->end_ns, w->begin_ns);

		if (!w->caught)
			continue;
		if (length_ns >= haul->worst_ns) {
			haul->worst = w;
			haul->worst_ns = length_ns;
		}
		haul->first_ns = min(haul->first_ns, w->begin_ns);
		haul->nr++;
		haul->nr_new += !w->counted;
	}
}

static void haul__describe(const struct haul *haul, const struct catcher *c, u64 until_ns,
			   struct keep_job *job)
{
	const struct watched *w = haul->worst;
	const u64 age_ns = record_hooks__now(c->hooks) - (w ? w->begin_ns : until_ns);
	char when[32], more[48] = "";
	struct timespec now;
	time_t seconds;
	struct tm tm;

	clock_gettime(CLOCK_REALTIME, &now);
	seconds = ((u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec - age_ns) / NSEC_PER_SEC;
	strftime(when, sizeof(when), "%F %T", localtime_r(&seconds, &tm));
	if (haul->nr > 1)
		snprintf(more, sizeof(more), " and %llu more", (unsigned long long)haul->nr - 1);

	if (w)
		snprintf(job->text, sizeof(job->text), "'%s' (%s%s, thread %d, began %s)%s",
			 w->name, w->span ? "still open after " : w->end ? "" : "no end after ",
			 duration__text(haul->worst_ns).s, w->tid, when, more);
	else
		snprintf(job->text, sizeof(job->text), "the %s up to %s",
			 duration__text(until_ns - c->window.from_ns).s, when);
}

/* A span that has outgrown the window keeps its length by its first record alone. */
static void write_forgotten_begins(struct catcher *c, struct list_head *spans)
{
	const struct watched *w;

	list_for_each_entry(w, spans, node) {
		const struct perf_event_header *begin = (const void *)w->begin;

		if (w->caught && w->begin_ns < c->window.from_ns)
			fwrite(begin, begin->size, 1, c->capture);
	}
}

static int submit(struct catcher *c, const struct haul *haul, u64 until_ns)
{
	const struct record_cut cut = { haul->first_ns, c->window.from_ns, until_ns };
	struct keep_job *job = zalloc(sizeof(*job));
	int err;

	c->capture = job ? open_memstream(&job->records, &job->size) : NULL;
	if (!c->capture) {
		free(job);
		return -ENOMEM;
	}

	err = keep_window__write(&c->window, until_ns, c->capture);
	write_forgotten_begins(c, &c->ended);
	write_forgotten_begins(c, &c->slow);
	if (!err)
		err = record_hooks__cut(c->hooks, &cut);
	if (ferror(c->capture) | fclose(c->capture))
		err = -ENOMEM;
	c->capture = NULL;
	if (err) {
		free(job->records);
		free(job);
		return err;
	}

	job->from_ns = cut.from_ns;
	job->until_ns = until_ns;
	job->number = c->catch.number;
	job->nr_slow = haul->nr_new;
	if (job->number)
		haul__describe(haul, c, until_ns, job);
	keep_output__submit(c->output, job, c->opts.max_memory);
	return 0;
}

/* Writes the catch as it is up to @until_ns, if the limits allow. */
static int offer(struct catcher *c, u64 until_ns)
{
	struct haul haul = { .first_ns = c->window.from_ns };

	haul__add(&haul, &c->ended, until_ns);
	haul__add(&haul, &c->slow, until_ns);
	if ((!haul.nr && !c->catch.asked) || !admit(c, haul.worst_ns))
		return 0;

	c->catch.changed_ns = 0;
	return submit(c, &haul, until_ns);
}

static void extend_catch(struct catcher *c, u64 until_ns)
{
	c->catch.number = c->catch.number ?: ++c->nr_catches;
	c->catch.until_ns = max(c->catch.until_ns, until_ns);
	c->catch.changed_ns = c->catch.changed_ns ?: c->now_ns;
}

/* No record is kept twice. Spans that were passed over and go on get another chance. */
static int end_catch(struct catcher *c, u64 until_ns)
{
	int err = offer(c, until_ns);
	const bool kept = c->catch.kept;
	const u64 from_ns = kept ? until_ns + 1 :
			    min(until_ns, keep_window__fits_from(&c->window, max_window(c) / 2));
	struct watched *w, *next;

	list_for_each_entry_safe(w, next, &c->ended, node) {
		if (w->end && w->begin_ns < from_ns)
			keep_window__drop(w->end);
		list_del(&w->node);
		free(w);
	}

	c->catch = (struct catch){};
	list_for_each_entry(w, &c->slow, node) {
		w->counted |= w->caught && kept;
		w->caught = w->begin_ns >= max(from_ns, c->window.from_ns);
		if (w->caught)
			extend_catch(c, c->now_ns);
	}
	return err ?: keep_window__forget(&c->window, from_ns);
}

/* @w needs the records from @from_ns to the present. */
static int add_to_catch(struct catcher *c, struct watched *w, u64 from_ns)
{
	const char *name = w->span->name;
	int err = 0;

	if (c->catch.number && !is_held(c) && from_ns > c->catch.until_ns)
		err = end_catch(c, c->catch.until_ns);
	if (!err && !c->catch.number)
		err = keep_window__forget(&c->window, from_ns);

	escape__scnprintf(w->name, sizeof(w->name), name, strlen(name), ESCAPE_LINE);
	w->caught = true;
	extend_catch(c, c->now_ns);
	return err;
}

static int set_time(struct catcher *c, u64 time_ns)
{
	struct watched *w;
	int err = 0;

	c->now_ns = max(c->now_ns, time_ns);
	while (!err && (w = oldest(&c->young)) && c->now_ns - w->begin_ns > c->opts.limit_ns) {
		err = add_to_catch(c, w, catch_start(c, w->begin_ns));
		w->slow = true;
		c->nr_slow++;
		list_move_tail(&w->node, &c->slow);
	}
	return err;
}

static bool select_span(void *ctx, const char *name)
{
	return span_globs__match(((struct catcher *)ctx)->opts.globs, name);
}

static int span_begun(void *ctx, struct span *span)
{
	struct catcher *c = ctx;
	const size_t size = span->selected ? c->event->header.size : 0;
	struct watched *w = malloc(sizeof(*w) + size);

	if (!w)
		return -ENOMEM;

	*w = (struct watched){ .span = span, .begin_ns = span->begin_ns, .tid = span->tid };
	memcpy(w->begin, c->event, size);
	list_add_tail(&w->node, span->selected ? &c->young : &c->others);
	span->priv = w;
	c->nr_open++;
	return 0;
}

static int slow_span_ended(struct catcher *c, struct watched *w, const struct span *span)
{
	const int err = w->caught ? 0 : add_to_catch(c, w, c->window.from_ns);

	w->span = NULL;
	w->end_ns = span->end_ns;
	list_move_tail(&w->node, &c->ended);
	extend_catch(c, c->now_ns);
	if (span->fate != SPAN_COMPLETE)
		return err;

	w->end = c->event;
	if (w->begin_ns >= c->window.from_ns)
		return err ?: keep_window__pair(&c->window, w->end, w->begin_ns);

	/* Its number would tell a reader of begins that are missing, though their ends are too. */
	if (c->text && *c->text == 'E')
		c->text[1] = '\0';
	return err;
}

static int span_ended(void *ctx, struct span *span)
{
	const u64 length_ns = span->end_ns - span->begin_ns;
	const bool complete = span->fate == SPAN_COMPLETE;
	struct watched *w = span->priv;
	struct catcher *c = ctx;

	if (!w)
		return 0;

	c->nr_open--;
	if (complete && span->selected) {
		c->typical_ns[c->lengths.total % NR_TYPICAL] = span->begin_ns;
		c->max_ns = max(c->max_ns, length_ns);
		if (length_histogram__add(&c->lengths, length_ns))
			return -ENOMEM;
	}
	/* An end that was read late can show that a span was not slow after all. */
	if (w->slow && (!complete || length_ns > c->opts.limit_ns || c->catch.kept || w->counted))
		return slow_span_ended(c, w, span);
	c->nr_slow -= w->slow;

	list_del(&w->node);
	free(w);
	return complete ? keep_window__pair(&c->window, c->event, span->begin_ns) : 0;
}

static int deliver_parsed(struct catcher *c, union perf_event *event, struct evsel *evsel,
			  struct perf_sample *sample)
{
	int err;

	c->event = event;
	c->text = evsel__is_marker(evsel) && sample->raw_size > 1 ? sample->raw_data : NULL;
	err = set_time(c, sample->time);
	if (err)
		return err;
	if (event->header.type == PERF_RECORD_LOST)
		return span_matcher__lost(c->feed.matcher, sample->time);
	return span_feed__record(&c->feed, event, sample);
}

static int deliver(void *ctx, union perf_event *event, struct evsel *evsel)
{
	struct perf_sample sample;
	int err = 0;

	if (!evsel__parse_sample(evsel, event, &sample))
		err = deliver_parsed(ctx, event, evsel, &sample);
	perf_sample__free_regs(&sample);
	return err;
}

static int tend_catch(struct catcher *c)
{
	const struct watched *young = oldest(&c->young);
	struct catch *catch = &c->catch;
	const u64 until_ns = is_held(c) ? c->now_ns : catch->until_ns;

	if (c->now_ns < catch->until_ns)
		return 0;
	if (c->window.size > max_window(c))
		return end_catch(c, until_ns);
	/* A span that overlaps may yet turn out to be slow. */
	if (!is_held(c) && (!young || young->begin_ns > until_ns))
		return end_catch(c, until_ns);

	if (!catch->changed_ns || c->now_ns - catch->changed_ns < DRAFT_NS << catch->nr_drafts)
		return 0;
	return ++catch->nr_drafts < MAX_DRAFTS ? offer(c, until_ns) : end_catch(c, until_ns);
}

/* A program that never ends its spans must not fill the recorder's memory. */
static int limit_open_spans(struct catcher *c)
{
	int err = 0;

	while (!err && c->nr_open > MAX_OPEN_SPANS) {
		struct watched *w = oldest(&c->others) ?: oldest(&c->slow) ?: oldest(&c->young);

		w->slow = false;
		err = span_matcher__close(c->feed.matcher, w->span, c->now_ns, SPAN_NEVER_ENDED);
	}
	return err;
}

int catcher__advance(struct catcher *c, u64 time_ns)
{
	int err = keep_window__settle(&c->window, time_ns);

	if (!err)
		err = set_time(c, time_ns);
	if (!err)
		err = limit_open_spans(c);
	if (!err && c->catch.number)
		err = tend_catch(c);
	if (!err && !c->catch.number) {
		const u64 wanted_ns = min(catch_start(c, earlier_by(c->now_ns, c->opts.limit_ns)),
					  earlier_by(c->now_ns, MIN_WINDOW_NS));
		const u64 fits_ns = keep_window__fits_from(&c->window, max_window(c) / 4 * 3);

		err = keep_window__forget(&c->window, clamp(fits_ns, wanted_ns, c->now_ns));
	}

	c->hooks->oldest_ns = c->window.from_ns;
	if (c->now_ns - c->swept_ns > SWEEP_NS) {
		c->swept_ns = c->now_ns;
		span_matcher__sweep(c->feed.matcher);
	}
	if (c->now_ns - c->searched_ns > SEARCH_NS) {
		c->searched_ns = c->now_ns;
		kept_tasks__sweep(&c->window.tasks, record_hooks__now(c->hooks), c->window.from_ns);
#ifdef __GLIBC__
		/* Or the heap would stay as large as the worst burst made it. */
		malloc_trim(0);
#endif
	}
	return err;
}

int catcher__add(struct catcher *c, const void *bytes, size_t size)
{
	if (c->capture)
		return fwrite(bytes, 1, size, c->capture) == size ? 0 : -ENOMEM;
	return keep_window__add(&c->window, bytes, size, record_hooks__now(c->hooks));
}

int catcher__write_empty(struct catcher *c)
{
	const struct haul none = { .first_ns = c->now_ns };
	const int err = keep_window__forget(&c->window, c->now_ns);

	return err ?: submit(c, &none, c->now_ns);
}

void catcher__keep_now(struct catcher *c, u64 time_ns)
{
	extend_catch(c, time_ns);
	c->catch.asked = true;
}

int catcher__finish(struct catcher *c, u64 time_ns)
{
	int err = keep_window__settle(&c->window, UINT64_MAX);

	if (!err)
		err = set_time(c, time_ns);
	if (err || !c->catch.number)
		return err;
	return end_catch(c, is_held(c) ? c->now_ns : min(c->catch.until_ns, c->now_ns));
}

u64 catcher__describe(const struct catcher *c, char *buf, size_t size)
{
	const u64 nr = c->lengths.total;
	size_t len = scnprintf(buf, size, "%llu span%s", (unsigned long long)nr,
			       nr == 1 ? "" : "s");

	if (nr)
		len += scnprintf(buf + len, size - len, ", p50 %s, p99 %s, max %s",
				 duration__text(length_histogram__percentile(&c->lengths, 500)).s,
				 duration__text(length_histogram__percentile(&c->lengths, 990)).s,
				 duration__text(c->max_ns).s);
	scnprintf(buf + len, size - len, "; %llu" KEPT_LIMIT "%s", (unsigned long long)c->nr_slow,
		  duration__text(c->opts.limit_ns).s);
	return c->nr_slow;
}

struct catcher *catcher__new(const struct catcher_opts *opts, struct record_hooks *hooks,
			     struct keep_output *output)
{
	const struct span_ops ops = {
		.select = select_span, .begun = span_begun, .ended = span_ended,
	};
	struct catcher *c = zalloc(sizeof(*c));

	if (!c)
		return NULL;

	c->opts = *opts;
	c->hooks = hooks;
	c->output = output;
	c->now_ns = record_hooks__now(hooks);
	INIT_LIST_HEAD(&c->young);
	INIT_LIST_HEAD(&c->slow);
	INIT_LIST_HEAD(&c->others);
	INIT_LIST_HEAD(&c->ended);
	c->window.deliver = deliver;
	c->window.ctx = c;
	c->window.from_ns = c->now_ns;
	keep_window__init(&c->window, hooks->evlist);

	c->feed.matcher = span_matcher__new(&ops, c);
	if (c->feed.matcher && !span_feed__begin_live(&c->feed, hooks->session))
		return c;
	catcher__delete(c);
	return NULL;
}

static void free_spans(struct list_head *spans)
{
	struct watched *w, *next;

	list_for_each_entry_safe(w, next, spans, node)
		free(w);
}

void catcher__delete(struct catcher *c)
{
	if (!c)
		return;

	span_matcher__delete(c->feed.matcher);
	span_feed__exit(&c->feed);
	free_spans(&c->young);
	free_spans(&c->slow);
	free_spans(&c->others);
	free_spans(&c->ended);
	length_histogram__exit(&c->lengths);
	keep_window__exit(&c->window);
	free(c);
}

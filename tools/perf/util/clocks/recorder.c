// SPDX-License-Identifier: GPL-2.0
#include "util/clocks/recorder.h"

#include <api/fs/fs.h>
#include <errno.h>
#include <linux/bitmap.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "util/clocks/anchor.h"
#include "util/text/array.h"
#include "util/clocks/step-watch.h"
#include "util/debug.h"
#include "util/env.h"
#include "util/string2.h"
#include "util/walltime/duration.h"
#include "util/walltime/zone.h"

#define DEFAULT_INTERVAL_NS	(200 * NSEC_PER_MSEC)
/* With many clocks the default interval grows, to keep the anchors under 1 KB/s. */
#define INTERVAL_PER_CLOCK_NS	(40 * NSEC_PER_MSEC)
/*
 * Each end of a file has two pairs this far apart. They give the clock's rate
 * there, without which a jump near the end would pass for a change of rate.
 */
#define EDGE_US			1000
/* How long a device gets to show that it ticks. */
#define TICK_WAIT_MS		100

/* A new file can hold samples from just before it was begun, so it repeats these. */
#define CARRIED_STEPS		16
#define CARRIED_PAIRS		4

/* Always worth a pair at each end: kernel logs are stamped with perf's clock. */
#define ENDS_CLOCKS		(BIT(MAP_CLOCK_MONOTONIC_RAW) | BIT(MAP_CLOCK_PERF))
#define DRIFTING_CLOCKS		(~0U << MAP_CLOCK_MONOTONIC_RAW)

/**
 * struct recorded_clock - a drifting clock
 * @live:     how to read it
 * @pairs:    the latest readings, oldest first
 * @nr_pairs: their number
 * @alloc_pairs: room in @pairs
 */
struct recorded_clock {
	struct live_clock	live;
	struct clock_pair	*pairs;
	size_t			nr_pairs;
	size_t			alloc_pairs;
};

/**
 * struct clock_recorder - see recorder.h
 * @opts:	 as given, with the interval filled in
 * @watch:	 the source of steps
 * @clocks:	 indexed by MAP_CLOCK_*
 * @open:	 a bit for each of @clocks that can be read
 * @periodic:	 those of @open that are read at the interval
 * @epoll_fd:	 waits for @timer_fd and @watch
 * @timer_fd:	 expires at the interval
 * @steps:	 the latest steps, oldest first
 * @nr_steps:	 their number
 * @alloc_steps: room in @steps
 * @polled_ns:	 when the latest poll began, or 0 before the first file
 * @start_ns:	 the start of the current file
 * @needed_ns:	 steps and pairs from then on are kept, besides those that are carried
 * @lost_steps:	 how many steps the kernel's log overwrote
 * @unsure_ns:	 the total time for which the offsets are not known
 * @anchor:	 entries that have yet to be written
 */
struct clock_recorder {
	struct clock_recorder_opts	opts;
	struct step_watch		watch;
	struct recorded_clock		clocks[MAP_CLOCK_MAX];
	unsigned long			open;
	unsigned long			periodic;
	int				epoll_fd;
	int				timer_fd;
	struct clock_step		*steps;
	size_t				nr_steps;
	size_t				alloc_steps;
	u64				polled_ns;
	u64				start_ns;
	u64				needed_ns;
	u64				lost_steps;
	u64				unsure_ns;
	struct clock_anchor		anchor;
};

static const char *clock_name(const struct clock_recorder *rec, int clock)
{
	if (clock < MAP_CLOCK_FIRST_DEVICE)
		return map_clock__name(clock);
	return rec->opts.devices[clock - MAP_CLOCK_FIRST_DEVICE];
}

static bool ticks(const struct live_clock *live)
{
	u64 first = 0, value = 0;

	live_clock__read(live, &first);
	for (int ms = 0; ms < TICK_WAIT_MS; ms++) {
		if (!live_clock__read(live, &value) && value != first)
			return true;
		usleep(USEC_PER_MSEC);
	}
	return false;
}

static void explain_open_error(int clock, const char *name, int err)
{
	char buf[STRERR_BUFSIZE];
	const char *reason = str_error_r(-err, buf, sizeof(buf));

	if (clock == MAP_CLOCK_PERF)
		pr_err("Cannot read perf's default clock: %s: %s.\n"
		       "Boot a kernel with the perf-time patches (CONFIG_PERF_CLOCK), or do without that clock.\n",
		       PERF_CLOCK_DEVICE, reason);
	else if (clock == MAP_CLOCK_TSC)
		pr_err("perf cannot read a cycle counter on this architecture. Leave 'tsc' out.\n");
	else if (err == -EINVAL)
		pr_err("%s is not a clock. Name a clock device, such as /dev/ptp0.\n", name);
	else
		pr_err("Cannot read the clock %s: %s. %s\n", name, reason, err == -EACCES ?
		       "Record as a user who may read it." :
		       "/sys/class/ptp lists this machine's PTP clocks.");
}

static int open_clocks(struct clock_recorder *rec)
{
	unsigned long wanted;
	int clock;

	rec->periodic = (rec->opts.clocks | BIT(rec->opts.sample_clock)) & DRIFTING_CLOCKS;
	wanted = rec->periodic | ENDS_CLOCKS;

	for_each_set_bit(clock, &wanted, MAP_CLOCK_MAX) {
		struct live_clock *live = &rec->clocks[clock].live;
		const char *name = clock_name(rec, clock);
		int err = live_clock__open(live, clock, name);

		if (err && !(rec->periodic & BIT(clock)))
			continue;
		if (err) {
			explain_open_error(clock, name, err);
			return err;
		}

		rec->open |= BIT(clock);
		if (clock >= MAP_CLOCK_FIRST_DEVICE && !ticks(live)) {
			pr_err("The clock %s stands still: it did not tick in %d ms. Start it (its interface may be down), or leave it out.\n",
			       name, TICK_WAIT_MS);
			return -ETIME;
		}
	}
	return 0;
}

static u64 default_interval(const struct clock_recorder *rec)
{
	u64 needed_ns = hweight_long(rec->periodic) * INTERVAL_PER_CLOCK_NS;

	return needed_ns > DEFAULT_INTERVAL_NS ? needed_ns : DEFAULT_INTERVAL_NS;
}

static int wait_for(struct clock_recorder *rec, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return epoll_ctl(rec->epoll_fd, EPOLL_CTL_ADD, fd, &event) ? -errno : 0;
}

static int open_wakeups(struct clock_recorder *rec)
{
	struct itimerspec every;

	rec->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rec->epoll_fd < 0)
		return -errno;

	/* Without a log, regular looks limit how late a step can be noticed. */
	if (!rec->periodic && !rec->watch.approximate)
		return wait_for(rec, rec->watch.fd);

	every.it_interval.tv_sec = rec->opts.interval_ns / NSEC_PER_SEC;
	every.it_interval.tv_nsec = rec->opts.interval_ns % NSEC_PER_SEC;
	every.it_value = every.it_interval;
	rec->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	if (rec->timer_fd < 0 || timerfd_settime(rec->timer_fd, 0, &every, NULL))
		return -errno;

	return wait_for(rec, rec->watch.fd) ?: wait_for(rec, rec->timer_fd);
}

/* Takes the next step from the watch, if there is one, and returns as that does. */
static int fetch_step(struct clock_recorder *rec)
{
	int ret;

	if (array__make_room(rec->steps, rec->nr_steps, rec->alloc_steps))
		return -ENOMEM;

	ret = step_watch__next(&rec->watch, &rec->steps[rec->nr_steps]);
	if (ret > 0)
		rec->nr_steps++;
	return ret;
}

struct clock_recorder *clock_recorder__new(const struct clock_recorder_opts *opts)
{
	struct clock_recorder *rec = zalloc(sizeof(*rec));
	char buf[STRERR_BUFSIZE];
	int err = -ENOMEM;

	if (!rec)
		goto out_explain;

	rec->opts = *opts;
	rec->needed_ns = UINT64_MAX;
	rec->epoll_fd = -1;
	rec->timer_fd = -1;
	clock_anchor__init(&rec->anchor);

	err = step_watch__open(&rec->watch);
	if (err)
		goto out_explain;
	err = fetch_step(rec) ?: -ENODATA;
	if (err < 0)
		goto out_explain;
	if (open_clocks(rec))
		goto out_delete;

	if (!opts->interval_ns)
		rec->opts.interval_ns = default_interval(rec);
	err = open_wakeups(rec);
	if (!err)
		return rec;

out_explain:
	pr_err("Cannot watch the clocks: %s\n", str_error_r(-err, buf, sizeof(buf)));
out_delete:
	clock_recorder__delete(rec);
	return NULL;
}

void clock_recorder__delete(struct clock_recorder *rec)
{
	int clock;

	if (!rec)
		return;

	for_each_set_bit(clock, &rec->open, MAP_CLOCK_MAX)
		live_clock__close(&rec->clocks[clock].live);
	for (clock = 0; clock < MAP_CLOCK_MAX; clock++)
		free(rec->clocks[clock].pairs);
	if (rec->timer_fd >= 0)
		close(rec->timer_fd);
	if (rec->epoll_fd >= 0)
		close(rec->epoll_fd);
	step_watch__close(&rec->watch);
	free(rec->steps);
	free(rec);
}

int clock_recorder__fd(const struct clock_recorder *rec)
{
	return rec->epoll_fd;
}

static int flush(struct clock_recorder *rec)
{
	int err = 0;

	if (!clock_anchor__empty(&rec->anchor))
		err = rec->opts.write(rec->opts.ctx, &rec->anchor.header);
	clock_anchor__init(&rec->anchor);
	return err;
}

/* Called after each entry, so that the next one fits. */
static int make_room(struct clock_recorder *rec)
{
	return clock_anchor__full(&rec->anchor) ? flush(rec) : 0;
}

static int add_step(struct clock_recorder *rec, const struct clock_step *step)
{
	clock_anchor__add_step(&rec->anchor, step);
	return make_room(rec);
}

static int add_pair(struct clock_recorder *rec, int clock, const struct clock_pair *pair)
{
	clock_anchor__add_pair(&rec->anchor, clock, pair);
	return make_room(rec);
}

/*
 * Adds the steps up to now, and sets *@suspended if one of them was a suspend.
 * It stops at the first later one, so that a storm cannot starve the caller.
 */
static int add_new_steps(struct clock_recorder *rec, bool *suspended)
{
	u64 now_ns = step_watch__now(&rec->watch);
	int ret;

	while ((ret = fetch_step(rec)) > 0) {
		const struct clock_step *step = &rec->steps[rec->nr_steps - 1], *prev = step - 1;

		if (step->ref_ns > rec->start_ns) {
			rec->lost_steps += step->seq - prev->seq - 1;
			rec->unsure_ns += step->ref_ns - step->unsure_from_ns;
			*suspended |= step->boot_offset_ns != prev->boot_offset_ns;
		}

		ret = add_step(rec, step);
		if (ret || step->ref_ns > now_ns)
			return ret;
	}
	if (ret)
		pr_err("Cannot read the clock steps: %s\n", strerror(-ret));
	return ret;
}

/* Returns false for a clock that has gone, as a device does when it is unplugged. */
static bool read_pair(struct clock_recorder *rec, int clock)
{
	struct recorded_clock *c = &rec->clocks[clock];
	struct clock_pair pair;
	int err = live_clock__pair(&c->live, &rec->watch.monotonic, &pair);

	if (err) {
		pr_warning("Cannot read the clock %s any more: %s. Its later times are extrapolated.\n",
			   clock_name(rec, clock), strerror(-err));
		live_clock__close(&c->live);
		rec->open &= ~BIT(clock);
		return false;
	}

	/* A reference that ticks in jiffies can repeat itself. */
	if (c->nr_pairs && pair.ref_ns <= c->pairs[c->nr_pairs - 1].ref_ns)
		return false;

	while (c->nr_pairs >= CARRIED_PAIRS && c->pairs[CARRIED_PAIRS - 1].ref_ns < rec->needed_ns)
		memmove(c->pairs, c->pairs + 1, --c->nr_pairs * sizeof(pair));
	return !array__append(c->pairs, c->nr_pairs, c->alloc_pairs, pair);
}

/* Reads the clocks in @mask. A pair follows every step that precedes it in time. */
static int add_news(struct clock_recorder *rec, unsigned long mask, bool *suspended)
{
	unsigned long fresh = 0;
	int clock, err;

	mask &= rec->open;
	for_each_set_bit(clock, &mask, MAP_CLOCK_MAX) {
		if (read_pair(rec, clock))
			fresh |= BIT(clock);
	}

	err = add_new_steps(rec, suspended);

	for_each_set_bit(clock, &fresh, MAP_CLOCK_MAX) {
		const struct recorded_clock *c = &rec->clocks[clock];

		err = err ?: add_pair(rec, clock, &c->pairs[c->nr_pairs - 1]);
	}
	return err;
}

static int add_edge(struct clock_recorder *rec)
{
	bool suspended = false;
	int err = add_news(rec, rec->open, &suspended);

	if (err || !rec->periodic)
		return err;
	usleep(EDGE_US);
	return add_news(rec, rec->periodic, &suspended);
}

static int add_carried(struct clock_recorder *rec)
{
	int clock, err = 0;

	for (size_t i = 0; i < rec->nr_steps; i++)
		err = err ?: add_step(rec, &rec->steps[i]);

	for_each_set_bit(clock, &rec->open, MAP_CLOCK_MAX) {
		for (size_t i = 0; i < rec->clocks[clock].nr_pairs; i++)
			err = err ?: add_pair(rec, clock, &rec->clocks[clock].pairs[i]);
	}
	return err;
}

static void read_boot_id(u64 boot_id[2])
{
	size_t len, digits = 0;
	char *text;

	if (procfs__read_str("sys/kernel/random/boot_id", &text, &len))
		return;

	for (size_t i = 0; i < len && digits < 32; i++) {
		if (isxdigit(text[i])) {
			boot_id[digits / 16] = boot_id[digits / 16] << 4 | hex(text[i]);
			digits++;
		}
	}
	free(text);
}

static int add_start(struct clock_recorder *rec, u64 start_ns)
{
	struct clock_anchor_start start = {
		.start_ns		= start_ns,
		.sample_clock		= rec->opts.sample_clock,
		.approximate		= rec->watch.approximate,
		.interval_ns		= rec->opts.interval_ns,
		.utc_offset_s		= zone__offset_at(&(struct zone){}, time(NULL)),
		.monotonic_namespace_ns	= rec->watch.monotonic.namespace_ns,
		.boottime_namespace_ns	= rec->watch.boottime.namespace_ns,
	};
	int clock, err = 0;

	read_boot_id(start.boot_id);
	clock_anchor__add_start(&rec->anchor, &start);

	for_each_set_bit(clock, &rec->open, MAP_CLOCK_MAX) {
		const char *path = clock < MAP_CLOCK_FIRST_DEVICE ? "" : clock_name(rec, clock);

		clock_anchor__add_clock(&rec->anchor, clock, path, rec->periodic & BIT(clock));
		err = err ?: make_room(rec);
	}

	return err ?: add_carried(rec);
}

int clock_recorder__begin(struct clock_recorder *rec)
{
	const bool first = !rec->polled_ns;
	int err;

	if (first)
		rec->polled_ns = step_watch__now(&rec->watch);
	rec->start_ns = rec->polled_ns;
	err = add_start(rec, rec->start_ns);
	if (!err && first)
		err = add_edge(rec);
	return err ?: flush(rec);
}

static int poll_clocks(struct clock_recorder *rec, bool due)
{
	bool suspended = false;
	u64 expirations;
	size_t old = 0;
	int err;

	while (old + CARRIED_STEPS < rec->nr_steps &&
	       rec->steps[old + CARRIED_STEPS].ref_ns < rec->needed_ns)
		old++;
	rec->nr_steps -= old;
	if (old)
		memmove(rec->steps, rec->steps + old, rec->nr_steps * sizeof(*rec->steps));
	rec->polled_ns = step_watch__now(&rec->watch);

	if (rec->timer_fd >= 0 && read(rec->timer_fd, &expirations, sizeof(expirations)) > 0)
		due = true;

	err = add_news(rec, due ? rec->periodic : 0, &suspended);
	/* Counters may have run on, stopped or restarted in the meantime. */
	if (!err && suspended)
		err = add_news(rec, rec->open, &suspended);
	return err ?: flush(rec);
}

int clock_recorder__poll(struct clock_recorder *rec)
{
	return poll_clocks(rec, false);
}

int clock_recorder__poll_now(struct clock_recorder *rec)
{
	return poll_clocks(rec, true);
}

static int add_end(struct clock_recorder *rec, u64 end_ns)
{
	int err = add_edge(rec);

	if (err)
		return err;
	clock_anchor__add_end(&rec->anchor, end_ns);
	return flush(rec);
}

int clock_recorder__end(struct clock_recorder *rec)
{
	return add_end(rec, step_watch__now(&rec->watch));
}

u64 clock_recorder__now(const struct clock_recorder *rec)
{
	return step_watch__now(&rec->watch);
}

void clock_recorder__keep_from(struct clock_recorder *rec, u64 ref_ns)
{
	rec->needed_ns = ref_ns;
}

int clock_recorder__cut(struct clock_recorder *rec, u64 start_ns, u64 end_ns)
{
	int err = add_start(rec, start_ns);

	return err ?: add_end(rec, end_ns);
}

void clock_recorder__fill_env(const struct clock_recorder *rec, struct perf_env *env)
{
	const struct recorded_clock *c = &rec->clocks[rec->opts.sample_clock];
	const struct clock_step *step = &rec->watch.last;
	u64 ref_ns = step_watch__now(&rec->watch);
	struct clock_pair pair;

	switch (rec->opts.sample_clock) {
	case MAP_CLOCK_MONOTONIC:
		env->clock.clockid_ns = ref_ns;
		break;
	case MAP_CLOCK_REALTIME:
		env->clock.clockid_ns = ref_ns + step->real_offset_ns;
		break;
	case MAP_CLOCK_BOOTTIME:
		env->clock.clockid_ns = ref_ns + step->boot_offset_ns;
		break;
	case MAP_CLOCK_TAI:
		env->clock.clockid_ns = ref_ns + step->tai_offset_ns;
		break;
	default:
		if (live_clock__pair(&c->live, &rec->watch.monotonic, &pair))
			return;
		ref_ns = pair.ref_ns;
		env->clock.clockid_ns = pair.value;
	}
	env->clock.tod_ns = ref_ns + step->real_offset_ns;
}

void clock_recorder__warn(const struct clock_recorder *rec)
{
	if (rec->lost_steps)
		pr_warning("%llu clock steps overran the kernel's log: wall times are unsure for %s.\n"
			   "'perf report --header-only' shows when.\n",
			   (unsigned long long)rec->lost_steps, duration__text(rec->unsure_ns).s);

	if (rec->watch.approximate && rec->unsure_ns)
		pr_warning("Wall times are approximate: without %s a clock step is noticed late, by up to %s\n"
			   "(unsure in this recording: %s). A kernel with the perf-time patches (CONFIG_PERF_CLOCK) makes them exact.\n",
			   PERF_CLOCK_DEVICE, duration__text(rec->opts.interval_ns).s,
			   duration__text(rec->unsure_ns).s);
}

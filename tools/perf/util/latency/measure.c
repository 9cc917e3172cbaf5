// SPDX-License-Identifier: GPL-2.0
/*
 * Decides when each CPU is watched, by either method.
 *
 * A lane is a SCHED_FIFO thread that visits its CPUs in turn, one window at a
 * time. Normally one lane has all the CPUs, so no two of them are ever taken
 * together. To measure simultaneously, each CPU gets a lane, and the lanes start
 * each round together.
 *
 * Lanes only measure. They queue their windows for the calling thread, which
 * does the analysis and the I/O at its ordinary priority.
 */
#include "util/latency/measure.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/debug.h"
#include "util/latency/method.h"
#include "util/latency/result.h"
#include "util/latency/watchdog.h"
#include "util/rlimit.h"

#define LANE_PRIORITY	99
#define LANE_STACK	(256 * 1024)
#define TICK_NS		(100 * NSEC_PER_MSEC)
/* A lane that is overdue for this many ticks is held up by another task, */
#define STUCK_TICKS	30
/* and stays away from that CPU for this long. */
#define SHUN_NS		(60ULL * NSEC_PER_SEC)
/* A shorter delay can be perf's own work between two windows. */
#define MIN_DELAY_NS	(20 * NSEC_PER_MSEC)
/* The run is lengthened by its delays, up to this. */
#define MADE_UP_NS	NSEC_PER_SEC
#define SPARE_SLOTS	16

/* Laid out like the kernel's mask, which cpu_set_t is too small for. */
struct cpu_mask {
	DECLARE_BITMAP(bits, LATENCY_MAX_CPUS);
};

struct target {
	struct latency_cpu	*cpu;
	/* These go to @cpu at the end, as the caller's thread writes to that too. */
	u64			missed_turns;
	enum latency_obstacle	obstacle;
	u64			shunned_until_ns;
};

struct lane {
	struct run		*run;
	pthread_t		thread;
	struct target		*targets;
	unsigned int		nr_targets;
	struct latency_window	window;
	/* The CPU that the thread is bound to, or on its way to. */
	unsigned int		cpu;
	/* When the thread should next be heard of; 0 before it starts and after it ends. */
	u64			due_ns;
	unsigned int		overdue_ticks;
	bool			rescued;
};

/* All times are on the caller's CLOCK_MONOTONIC, which stands still in a suspend. */
struct run {
	struct latency_result	*result;
	struct latency_plan	plan;
	const struct latency_method_ops *method;
	void			*method_state;
	struct latency_watchdog	*watchdog;
	struct target		*targets;
	struct lane		*lanes;
	unsigned int		nr_lanes;
	u64			start_ns;

	/* Covers what follows, and the lanes' and targets' changing members. */
	pthread_mutex_t		lock;
	pthread_cond_t		wake_lanes;
	pthread_cond_t		wake_caller;
	bool			stop;
	int			error;
	unsigned int		nr_running;
	u64			end_ns;
	/* For how long any lane was delayed, and when last */
	u64			delayed_ns;
	u64			delayed_until_ns;

	unsigned int		nr_arrived;
	u64			round;
	u64			round_start_ns;
	u64			round_length_ns;
	u64			width_ns;
	unsigned short		random[3];

	struct latency_window	*queue;
	unsigned int		queue_size;
	u64			queued;
	u64			consumed;
};

static u64 now_ns(void)
{
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC, &ts);
	return (u64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
}

static void wait_until(struct run *run, pthread_cond_t *cond, u64 ns)
{
	struct timespec ts = { .tv_sec = ns / NSEC_PER_SEC, .tv_nsec = ns % NSEC_PER_SEC };

	pthread_cond_timedwait(cond, &run->lock, &ts);
}

static int set_policy(pthread_t thread, int policy)
{
	struct sched_param param = { .sched_priority = policy == SCHED_FIFO ? LANE_PRIORITY : 0 };

	return -pthread_setschedparam(thread, policy, &param);
}

static int set_affinity(pthread_t thread, const struct cpu_mask *mask)
{
	return -pthread_setaffinity_np(thread, sizeof(*mask), (const cpu_set_t *)mask);
}

static bool realtime_allowed(void)
{
	struct sched_param param;
	int policy;

	if (pthread_getschedparam(pthread_self(), &policy, &param) ||
	    set_policy(pthread_self(), SCHED_FIFO))
		return false;
	pthread_setschedparam(pthread_self(), policy, &param);
	return true;
}

int latency__choose_method(struct latency_settings *settings)
{
	int err = settings->os ? 0 : latency_irqs_off__probe();

	if (err == -EPERM || !realtime_allowed()) {
		pr_err("perf latency takes whole CPUs at SCHED_FIFO:99, which needs the privileges CAP_PERFMON (or CAP_SYS_ADMIN) and CAP_SYS_NICE.\n"
		       "Run it as root, for example with sudo, and in a cgroup that has real-time runtime (cpu.rt_runtime_us).\n");
		return -EPERM;
	}

	if (err)
		pr_debug("PERF_EVENT_IOC_HWLAT: %s\n", strerror(-err));
	settings->method = settings->os || err ? LATENCY_TRACED : LATENCY_IRQS_OFF;
	return 0;
}

static void stop_run(struct run *run, int error)
{
	run->stop = true;
	run->error = run->error ?: error;
	pthread_cond_broadcast(&run->wake_lanes);
}

/*
 * Notes it if a lane that was due at @due_ns has missed a turn, whatever held it
 * up: a task of its own priority, a signal, the freezer or a full queue.
 */
static void note_delay(struct run *run, u64 due_ns)
{
	u64 now = now_ns();

	if (now < due_ns + max_t(u64, run->plan.cycle_ns, MIN_DELAY_NS))
		return;

	run->delayed_ns += now - max(due_ns, run->delayed_until_ns);
	run->delayed_until_ns = now;
	run->end_ns = run->start_ns + run->result->settings.duration_ns +
		      min_t(u64, run->delayed_ns, MADE_UP_NS);
}

/*
 * Each round is shrunk by a random factor, windows and rests alike. That keeps
 * the duty, even the highest, and leaves no phase in which a periodic stall
 * could stay hidden.
 */
static void plan_round(struct run *run)
{
	double scale = 1 - erand48(run->random) / 4;
	u64 now = now_ns();

	if (run->round == 1 && !run->queued)
		stop_run(run, 0);

	run->round_start_ns += run->round_length_ns;
	/* Make up for a late wake-up, but not for a long stall. */
	if (run->round_start_ns + run->plan.cycle_ns < now)
		run->round_start_ns = now;
	run->round_length_ns = scale * run->plan.cycle_ns;
	run->width_ns = scale * run->plan.width_ns + 1;
	run->width_ns = min(run->width_ns, run->plan.width_ns);
	run->round++;
}

/* Waits for the other lanes. Returns false when the run is over. */
static bool join_round(struct run *run)
{
	u64 round = run->round;

	if (++run->nr_arrived == run->nr_lanes) {
		run->nr_arrived = 0;
		plan_round(run);
		pthread_cond_broadcast(&run->wake_lanes);
	}
	while (!run->stop && run->round == round)
		pthread_cond_wait(&run->wake_lanes, &run->lock);
	return !run->stop;
}

/* The scheduler refuses an offline CPU and one outside the cpuset alike. */
static enum latency_obstacle find_obstacle(const struct latency_cpu *cpu)
{
	char path[PATH_MAX];
	int online;

	scnprintf(path, sizeof(path), "%s/devices/system/cpu/cpu%u", sysfs__mountpoint(), cpu->cpu);
	if (access(path, F_OK))
		return LATENCY_OBSTACLE_ABSENT;

	/* Reading this waits for a hotplug that is under way. */
	scnprintf(path, sizeof(path), "devices/system/cpu/cpu%u/online", cpu->cpu);
	if (!sysfs__read_int(path, &online) && !online)
		return LATENCY_OBSTACLE_OFFLINE;
	return LATENCY_OBSTACLE_CPUSET;
}

static int move_to(unsigned int cpu)
{
	struct cpu_mask mask = {};

	__set_bit(cpu, mask.bits);
	return set_affinity(pthread_self(), &mask);
}

/* Returns 0, an obstacle or a negative errno. Runs without the lock. */
static int visit(struct lane *lane, const struct target *target, u64 width_ns)
{
	const struct run *run = lane->run;

	if (move_to(target->cpu->cpu)) {
		enum latency_obstacle obstacle = find_obstacle(target->cpu);

		/* If the way is free by now, it was not the cpuset. */
		if (obstacle == LATENCY_OBSTACLE_CPUSET && !move_to(target->cpu->cpu))
			return LATENCY_OBSTACLE_OFFLINE;
		return obstacle;
	}

	memset(&lane->window, 0, offsetof(struct latency_window, gaps));
	return run->method->measure(run->method_state, target - run->targets, width_ns,
				    &lane->window);
}

static void enqueue(struct run *run, const struct latency_window *window)
{
	struct latency_window *slot;

	while (run->queued - run->consumed == run->queue_size)
		pthread_cond_wait(&run->wake_lanes, &run->lock);

	slot = &run->queue[run->queued++ % run->queue_size];
	memcpy(slot, window, (void *)&window->gaps[window->summary.nr_listed] - (void *)window);
	pthread_cond_signal(&run->wake_caller);
}

static void take_turn(struct lane *lane, struct target *target, u64 width_ns)
{
	struct run *run = lane->run;
	int ret = LATENCY_OBSTACLE_BUSY;
	const u64 start_ns = now_ns();

	if (start_ns >= target->shunned_until_ns) {
		lane->cpu = target->cpu->cpu;
		lane->due_ns = start_ns + width_ns;
		lane->rescued = false;
		pthread_mutex_unlock(&run->lock);
		ret = set_policy(pthread_self(), SCHED_FIFO) ?: visit(lane, target, width_ns);
		pthread_mutex_lock(&run->lock);

		if (ret >= 0 && lane->rescued) {
			/* A lane can slip in halfway through its rescue, seconds after its turn. */
			if (!ret)
				enqueue(run, &lane->window);
			ret = LATENCY_OBSTACLE_BUSY;
			target->shunned_until_ns = now_ns() + SHUN_NS;
		}
	}

	if (ret < 0) {
		stop_run(run, ret);
	} else if (!ret) {
		u64 busy_ns = latency_window__end_ns(&lane->window) - lane->window.summary.mono_ns;

		enqueue(run, &lane->window);
		note_delay(run, start_ns + busy_ns * 100 / PERF_HWLAT_MAX_DUTY_PCT);
	} else {
		target->missed_turns++;
		/* A CPU that comes and goes can look like a cpuset for a moment. */
		if (target->obstacle != LATENCY_OBSTACLE_OFFLINE)
			target->obstacle = ret;
	}
}

/* The first round is complete and prompt, however short the run or low the duty. */
static void run_round(struct lane *lane)
{
	struct run *run = lane->run;
	u64 turn_ns = run->round_length_ns / lane->nr_targets;
	bool first = run->round == 1;

	for (unsigned int i = 0; i < lane->nr_targets && !run->stop; i++) {
		u64 start_ns = min(run->round_start_ns + (first ? 0 : i * turn_ns), run->end_ns);
		u64 now;

		lane->due_ns = max(start_ns, now_ns());
		while ((now = now_ns()) < start_ns && !run->stop)
			wait_until(run, &run->wake_lanes, start_ns);
		note_delay(run, lane->due_ns);

		if (run->stop || (!first && now >= run->end_ns))
			stop_run(run, 0);
		else
			take_turn(lane, &lane->targets[i],
				  first ? run->width_ns : min(run->width_ns, run->end_ns - now));
	}
}

static void *lane_main(void *arg)
{
	struct lane *lane = arg;
	struct run *run = lane->run;

	pthread_mutex_lock(&run->lock);
	note_delay(run, run->start_ns);
	while (join_round(run)) {
		run_round(lane);
		lane->due_ns = now_ns();
	}
	lane->due_ns = 0;
	run->nr_running--;
	pthread_cond_signal(&run->wake_caller);
	pthread_mutex_unlock(&run->lock);

	/* Exiting takes a CPU too, and this one may be held by now. */
	set_policy(pthread_self(), SCHED_OTHER);
	return NULL;
}

/*
 * SCHED_FIFO never preempts its equal, so a lane can wait for its CPU for ever.
 * Move it off and let the fair scheduler run it until its next turn. Ticks are
 * counted rather than time, because a stall of the machine holds them up too.
 */
static void rescue_stuck_lanes(struct run *run, u64 now)
{
	for (struct lane *lane = run->lanes; lane < run->lanes + run->nr_lanes; lane++) {
		struct cpu_mask others;

		if (!lane->due_ns || lane->due_ns + TICK_NS > now) {
			lane->overdue_ticks = 0;
			continue;
		}
		if (++lane->overdue_ticks < STUCK_TICKS)
			continue;

		bitmap_fill(others.bits, LATENCY_MAX_CPUS);
		__clear_bit(lane->cpu, others.bits);
		set_policy(lane->thread, SCHED_OTHER);
		set_affinity(lane->thread, &others);
		lane->overdue_ticks = 0;
		lane->rescued = true;
	}
}

static void heed(struct run *run, int ret)
{
	if (ret > 0 && !run->stop)
		run->result->interrupted = true;
	if (ret)
		stop_run(run, min(ret, 0));
}

static void consume(struct run *run, const struct latency_observer *observer)
{
	struct latency_window *window = &run->queue[run->consumed % run->queue_size];
	int ret = run->error;

	pthread_mutex_unlock(&run->lock);
	window->summary.known &= latency_platform__known(&run->result->platform);
	latency_watchdog__mark(run->watchdog, window, now_ns() - run->start_ns);
	if (!ret)
		ret = latency_result__add(run->result, window);
	if (!ret)
		ret = observer->window(observer->data, window);
	pthread_mutex_lock(&run->lock);

	if (run->queued - run->consumed++ == run->queue_size)
		pthread_cond_broadcast(&run->wake_lanes);
	heed(run, ret);
}

static void supervise(struct run *run, const struct latency_observer *observer)
{
	u64 tick_ns = run->start_ns;

	while (run->nr_running || run->consumed < run->queued) {
		u64 now = now_ns();

		if (now >= tick_ns) {
			int ret;

			tick_ns = now + TICK_NS;
			rescue_stuck_lanes(run, now);
			pthread_mutex_unlock(&run->lock);
			ret = observer->tick(observer->data, now - run->start_ns);
			pthread_mutex_lock(&run->lock);
			heed(run, ret);
		}

		if (run->consumed < run->queued)
			consume(run, observer);
		else if (run->nr_running)
			wait_until(run, &run->wake_caller, tick_ns);
	}
}

/* Returns how many were started. They leave all signals to the caller. */
static unsigned int start_lanes(struct run *run)
{
	unsigned int per_lane = run->result->nr_cpus / run->nr_lanes;
	sigset_t all, before;
	pthread_attr_t attr;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, LANE_STACK);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	while (run->nr_running < run->nr_lanes && !run->stop) {
		struct lane *lane = &run->lanes[run->nr_running];
		int err;

		lane->run = run;
		lane->targets = &run->targets[run->nr_running * per_lane];
		lane->nr_targets = per_lane;
		err = pthread_create(&lane->thread, &attr, lane_main, lane);
		if (err)
			stop_run(run, -err);
		else
			run->nr_running++;
	}

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	pthread_attr_destroy(&attr);
	return run->nr_running;
}

static int run_lanes(struct run *run, const struct latency_observer *observer)
{
	pthread_condattr_t attr;
	unsigned int started;

	pthread_mutex_init(&run->lock, NULL);
	pthread_condattr_init(&attr);
	pthread_condattr_setclock(&attr, CLOCK_MONOTONIC);
	pthread_cond_init(&run->wake_lanes, &attr);
	pthread_cond_init(&run->wake_caller, &attr);
	pthread_condattr_destroy(&attr);

	pthread_mutex_lock(&run->lock);
	started = start_lanes(run);
	run->start_ns = now_ns();
	run->end_ns = run->start_ns + run->result->settings.duration_ns;
	run->round_start_ns = run->start_ns;
	memcpy(run->random, &run->start_ns, sizeof(run->random));
	supervise(run, observer);
	run->result->elapsed_ns = now_ns() - run->start_ns;
	pthread_mutex_unlock(&run->lock);

	while (started)
		pthread_join(run->lanes[--started].thread, NULL);
	pthread_cond_destroy(&run->wake_caller);
	pthread_cond_destroy(&run->wake_lanes);
	pthread_mutex_destroy(&run->lock);
	return run->error;
}

/* Moves the caller off the CPUs that are measured, or at least off the isolated ones. */
static void step_aside(const struct latency_settings *settings)
{
	struct cpu_mask isolated = {}, allowed, rest;

	if (latency_cpus__usable(allowed.bits))
		return;

	latency_cpus__isolated(isolated.bits);
	for (size_t i = 0; i < ARRAY_SIZE(rest.bits); i++) {
		allowed.bits[i] &= ~isolated.bits[i];
		rest.bits[i] = allowed.bits[i] & ~settings->cpus[i];
	}
	if (set_affinity(pthread_self(), &rest))
		set_affinity(pthread_self(), &allowed);
}

/* A run that has lost over a tenth of its time to delays proves nothing. */
static void count_missed_turns(struct run *run)
{
	const struct latency_result *result = run->result;
	u64 round_ns = max(run->plan.cycle_ns, run->plan.width_ns * run->lanes->nr_targets);
	bool late = run->delayed_ns > MADE_UP_NS + result->settings.duration_ns / 10;

	for (struct target *t = run->targets; t < run->targets + result->nr_cpus; t++) {
		t->cpu->missed_turns = t->missed_turns;
		t->cpu->obstacle = t->obstacle ?: t->cpu->obstacle;
		if (late && !t->cpu->obstacle) {
			t->cpu->missed_turns = DIV_ROUND_UP(run->delayed_ns, round_ns);
			t->cpu->obstacle = LATENCY_OBSTACLE_LATE;
		}
	}
}

static int run_method(struct run *run, const struct latency_observer *observer)
{
	struct latency_result *result = run->result;
	enum rlimit_action more_fds = NO_CHANGE;
	int err;

	rlimit__increase_nofile(&more_fds);
	step_aside(&result->settings);
	run->method_state = run->method->open(result);
	if (IS_ERR(run->method_state))
		return PTR_ERR(run->method_state);

	for (unsigned int i = 0; i < result->nr_cpus; i++)
		run->targets[i].cpu = &result->cpus[i];
	run->watchdog = latency_watchdog__new(result);
	err = run_lanes(run, observer);
	count_missed_turns(run);
	free(run->watchdog);
	run->method->close(run->method_state);
	return err;
}

int latency__measure(struct latency_result *result, const struct latency_observer *observer)
{
	const struct latency_settings *settings = &result->settings;
	struct run run = {
		.result		= result,
		.plan		= latency_settings__plan(settings),
		.method		= settings->method == LATENCY_TRACED ? &latency_traced_ops :
								       &latency_irqs_off_ops,
		.nr_lanes	= settings->simultaneous ? result->nr_cpus : 1,
	};
	int err = -ENOMEM;

	run.queue_size = run.nr_lanes + SPARE_SLOTS;
	run.queue = calloc(run.queue_size, sizeof(*run.queue));
	run.lanes = calloc(run.nr_lanes, sizeof(*run.lanes));
	run.targets = calloc(result->nr_cpus, sizeof(*run.targets));
	if (run.queue && run.lanes && run.targets)
		err = run_method(&run, observer);

	free(run.targets);
	free(run.lanes);
	free(run.queue);
	return err;
}

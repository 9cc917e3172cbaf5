// SPDX-License-Identifier: GPL-2.0
#include "util/span/times.h"

#include <string.h>
#include <linux/kernel.h>

#include "util/span/stats.h"

/* A log's span that is placed to within this part of its length is taken as exact. */
#define EXACT_ENOUGH	100

static const struct span_time_words words[SPAN_NR_TIMES] = {
	[SPAN_TIME_RUNNING] = {
		"running", "Running", "running", "running, in many functions or in no sample"
	},
	[SPAN_TIME_PREEMPTED] = {
		"preempted", "Preempted", "preempted", "preempted, waiting for a CPU"
	},
	[SPAN_TIME_BLOCKED] = { "blocked", "Blocked", "blocked", "blocked, asleep or waiting" },
	[SPAN_TIME_LOCK] = { "lock", "Lock", "blocked: lock", "waiting for a lock" },
	[SPAN_TIME_DISK] = { "disk", "Disk", "blocked: disk", "waiting for the disk" },
	[SPAN_TIME_NETWORK] = {
		"network", "Network", "blocked: network", "waiting for the network"
	},
	[SPAN_TIME_PIPE] = {
		"pipe", "Pipe", "blocked: pipe or child", "waiting for a pipe or child"
	},
	[SPAN_TIME_SLEEP] = {
		"sleep", "Sleep", "blocked: sleep or timeout", "waiting out a sleep or timeout"
	},
	[SPAN_TIME_FAULT] = { "fault", "Fault", "blocked: page fault", "waiting in a page fault" },
	[SPAN_TIME_SAMPLED] = { "sampled", "Sampled", "sampled", "running, in many functions" },
	[SPAN_TIME_UNEXPLAINED] = {
		"unexplained", "Unexplained", "unexplained", "unexplained time, in no sample"
	},
	[SPAN_TIME_SUSPENDED] = {
		"suspended", "Suspended", "waiting to be resumed", "waiting to be resumed"
	},
	[SPAN_TIME_UNKNOWN] = { "unknown", "Unknown", "unknown", "not known" },
};

/* Wake-ups tell the wait for a CPU from the sleep before it. */
static const struct span_time_words cpu_words = {
	"cpu", "CPU wait", "waiting for a CPU", "waiting for a CPU"
};

static const struct span_time_words other_words = {
	"other", "Other", "blocked: other", "blocked, asleep or waiting"
};

const struct span_time_words *span_time__words(enum span_time time, const struct span_basis *basis)
{
	bool given = basis->switches && (time <= SPAN_TIME_BLOCKED || basis->waits);

	if (given && basis->waits && time == SPAN_TIME_PREEMPTED)
		return &cpu_words;
	if (given && basis->waits && time == SPAN_TIME_BLOCKED)
		return &other_words;
	if (time == SPAN_TIME_SAMPLED || time == SPAN_TIME_UNEXPLAINED)
		given = !basis->switches && basis->weights_are_ns;
	if (time == SPAN_TIME_SUSPENDED)
		given = basis->turns;
	return given || time == SPAN_TIME_UNKNOWN ? &words[time] : NULL;
}

static u64 less(u64 ns, u64 by_ns)
{
	return ns - min(ns, by_ns);
}

/* How much of the window may lie outside the span */
static u64 stray_ns(const struct span_instance *instance)
{
	if (instance->window_ns > instance->length_ns)
		return instance->window_ns - instance->length_ns;
	return instance->slack_ns > instance->length_ns / EXACT_ENOUGH ? instance->slack_ns : 0;
}

/* The waits are worked out apart from the usage, which has the last word. */
static void split_blocked(u64 ns[SPAN_NR_TIMES], const u64 *wait_ns)
{
	u64 blocked_ns = ns[SPAN_TIME_BLOCKED];
	u64 all_ns = wait_ns[SPAN_TIME_PREEMPTED] + span_times__blocked_ns(wait_ns);

	for (int time = SPAN_TIME_PREEMPTED; time <= SPAN_TIME_FAULT; time++) {
		u64 part_ns = wait_ns[time];

		if (all_ns > blocked_ns)
			part_ns = (double)part_ns * blocked_ns / all_ns;
		part_ns = min(part_ns, ns[SPAN_TIME_BLOCKED]);
		ns[SPAN_TIME_BLOCKED] -= part_ns;
		ns[time] += part_ns;
	}
}

/* Each kind is what it was at the least. What is left of the length is unknown. */
static void split_by_switches(const struct span_instance *instance, u64 ns[SPAN_NR_TIMES])
{
	const struct span_usage *usage = &instance->usage;
	u64 busy_ns = usage->running_ns + usage->preempted_ns;
	u64 left_ns = less(instance->length_ns, usage->suspended_ns);
	u64 doubt_ns = stray_ns(instance);

	ns[SPAN_TIME_RUNNING] = usage->running_ns;
	ns[SPAN_TIME_PREEMPTED] = usage->preempted_ns;
	ns[SPAN_TIME_BLOCKED] = less(instance->window_ns,
				     busy_ns + usage->unknown_ns + usage->suspended_ns);
	ns[SPAN_TIME_SUSPENDED] = usage->suspended_ns;
	if (usage->shared_ns && busy_ns) {
		double own = 1.0 * less(busy_ns, usage->shared_ns) / busy_ns;

		ns[SPAN_TIME_RUNNING] *= own;
		ns[SPAN_TIME_PREEMPTED] *= own;
	}
	if (instance->wait_ns)
		split_blocked(ns, instance->wait_ns);

	for (int time = 0; time <= SPAN_TIME_FAULT; time++) {
		ns[time] = min(less(ns[time], doubt_ns), left_ns);
		left_ns -= ns[time];
	}
	ns[SPAN_TIME_UNKNOWN] = left_ns;
}

/*
 * One short span may hold a sample that outlasts it, so only a sum of weights is
 * a time. Until then, UNEXPLAINED is all the time that samples could explain.
 */
static void split_by_samples(const struct span_instance *instance, u64 ns[SPAN_NR_TIMES])
{
	const struct span_usage *usage = &instance->usage;
	u64 known_ns = less(min(instance->window_ns, instance->length_ns), usage->suspended_ns);

	if (instance->window_ns > instance->length_ns * 3 / 2)
		return;

	ns[SPAN_TIME_SAMPLED] = usage->weight - usage->shared_weight;
	ns[SPAN_TIME_UNEXPLAINED] = less(known_ns, usage->unknown_ns + usage->shared_weight);
}

static void span_sum__change(struct span_sum *sum, const struct span_instance *instance, s64 sign)
{
	u64 ns[SPAN_NR_TIMES] = {};

	split_by_switches(instance, ns);
	split_by_samples(instance, ns);
	for (int time = 0; time < SPAN_NR_TIMES; time++)
		sum->ns[time] += sign * ns[time];
	sum->nr += sign;
	sum->length_ns += sign * instance->length_ns;
	sum->nr_samples += sign * instance->usage.nr_samples;
	sum->weight += sign * instance->usage.weight;
}

void span_sum__add(struct span_sum *sum, const struct span_instance *instance)
{
	span_sum__change(sum, instance, 1);
}

void span_sum__remove(struct span_sum *sum, const struct span_instance *instance)
{
	span_sum__change(sum, instance, -1);
}

void span_sum__split(const struct span_sum *sum, const struct span_basis *basis,
		     u64 ns[SPAN_NR_TIMES])
{
	u64 known_ns = sum->ns[SPAN_TIME_UNEXPLAINED];

	for (int time = 0; time < SPAN_NR_TIMES; time++)
		ns[time] = span_time__words(time, basis) ? sum->ns[time] : 0;

	if (basis->switches) {
		if (!basis->waits)
			ns[SPAN_TIME_BLOCKED] = span_times__blocked_ns(sum->ns);
	} else if (basis->weights_are_ns) {
		ns[SPAN_TIME_SAMPLED] = min(ns[SPAN_TIME_SAMPLED], known_ns);
		ns[SPAN_TIME_UNEXPLAINED] = known_ns - ns[SPAN_TIME_SAMPLED];
		ns[SPAN_TIME_UNKNOWN] = sum->length_ns - known_ns - ns[SPAN_TIME_SUSPENDED];
	} else {
		ns[SPAN_TIME_UNKNOWN] = sum->length_ns - ns[SPAN_TIME_SUSPENDED];
	}
}

u64 span_times__blocked_ns(const u64 ns[SPAN_NR_TIMES])
{
	u64 sum_ns = 0;

	for (int time = SPAN_TIME_BLOCKED; span_time__is_blocked(time); time++)
		sum_ns += ns[time];
	return sum_ns;
}

/* Coarse stamps alone make neighbours overlap, by up to a step and a half at each end. */
bool span_instance__overlaps(const struct span_instance *instance, u64 shared_ns)
{
	return shared_ns > (instance->crowded ? 0 : 6 * instance->slack_ns);
}

static struct span_doubt shared_doubt(const struct span_instance *instance)
{
	if (instance->crowded) {
		return (struct span_doubt){
			"not known", "it covers many threads",
			"Name its thread with a tid group in --match, or with --tid."
		};
	}
	return (struct span_doubt){
		"not known", "it shares its threads with other spans",
		instance->line ? "Log finer stamps, or each request's thread." :
		"Tell them apart with perf_marker_async_enter() and perf_marker_async_leave()."
	};
}

u64 span_instance__unrecorded_ns(const struct span_instance *instance)
{
	return instance->usage.unknown_ns + less(instance->length_ns, instance->window_ns);
}

struct span_doubt span_instance__doubt(const struct span_instance *instance)
{
	const struct span_usage *usage = &instance->usage;
	u64 gap_ns = span_instance__unrecorded_ns(instance);
	u64 shared_ns = max(usage->shared_ns, usage->shared_weight);
	u64 doubt_ns = stray_ns(instance);

	if (gap_ns && gap_ns >= shared_ns && gap_ns >= doubt_ns) {
		return (struct span_doubt){
			"not recorded", gap_causes__text(instance->gaps ?: GAP_OUTSIDE), NULL
		};
	}
	if (shared_ns >= doubt_ns && span_instance__overlaps(instance, shared_ns))
		return shared_doubt(instance);
	if (doubt_ns || shared_ns) {
		return (struct span_doubt){
			"not known", "the log does not place it closely enough",
			"Log finer stamps and each span's duration, or write markers."
		};
	}
	return (struct span_doubt){};
}

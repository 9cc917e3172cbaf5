// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel varies the period of cycles to reach a frequency, and for a thread
 * that often sleeps it is far off. So a sample weighs its period, times the length
 * of a cycle. That shows in the time between a thread's samples, unless the thread
 * was away in between, which only ever makes a cycle seem longer. Without switches,
 * a thread that works in short bursts was away between most of its samples. Then the
 * length is the shortest that two intervals in a row agree on, if that is shorter.
 */
#include "util/recording/sample-time.h"

#include <errno.h>
#include <math.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "util/event.h"
#include "util/evsel.h"
#include "util/sample.h"

/* Lengths of a cycle, in steps of a quarter of an octave from 1/64 ns to a millisecond */
#define STEPS_PER_OCTAVE	4
#define NR_STEPS		104
#define SHORTEST_NS		(1.0 / 64)
/* What is this many steps above the shortest lengths includes time away. */
#define MAX_SPREAD		3
/* The shortest are one part in so many of all lengths, or of those that agree. */
#define PARTS_OF_ALL		4
#define PARTS_OF_STEADY		256
#define MAX_DISAGREEMENT	0.1
/* Until there are two samples of a thread */
#define USUAL_CYCLE_NS		(1.0 / 3)
/* The length is worked out once in so many samples, and for one that outweighs their share. */
#define UPDATE_SAMPLES		256

struct cycle_lengths {
	double	all_cycles;
	double	cycles[NR_STEPS];
	double	ns[NR_STEPS];
};

struct cycle_rate {
	double			cycle_ns;
	u64			nr;
	struct cycle_lengths	all;
	struct cycle_lengths	steady;
};

struct timed_thread {
	/* Of its last sample, plus the time that it has been away since */
	u64	last_ns;
	u64	out_ns;
	/* Of that sample, and of the interval that it ended */
	u64	period;
	double	cycle_ns;
};

static bool is_cycles(const struct evsel *evsel)
{
	u32 config = evsel->core.attr.config & PERF_HW_EVENT_MASK;

	return evsel->core.attr.type == PERF_TYPE_HARDWARE &&
	       (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES);
}

bool evsel__samples_time(const struct evsel *evsel)
{
	return evsel__is_clock(evsel) ||
	       (is_cycles(evsel) && evsel->core.attr.freq && evsel->core.attr.sample_freq);
}

static double cycle_lengths__shortest(const struct cycle_lengths *lengths, int parts)
{
	double cycles = 0, ns = 0;

	if (!lengths->all_cycles)
		return INFINITY;

	for (int step = 0, left = MAX_SPREAD; step < NR_STEPS && left >= 0; step++) {
		cycles += lengths->cycles[step];
		ns += lengths->ns[step];
		left -= parts * cycles >= lengths->all_cycles;
	}
	return ns / cycles;
}

/* Returns whether these outweigh their share. */
static bool cycle_lengths__add(struct cycle_lengths *lengths, double cycles, double ns)
{
	int step = fmin(fmax(STEPS_PER_OCTAVE * log2(ns / cycles / SHORTEST_NS), 0), NR_STEPS - 1);

	lengths->cycles[step] += cycles;
	lengths->ns[step] += ns;
	lengths->all_cycles += cycles;
	return cycles * UPDATE_SAMPLES > lengths->all_cycles;
}

static void cycle_rate__add(struct cycle_rate *rate, struct timed_thread *thread,
			    const struct perf_sample *sample, bool switches)
{
	/* When the period changes, a sample may have that of the interval which it begins. */
	const double cycles = switches ? sample->period : min(sample->period, thread->period);
	const double ns = sample->time - thread->last_ns;
	bool weighty = cycle_lengths__add(&rate->all, cycles, ns);

	if (!switches && fabs(thread->cycle_ns * cycles / ns - 1) < MAX_DISAGREEMENT)
		weighty |= cycle_lengths__add(&rate->steady, cycles, ns);
	thread->cycle_ns = ns / cycles;

	if (!(rate->nr++ % UPDATE_SAMPLES) || weighty)
		rate->cycle_ns = fmin(cycle_lengths__shortest(&rate->all, PARTS_OF_ALL),
				      cycle_lengths__shortest(&rate->steady, PARTS_OF_STEADY));
}

void sample_timer__switch(struct sample_timer *timer, const union perf_event *event,
			  const struct perf_sample *sample)
{
	struct timed_thread *thread;

	timer->has_switches = true;
	if (!timer->threads.nr)
		return;

	thread = intern__find(&timer->threads, &sample->tid, sizeof(sample->tid));
	if (!thread)
		return;

	if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
		thread->out_ns = sample->time;
	} else if (thread->out_ns) {
		thread->last_ns += sample->time - thread->out_ns;
		thread->out_ns = 0;
	}
}

int sample_timer__weigh(struct sample_timer *timer, const struct evsel *evsel,
			const struct perf_sample *sample, u64 *ns)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	struct timed_thread *thread;
	struct cycle_rate *rate;

	if (evsel__is_clock(evsel) || !(attr->sample_type & PERF_SAMPLE_PERIOD)) {
		bool no_period = attr->freq && !(attr->sample_type & PERF_SAMPLE_PERIOD);

		*ns = no_period ? NSEC_PER_SEC / (attr->sample_freq ?: 1) : sample->period;
		return 0;
	}
	if (!timer->rates.item_size) {
		intern__init(&timer->threads, sizeof(*thread));
		intern__init(&timer->rates, sizeof(*rate));
	}

	/* A hybrid machine has an event, and a speed, for each kind of core. */
	rate = intern__findnew(&timer->rates, &attr->config, sizeof(attr->config));
	thread = intern__findnew(&timer->threads, &sample->tid, sizeof(sample->tid));
	if (!rate || !thread)
		return -ENOMEM;

	/* Each CPU has an idle thread 0, which counts no cycles while it sleeps. */
	if (sample->tid && sample->period && thread->period && sample->time > thread->last_ns)
		cycle_rate__add(rate, thread, sample, timer->has_switches);
	thread->last_ns = sample->time;
	thread->out_ns = 0;
	thread->period = sample->period;

	*ns = fmin(sample->period * (rate->nr ? rate->cycle_ns : USUAL_CYCLE_NS), INT64_MAX / 2);
	return 0;
}

void sample_timer__exit(struct sample_timer *timer)
{
	intern__clear(&timer->threads);
	intern__clear(&timer->rates);
	timer->has_switches = false;
}

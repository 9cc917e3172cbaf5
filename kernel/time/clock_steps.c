// SPDX-License-Identifier: GPL-2.0
/*
 * A log of clock steps, and the tracepoints for steps and adjustments.
 *
 * CLOCK_REALTIME, CLOCK_BOOTTIME and CLOCK_TAI are CLOCK_MONOTONIC plus an
 * offset that changes only at a step, since NTP slews all four alike. A
 * monotonic timestamp and this log therefore give the other three exactly.
 */
#include <linux/clock_steps.h>
#include <linux/init.h>
#include <linux/irq_work.h>
#include <linux/seqlock.h>
#include <linux/timekeeper_internal.h>
#include <linux/timekeeping.h>
#include <linux/timex.h>
#include <linux/workqueue.h>

#define CREATE_TRACE_POINTS
#include <trace/events/timekeeping.h>

#define NR_STEPS	256

/* Written under the timekeeper's lock. Readers take none, so that they cannot hold it up. */
static seqcount_t steps_seq = SEQCNT_ZERO(steps_seq);
static struct clock_step steps[NR_STEPS];
static u64 latest;

/* The first steps come before irq_work can be raised. */
static bool can_notify __read_mostly;

static DEFINE_RAW_SPINLOCK(traced_lock);
static u64 traced;

DECLARE_WAIT_QUEUE_HEAD(clock_steps_wait);

/**
 * clock_steps_latest - the number of the step whose offsets are in force
 *
 * Context: Any but NMI.
 */
u64 clock_steps_latest(void)
{
	unsigned int start;
	u64 seq;

	do {
		start = read_seqcount_begin(&steps_seq);
		seq = latest;
	} while (read_seqcount_retry(&steps_seq, start));

	return seq;
}

/**
 * clock_steps_get - fetch a step, or the oldest one if it has been overwritten
 * @seq:  the number of the step
 * @step: where to put it
 *
 * Context: Any but NMI.
 * Return: false if that step has not happened yet.
 */
bool clock_steps_get(u64 seq, struct clock_step *step)
{
	unsigned int start;
	bool found;

	do {
		start = read_seqcount_begin(&steps_seq);
		found = seq <= latest;
		if (found && latest - seq >= NR_STEPS)
			*step = steps[(latest + 1) % NR_STEPS];
		else if (found)
			*step = steps[seq % NR_STEPS];
	} while (read_seqcount_retry(&steps_seq, start));

	return found;
}

static void wake_readers(struct work_struct *work)
{
	wake_up_interruptible_all(&clock_steps_wait);
}

static DECLARE_WORK(wake_work, wake_readers);

/*
 * Runs in hard interrupt context on PREEMPT_RT too, so that the tracepoint
 * fires on top of the task that set the clock. The wait queue's lock may sleep
 * there, hence the work item: unbound, in case that task keeps its CPU.
 */
static void announce_steps(struct irq_work *work)
{
	struct clock_step step;
	u64 last;

	/* A step that comes meanwhile has queued this work again. */
	scoped_guard(raw_spinlock_irqsave, &traced_lock) {
		last = clock_steps_latest();
		while (traced < last && clock_steps_get(traced + 1, &step)) {
			trace_clock_step(&step);
			traced = step.seq;
		}
	}
	queue_work(system_dfl_wq, &wake_work);
}

static struct irq_work announce_work = IRQ_WORK_INIT_HARD(announce_steps);

/*
 * Called inside the timekeeper's write section, where a wake-up or a
 * tracepoint's consumer that reads the clock would spin for ever. So only
 * store the step here. The fast timekeeper is already up to date.
 */
void clock_steps_log(const struct timekeeper *tk)
{
	const struct clock_step *prev = &steps[latest % NR_STEPS];
	struct clock_step step = {
		.seq		= latest + 1,
		.mono_ns	= ktime_get_mono_fast_ns(),
		.real_offset_ns	= ktime_to_ns(tk->offs_real),
		.boot_offset_ns	= ktime_to_ns(tk->offs_boot),
		.tai_offset_ns	= ktime_to_ns(tk->offs_tai),
	};

	if (latest) {
		step.real_step_ns = step.real_offset_ns - prev->real_offset_ns;

		/* A change of clocksource, or a refused settimeofday() */
		if (!step.real_step_ns && step.boot_offset_ns == prev->boot_offset_ns &&
		    step.tai_offset_ns == prev->tai_offset_ns)
			return;
	}

	write_seqcount_begin(&steps_seq);
	steps[step.seq % NR_STEPS] = step;
	latest = step.seq;
	write_seqcount_end(&steps_seq);

	if (READ_ONCE(can_notify))
		irq_work_queue(&announce_work);
}

/*
 * @txc is what adjtimex() returns: the state after the change, but for a
 * one-shot adjustment the offset that was pending before. @offset is the one
 * that the caller passed in.
 */
void clock_steps_trace_adjust(const struct __kernel_timex *txc, s64 offset)
{
	bool one_shot = txc->modes & ADJ_ADJTIME;

	if (!txc->modes || (one_shot && (txc->modes & ADJ_OFFSET_READONLY)))
		return;

	if (!(txc->modes & ADJ_OFFSET))
		offset = 0;
	else if (one_shot || !(txc->status & STA_NANO))
		offset = clamp(offset, -S64_MAX / NSEC_PER_USEC, S64_MAX / NSEC_PER_USEC) *
			 NSEC_PER_USEC;

	trace_clock_adjust(txc, offset);
}

static int __init clock_steps_init(void)
{
	traced = clock_steps_latest();
	WRITE_ONCE(can_notify, true);
	return 0;
}
core_initcall(clock_steps_init);

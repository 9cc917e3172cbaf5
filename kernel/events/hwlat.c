// SPDX-License-Identifier: GPL-2.0
/*
 * PERF_EVENT_IOC_HWLAT: read a counter in a loop with interrupts off. Whatever
 * comes between two reads then is not the kernel's doing, but an NMI, the
 * firmware, the hypervisor or the hardware itself.
 *
 * All settings travel with the call. The only shared state is the time until
 * which each CPU rests.
 */
#include <linux/capability.h>
#include <linux/clocksource.h>
#include <linux/hrtimer.h>
#include <linux/math64.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "hwlat.h"
#include "hwlat_arch.h"

#define CREATE_TRACE_POINTS
#include <trace/events/hwlat.h>

/* A longer threshold can be treated as this one, and then cannot overflow. */
#define MAX_THRESHOLD_NS	BIT_ULL(50)

/* A machine that was paused inside a window need not rest in proportion. */
#define MAX_BUSY_NS		NSEC_PER_SEC

struct hwlat_cpu {
	struct mutex	lock;		/* callers take turns */
	ktime_t		rested;		/* no window before this */
};

static DEFINE_PER_CPU(struct hwlat_cpu, hwlat_cpus);

/* The clocks, and the counts that are too slow to read in the loop */
struct hwlat_probe {
	u64	mono_ns;
	u64	real_ns;
	u64	steal_ns;
	u32	smi;
};

struct hwlat_window {
	struct perf_hwlat	result;
	struct perf_hwlat_gap	*gaps;
	u32			room;		/* in @gaps */
	u32			mult, shift;	/* from cycles to nanoseconds */
	u64			threshold_cycles;
	u64			width_cycles;
	struct hwlat_probe	probe;		/* the latest */
};

static u64 cycles_to_ns(const struct hwlat_window *w, u64 cycles)
{
	return mul_u64_u32_shr(cycles, w->mult, w->shift);
}

static void hwlat_probe(struct hwlat_window *w)
{
	w->probe.mono_ns = ktime_get_mono_fast_ns();
	w->probe.real_ns = ktime_mono_to_real(w->probe.mono_ns);
	if (w->result.known & PERF_HWLAT_KNOWN_SMI)
		hwlat_read_smi(&w->probe.smi);
	hwlat_read_steal(&w->probe.steal_ns);
}

/*
 * Find out which causes this CPU can count, and how many cycles that takes: in
 * a guest the MSR read traps, and could pass for a gap itself.
 */
static u64 hwlat_calibrate(struct hwlat_window *w)
{
	u64 start, cycles = U64_MAX;
	int i;

	if (HWLAT_COUNTS_NMIS)
		w->result.known |= PERF_HWLAT_KNOWN_NMI;
	if (hwlat_read_smi(&w->probe.smi))
		w->result.known |= PERF_HWLAT_KNOWN_SMI;
	if (hwlat_read_steal(&w->probe.steal_ns))
		w->result.known |= PERF_HWLAT_KNOWN_STEAL;

	for (i = 0; i < 3; i++) {
		start = hwlat_counter();
		hwlat_probe(w);
		cycles = min(cycles, hwlat_counter() - start);
	}

	return cycles;
}

/* Account for a gap that has just ended. */
static void hwlat_gap(struct hwlat_window *w, u64 cycles, u32 nmi)
{
	struct perf_hwlat *r = &w->result;
	u64 steal_ns = w->probe.steal_ns;
	u64 ns = cycles_to_ns(w, cycles);
	u32 smi = w->probe.smi;
	bool longest = ns > r->max_ns;

	hwlat_probe(w);
	r->nr_gaps++;
	r->gap_sum_ns += ns;
	if (longest)
		r->max_ns = ns;

	/* Once the list is full, its last entry gives way to a new maximum. */
	if (r->nr_listed < w->room)
		r->nr_listed++;
	else if (!longest)
		return;

	w->gaps[r->nr_listed - 1] = (struct perf_hwlat_gap) {
		.mono_ns	= w->probe.mono_ns - ns,
		.real_ns	= w->probe.real_ns - ns,
		.duration_ns	= ns,
		.steal_ns	= w->probe.steal_ns - steal_ns,
		.smi		= w->probe.smi - smi,
		.nmi		= nmi,
	};
}

/* The state of the loop, in cycles */
struct hwlat_spin {
	u64		threshold, allowance;
	u64		start, end, now;
	u64		shortest, longest;
	unsigned long	left;		/* intervals */
	u32		nmi_before;	/* read before the last interval began */
	u32		nmi_next;	/* read once the last gap was over */
};

/*
 * Read the counter until the window is over, or until a gap, whose length is
 * returned. It calls nothing, so that the whole loop runs in registers.
 *
 * Every cycle from the first read to the last lies in exactly one interval. The
 * one that spans two calls holds a gap's bookkeeping: it is a gap too if it
 * exceeds the threshold by the allowance, and else stays out of the extremes.
 *
 * An interval between the extremes so far changes nothing, and one comparison
 * tells that: it falls short of @high by no more than @range.
 */
static noinline u64 hwlat_spin(struct hwlat_spin *s, bool first)
{
	u32 nmi_before = s->nmi_next, nmi_next = hwlat_nmi_count();
	u64 high = S64_MAX, range = 0, end = s->end;
	unsigned long left = s->left;
	u64 now = hwlat_counter();
	u64 delta = now - s->now;

	if (first) {
		s->start = now;
		end += now;
	} else if (delta > s->threshold + s->allowance) {
		goto out;
	} else if (!--left || now >= end) {
		goto over;
	}

	do {
		u64 shortfall = now + high;

		OPTIMIZER_HIDE_VAR(shortfall);	/* spares a copy of the old @now */
		nmi_before = nmi_next;
		nmi_next = hwlat_nmi_count();
		now = hwlat_counter();
		shortfall -= now;
		if (likely(shortfall <= range))
			continue;

		delta = high - shortfall;
		s->shortest = min(s->shortest, delta);
		if (delta > s->threshold)
			goto out;
		s->longest = max(s->longest, delta);
		high = s->longest;
		range = high - s->shortest;
	} while (--left && now < end);
over:
	delta = 0;
out:
	s->end = end;
	s->now = now;
	s->left = left;
	s->nmi_before = nmi_before;

	return delta;
}

static int hwlat_loop(struct hwlat_window *w, u64 allowance)
{
	struct perf_hwlat *r = &w->result;
	/* The bound for a counter that has stopped; jiffies stand still here. */
	const unsigned long max_loops = r->width_ns / 2 + 1000;
	struct hwlat_spin s = {
		.threshold	= w->threshold_cycles,
		.allowance	= allowance,
		.end		= w->width_cycles,
		.shortest	= U64_MAX,
		.left		= max_loops,
	};
	u64 gap;

	for (gap = hwlat_spin(&s, true); gap; gap = hwlat_spin(&s, false)) {
		if ((s64)gap < 0)
			return -EIO;

		s.nmi_next = hwlat_nmi_count();
		hwlat_gap(w, gap, s.nmi_next - s.nmi_before);
		if (!--s.left || s.now >= s.end)
			break;
	}

	if (s.now < s.end)
		return -EIO;

	r->loops = max_loops - s.left;
	r->sum_ns = cycles_to_ns(w, s.now - s.start);
	r->min_ns = cycles_to_ns(w, s.shortest);
	r->max_ns = max(r->max_ns, cycles_to_ns(w, s.longest));

	return 0;
}

static int hwlat_measure(struct hwlat_window *w)
{
	struct perf_hwlat *r = &w->result;
	struct hwlat_probe first;
	u64 allowance;
	u32 nmi;
	int ret;

	guard(irqsave)();

	allowance = 2 * hwlat_calibrate(w);
	first = w->probe;
	nmi = hwlat_nmi_count();

	ret = hwlat_loop(w, allowance);

	r->nmi = hwlat_nmi_count() - nmi;
	hwlat_probe(w);
	r->smi = w->probe.smi - first.smi;
	r->steal_ns = w->probe.steal_ns - first.steal_ns;
	r->mono_ns = first.mono_ns;
	r->real_ns = first.real_ns;

	return ret;
}

/* The rest after which @busy_ns is @duty_pct of the two together */
static u64 hwlat_rest_ns(u64 busy_ns, u32 duty_pct)
{
	u64 rest_ns = DIV_ROUND_UP_ULL(min_t(u64, busy_ns, MAX_BUSY_NS) * (100 - duty_pct),
				       duty_pct);

	return max_t(u64, rest_ns, PERF_HWLAT_MIN_REST_NS);
}

static int hwlat_sleep_until(ktime_t until)
{
	while (ktime_before(ktime_get(), until)) {
		if (signal_pending(current))
			return -ERESTARTSYS;
		set_current_state(TASK_INTERRUPTIBLE);
		schedule_hrtimeout(&until, HRTIMER_MODE_ABS);
	}

	return 0;
}

/* Measure the CPU whose turn the caller has, or return -EAGAIN if it has been moved. */
static int hwlat_use_turn(struct hwlat_cpu *cpu, struct hwlat_window *w, ktime_t *rested)
{
	struct perf_hwlat *r = &w->result;
	ktime_t start, end;
	u64 busy_ns;
	int ret;
	u32 i;

	guard(migrate)();

	if (r->cpu != smp_processor_id())
		return -EAGAIN;

	start = ktime_get();
	ret = hwlat_measure(w);
	end = ktime_get();

	/* A clocksource of jiffies may not have moved. */
	busy_ns = max_t(u64, ktime_to_ns(ktime_sub(end, start)), r->sum_ns);
	cpu->rested = ktime_add_ns(end, hwlat_rest_ns(busy_ns, PERF_HWLAT_MAX_DUTY_PCT));
	*rested = ktime_add_ns(end, hwlat_rest_ns(busy_ns, r->duty_pct));
	if (ret)
		return ret;

	for (i = 0; i < r->nr_listed; i++)
		trace_hwlat_gap(r, &w->gaps[i]);
	trace_hwlat_result(r);

	return 0;
}

/*
 * Wait for this CPU to have rested, whoever measured last, and measure it. The
 * lock is held over the wait, or a caller that returns just as its rest ends
 * would get every turn. Callers wait unpinned, so as not to hold up CPU hotplug.
 */
static int hwlat_run(const struct perf_event *event, struct hwlat_window *w, ktime_t *rested)
{
	struct hwlat_cpu *cpu;
	int ret;

	do {
		w->result.cpu = raw_smp_processor_id();
		if (event->cpu >= 0 && event->cpu != w->result.cpu)
			return -EXDEV;

		cpu = per_cpu_ptr(&hwlat_cpus, w->result.cpu);
		if (mutex_lock_interruptible(&cpu->lock))
			return -ERESTARTSYS;
		ret = hwlat_sleep_until(cpu->rested) ?: hwlat_use_turn(cpu, w, rested);
		mutex_unlock(&cpu->lock);
	} while (ret == -EAGAIN);

	return ret;
}

/* Check the request, and fill in its defaults. */
static int hwlat_prepare(struct hwlat_window *w, const struct perf_hwlat __user *arg)
{
	u32 khz = hwlat_counter_khz();
	struct perf_hwlat in;

	if (copy_from_user(&in, arg, sizeof(in)))
		return -EFAULT;

	if (in.flags || memchr_inv(in.__reserved, 0, sizeof(in.__reserved)) ||
	    in.width_ns > PERF_HWLAT_MAX_WIDTH_NS || in.duty_pct > PERF_HWLAT_MAX_DUTY_PCT)
		return -EINVAL;

	if (!khz)
		return -EOPNOTSUPP;

	w->result = (struct perf_hwlat) {
		.duty_pct	= in.duty_pct ?: PERF_HWLAT_DEFAULT_DUTY_PCT,
		.width_ns	= in.width_ns ?: PERF_HWLAT_DEFAULT_WIDTH_NS,
		.threshold_ns	= in.threshold_ns ?: PERF_HWLAT_DEFAULT_THRESHOLD_NS,
		.gaps		= in.gaps,
		.max_gaps	= in.max_gaps,
		.counter_hz	= khz * 1000ULL,
	};

	/* A caller with no list of its own may still be recording the tracepoint. */
	w->room = min_not_zero(in.max_gaps, (u32)PERF_HWLAT_MAX_GAPS);
	w->width_cycles = mul_u64_u32_div(w->result.width_ns, khz, NSEC_PER_MSEC) ?: 1;
	w->threshold_cycles = mul_u64_u32_div(min(w->result.threshold_ns, MAX_THRESHOLD_NS),
					      khz, NSEC_PER_MSEC);
	clocks_calc_mult_shift(&w->mult, &w->shift, khz, NSEC_PER_MSEC, 0);

	return 0;
}

static int hwlat_copy_out(struct hwlat_window *w, struct perf_hwlat __user *arg)
{
	struct perf_hwlat *r = &w->result;

	r->nr_listed = min(r->nr_listed, r->max_gaps);
	if (copy_to_user(u64_to_user_ptr(r->gaps), w->gaps, r->nr_listed * sizeof(*w->gaps)) ||
	    copy_to_user(arg, r, sizeof(*r)))
		return -EFAULT;

	return 0;
}

long perf_hwlat_ioctl(struct perf_event *event, struct perf_hwlat __user *arg)
{
	struct hwlat_window w = { };
	ktime_t rested;
	int ret;

	/*
	 * This takes a CPU from everyone, as a real-time priority would. Check
	 * on each call: the file descriptor may have been handed on.
	 */
	if (!perfmon_capable() || !capable(CAP_SYS_NICE))
		return -EPERM;

	if (event->attr.type != PERF_TYPE_SOFTWARE || event->attr.config != PERF_COUNT_SW_DUMMY)
		return -EINVAL;

	ret = hwlat_prepare(&w, arg);
	if (ret)
		return ret;

	w.gaps = kvcalloc(w.room, sizeof(*w.gaps), GFP_KERNEL);
	if (!w.gaps)
		return -ENOMEM;

	ret = hwlat_run(event, &w, &rested) ?: hwlat_copy_out(&w, arg);
	kvfree(w.gaps);

	/* The result is out, so a signal only cuts the caller's own rest short. */
	if (!ret)
		hwlat_sleep_until(rested);

	return ret;
}

static int __init perf_hwlat_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		mutex_init(&per_cpu(hwlat_cpus, cpu).lock);

	return 0;
}
core_initcall(perf_hwlat_init);

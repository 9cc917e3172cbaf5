// SPDX-License-Identifier: GPL-2.0
/*
 * The method for any kernel: the loop runs here, with interrupts on, and notes
 * each interval that is long enough to hold one. After the window, the trace
 * tells what was in them.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/compiler.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/mempolicy.h>
#include <linux/perf_event.h>
#include <linux/time64.h>
#include "perf-sys.h"
#include "util/clocks/clock-map.h"
#include "util/clocks/live-clock.h"
#include "util/debug.h"
#include "util/latency/method.h"
#include "util/latency/result.h"
#include "util/latency/trace.h"

/* On x86, perf's own asm/unistd_*.h hide the system's. */
#ifndef __NR_set_mempolicy
#define __NR_set_mempolicy	(sizeof(long) == 8 ? 238 : 276)
#endif

#define MAX_INTERVALS		8192
/* An interrupt, with its two samples, takes longer than either of these. */
#define NOTED_PASSES		20
#define NOTED_MIN_NS		200
#define FLOOR_SAMPLES		15
#define FLOOR_PERIOD_NS		(200 * NSEC_PER_USEC)
#define FLOOR_WINDOW_NS		(2 * NSEC_PER_MSEC)
#define FLOOR_WINDOWS		50
#define TRIES			3

/**
 * struct traced_cpu - the method's state for one CPU
 * @cpu:	  its number
 * @trace:	  closed while it is offline, or if it cannot be traced
 * @smi_fd:	  counts its SMIs, or is -1
 * @calibrated:	  its floor has been looked for
 * @floor_ns:	  0 if no interrupt could be traced
 * @intervals:	  those of the latest window that were noted; in cycles while it lasts
 * @end:	  of those
 */
struct traced_cpu {
	unsigned int		cpu;
	struct latency_trace	trace;
	int			smi_fd;
	bool			calibrated;
	u64			floor_ns;
	struct latency_interval	*intervals;
	struct latency_interval	*end;
};

struct traced {
	const struct latency_settings	*settings;
	/* NULL if nothing can be traced */
	struct latency_tracepoints	*tracepoints;
	struct live_clock		raw, mono, wall;
	double				cycles_per_ns;
	/* A longer interval may hold an interrupt. */
	u64				noted_cycles;
	/* Its type is 0 where SMIs cannot be counted. */
	struct perf_event_attr		smi;
	bool				has_steal;
	unsigned int			nr_cpus;
	struct traced_cpu		cpus[];
};

static __always_inline u64 read_counter(void)
{
#ifdef HAVE_ARCH_X86_64_SUPPORT
	return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
	u64 cycles;

	asm volatile("isb; mrs %0, cntvct_el0" : "=r" (cycles));
	return cycles;
#else
	struct timespec ts;

	clock_gettime(CLOCK_MONOTONIC_RAW, &ts);
	return (u64)ts.tv_sec * NSEC_PER_SEC + ts.tv_nsec;
#endif
}

/* The state of the loop, in cycles */
struct spin {
	u64	noted, now, end;
	u64	shortest, longest;
	u64	loops;
};

/*
 * Reads the counter until the window is over, or until an interval has to be
 * noted, whose length is returned. An interval between the extremes so far
 * changes nothing, and one comparison tells that: it falls short of @high by no
 * more than @range.
 */
static noinline u64 spin(struct spin *s)
{
	u64 high = INT64_MAX, range = 0, now = s->now, end = s->end, loops = s->loops, delta;

	do {
		u64 shortfall = now + high;

		OPTIMIZER_HIDE_VAR(shortfall);	/* spares a copy of the old @now */
		now = read_counter();
		loops++;
		shortfall -= now;
		if (likely(shortfall <= range))
			continue;

		delta = high - shortfall;
		s->shortest = min(s->shortest, delta);
		if (delta > s->noted)
			goto out;
		s->longest = max(s->longest, delta);
		high = s->longest;
		range = high - s->shortest;
	} while (now < end);
	delta = 0;
out:
	s->now = now;
	s->loops = loops;
	return delta;
}

/* The counter, and the trace's clock at that instant */
struct instant {
	u64	cycles;
	u64	ns;
};

static struct instant read_instant(const struct traced *traced)
{
	struct instant best = {};
	u64 best_cycles = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		u64 before = read_counter(), ns = 0, cycles;

		live_clock__read(&traced->raw, &ns);
		cycles = read_counter() - before;
		if (cycles <= best_cycles) {
			best_cycles = cycles;
			best = (struct instant) { before + cycles / 2, ns };
		}
	}
	return best;
}

/* How many there have been since the call that set @count */
static u32 read_smis(const struct traced_cpu *cpu, u64 *count)
{
	u64 before = *count;

	if (cpu->smi_fd < 0 || read(cpu->smi_fd, count, sizeof(*count)) != sizeof(*count))
		return 0;
	return *count - before;
}

/* In ticks, of @cpu or with -1 of all. Returns 0 if it cannot be read. */
static u64 read_steal(int cpu)
{
	FILE *file = fopen("/proc/stat", "re");
	char line[512], name[16], wanted[16] = "cpu";
	u64 ticks = 0;

	if (!file)
		return 0;
	if (cpu >= 0)
		scnprintf(wanted, sizeof(wanted), "cpu%d", cpu);
	while (fgets(line, sizeof(line), file) &&
	       sscanf(line, "%15s %*u %*u %*u %*u %*u %*u %*u %" SCNu64, name, &ticks) == 2 &&
	       strcmp(name, wanted))
		ticks = 0;
	fclose(file);
	return ticks;
}

/* Returns the cycles that were watched, or 0 if the counter went back. */
static u64 run_loop(const struct traced *traced, struct traced_cpu *cpu, struct spin *s,
		    u64 width_ns, struct perf_hwlat *sum)
{
	const u64 threshold = sum->threshold_ns * traced->cycles_per_ns;
	u64 smis = 0, start, cycles;

	read_smis(cpu, &smis);
	*s = (struct spin) { .shortest = UINT64_MAX };
	s->noted = min(traced->noted_cycles, threshold);
	cpu->end = cpu->intervals;
	start = read_counter();
	s->now = start;
	s->end = start + (u64)(width_ns * traced->cycles_per_ns);

	while ((cycles = spin(s))) {
		struct latency_interval *noted = cpu->end++;

		if ((s64)cycles < 0)
			return 0;
		*noted = (struct latency_interval) { .end_ns = s->now };
		noted->start_ns = s->now - cycles;
		/* That takes a system call, whose time is not watched. */
		if (cycles > threshold && cpu->smi_fd >= 0) {
			noted->smi = read_smis(cpu, &smis);
			sum->smi += noted->smi;
			s->now = read_counter();
			start += s->now - noted->end_ns;
		}
		if (s->now >= s->end || cpu->end == cpu->intervals + MAX_INTERVALS ||
		    latency_trace__filling(&cpu->trace))
			break;
	}
	sum->smi += read_smis(cpu, &smis);
	return max_t(u64, s->now - start, 1);
}

/*
 * Runs one window, and leaves its intervals and events in @cpu. Returns -EAGAIN
 * if the thread was stopped or frozen or took a page fault: those gaps are
 * nobody's but its own.
 */
static int watch(const struct traced *traced, struct traced_cpu *cpu, u64 width_ns,
		 struct latency_window *window)
{
	struct perf_hwlat *sum = &window->summary;
	struct rusage before, after;
	struct instant first, last;
	struct clock_pair wall;
	double ns_per_cycle;
	struct spin s;
	u64 cycles;
	int err;

	*sum = (struct perf_hwlat) { .threshold_ns = traced->settings->threshold_ns };
	latency_trace__start(&cpu->trace);
	getrusage(RUSAGE_THREAD, &before);
	live_clock__pair(&traced->wall, &traced->mono, &wall);
	first = read_instant(traced);
	cycles = run_loop(traced, cpu, &s, width_ns, sum);
	last = read_instant(traced);
	getrusage(RUSAGE_THREAD, &after);
	err = latency_trace__stop(&cpu->trace, first.ns);
	if (err)
		return err;
	if (sched_getcpu() != (int)cpu->cpu)
		return -ENODEV;
	if (!cycles || after.ru_nvcsw != before.ru_nvcsw ||
	    after.ru_minflt + after.ru_majflt != before.ru_minflt + before.ru_majflt)
		return -EAGAIN;

	ns_per_cycle = (double)(last.ns - first.ns) / max_t(u64, last.cycles - first.cycles, 1);
	sum->cpu	= cpu->cpu;
	sum->mono_ns	= wall.ref_ns;
	sum->real_ns	= wall.value;
	sum->loops	= s.loops;
	sum->sum_ns	= cycles * ns_per_cycle + 0.5;
	sum->min_ns	= s.shortest * ns_per_cycle + 0.5;
	sum->max_ns	= fmin(s.longest * ns_per_cycle + 0.5, sum->threshold_ns);
	sum->counter_hz	= (u64)(traced->cycles_per_ns * 1e6 + 0.5) * 1000;
	for (struct latency_interval *i = cpu->intervals; i < cpu->end; i++) {
		i->start_ns = (s64)(i->start_ns - first.cycles) * ns_per_cycle;
		i->end_ns = (s64)(i->end_ns - first.cycles) * ns_per_cycle;
	}

	/* A BPF program on a tracepoint can keep its samples from everyone. */
	window->obstacle = after.ru_nivcsw != before.ru_nivcsw && !cpu->trace.switched ?
			   LATENCY_OBSTACLE_LOST : LATENCY_OBSTACLE_NONE;
	return 0;
}

/* Moves @first on to the first event inside @interval, and counts those. */
static size_t events_in(const struct latency_trace *trace, const struct latency_interval *interval,
			size_t *first)
{
	size_t end;

	while (*first < trace->nr_events && trace->events[*first].time_ns < interval->start_ns)
		++*first;
	for (end = *first; end < trace->nr_events; end++) {
		if (trace->events[end].time_ns >= interval->end_ns)
			break;
	}
	return end - *first;
}

static void explain(const struct traced *traced, struct traced_cpu *cpu,
		    struct latency_window *window)
{
	const struct latency_trace *trace = &cpu->trace;
	bool blind;
	size_t first = 0;

	if (!cpu->floor_ns)
		window->obstacle = LATENCY_OBSTACLE_UNTRACED;
	blind = window->obstacle;
	if (!blind && trace->overflowed)
		window->obstacle = LATENCY_OBSTACLE_LOST;

	window->floor_ns = cpu->floor_ns;
	if (cpu->floor_ns && latency_tracepoints__have_nmi(traced->tracepoints))
		window->summary.known |= PERF_HWLAT_KNOWN_NMI;
	if (cpu->smi_fd >= 0)
		window->summary.known |= PERF_HWLAT_KNOWN_SMI;
	if (traced->settings->os)
		window->summary.known |= LATENCY_KNOWN_KERNEL;

	for (struct latency_interval *i = cpu->intervals; i < cpu->end; i++) {
		size_t nr = events_in(trace, i, &first);

		i->blind = blind || (trace->overflowed && first + nr == trace->nr_events);
		latency_window__explain(window, traced->settings->os, i, trace->events + first, nr);
	}
}

/* The kernel's limits for the ioctl hold here too. */
static void rest(const struct traced *traced, u64 since_cycles)
{
	u64 busy_ns = fmin((read_counter() - since_cycles) / traced->cycles_per_ns, NSEC_PER_SEC);
	u64 rest_ns = busy_ns * (100 - PERF_HWLAT_MAX_DUTY_PCT) / PERF_HWLAT_MAX_DUTY_PCT;

	usleep(max_t(u64, rest_ns, PERF_HWLAT_MIN_REST_NS) / NSEC_PER_USEC + 1);
}

static int cmp_s64(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

/* Raises timer interrupts, and takes the median of their ways in. @scratch is spoilt. */
static int find_floor(const struct traced *traced, struct traced_cpu *cpu,
		      struct latency_window *scratch)
{
	struct perf_event_attr timer = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_CPU_CLOCK,
		.size		= sizeof(timer),
		.sample_period	= FLOOR_PERIOD_NS,
	};
	int fd = sys_perf_event_open(&timer, -1, cpu->cpu, -1, PERF_FLAG_FD_CLOEXEC), err = 0;
	s64 ways_in[FLOOR_SAMPLES];
	unsigned int nr = 0;

	for (int round = 0; round < FLOOR_WINDOWS && nr < FLOOR_SAMPLES; round++) {
		u64 start = read_counter();
		size_t first = 0;

		err = watch(traced, cpu, FLOOR_WINDOW_NS, scratch);
		if (err && err != -EAGAIN)
			break;
		for (struct latency_interval *i = cpu->intervals; i < cpu->end; i++) {
			const struct latency_event *event;

			if (err || nr == FLOOR_SAMPLES || !events_in(&cpu->trace, i, &first))
				continue;
			event = &cpu->trace.events[first];
			if (event->source.kind == LATENCY_KIND_IRQ &&
			    event->type != LATENCY_EVENT_EXIT)
				ways_in[nr++] = event->time_ns - i->start_ns;
		}
		err = 0;
		rest(traced, start);
	}
	if (fd >= 0)
		close(fd);

	qsort(ways_in, nr, sizeof(*ways_in), cmp_s64);
	cpu->floor_ns = nr ? max_t(s64, ways_in[nr / 2], 1) : 0;
	cpu->calibrated = !err;
	return err;
}

static int open_cpu(const struct traced *traced, struct traced_cpu *cpu)
{
	struct perf_event_attr smi = traced->smi;
	int err;

	if (!traced->tracepoints || cpu->trace.ring)
		return 0;
	err = latency_trace__open(&cpu->trace, traced->tracepoints, cpu->cpu);
	if (!err && smi.type)
		cpu->smi_fd = sys_perf_event_open(&smi, -1, cpu->cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return err;
}

static void close_cpu(struct traced_cpu *cpu)
{
	latency_trace__close(&cpu->trace);
	if (cpu->smi_fd >= 0)
		close(cpu->smi_fd);
	cpu->smi_fd = -1;
}

static int measure_once(const struct traced *traced, struct traced_cpu *cpu, u64 width_ns,
			struct latency_window *window)
{
	const u64 start = read_counter(), tick_ns = NSEC_PER_SEC / sysconf(_SC_CLK_TCK);
	u64 steal = traced->has_steal ? read_steal(cpu->cpu) : 0;
	int err = watch(traced, cpu, width_ns, window);

	if (!err)
		explain(traced, cpu, window);
	if (!err && traced->has_steal) {
		steal = max(read_steal(cpu->cpu), steal) - steal;
		latency_window__add_steal(window, steal * tick_ns, tick_ns);
	}
	rest(traced, start);
	return err;
}

static int traced__measure(void *state, unsigned int idx, u64 width_ns,
			   struct latency_window *window)
{
	struct traced *traced = state;
	struct traced_cpu *cpu = &traced->cpus[idx];
	int err = open_cpu(traced, cpu), tries = 0;

	if (!err && traced->tracepoints && !cpu->calibrated)
		err = find_floor(traced, cpu, window);
	if (!err) {
		do
			err = measure_once(traced, cpu, width_ns, window);
		while (err == -EAGAIN && ++tries < TRIES);
	}
	if (err != -ENODEV)
		return err == -EAGAIN ? LATENCY_OBSTACLE_LOST : err;

	/* A CPU that goes offline leaves its events behind for good. */
	close_cpu(cpu);
	return LATENCY_OBSTACLE_OFFLINE;
}

static int time_counter(struct traced *traced)
{
	struct instant first = read_instant(traced), last;
	const int reads = 64;
	u64 best = UINT64_MAX;

	for (int i = 0; i < 100; i++) {
		u64 start = read_counter();

		for (int n = 1; n < reads; n++)
			read_counter();
		best = min(best, read_counter() - start);
	}
	/* A coarse counter may tick in any pass. */
	traced->noted_cycles = NOTED_PASSES * best / reads + 2;

	usleep(10 * USEC_PER_MSEC);
	last = read_instant(traced);
	traced->cycles_per_ns = (double)(last.cycles - first.cycles) / (last.ns - first.ns);
	traced->noted_cycles = fmax(traced->noted_cycles, NOTED_MIN_NS * traced->cycles_per_ns);
	return last.cycles > first.cycles && last.ns > first.ns ? 0 : -EOPNOTSUPP;
}

static void find_smi_counter(struct perf_event_attr *attr)
{
	unsigned long long config;
	char *text;
	size_t len;
	int type;

	if (sysfs__read_int("bus/event_source/devices/msr/type", &type) ||
	    sysfs__read_str("bus/event_source/devices/msr/events/smi", &text, &len) < 0)
		return;
	if (sscanf(text, "event=%llx", &config) == 1) {
		attr->type = type;
		attr->config = config;
		attr->size = sizeof(*attr);
	}
	free(text);
}

/* Before any window, because turning a tracepoint on interrupts every CPU */
static int open_traces(struct traced *traced)
{
	struct latency_tracepoints *tracepoints = latency_tracepoints__new();
	const unsigned int possible = sysconf(_SC_NPROCESSORS_CONF);
	int err = 0;

	if (IS_ERR(tracepoints))
		return PTR_ERR(tracepoints);

	traced->tracepoints = tracepoints;
	for (unsigned int i = 0; i < traced->nr_cpus && !err; i++) {
		err = open_cpu(traced, &traced->cpus[i]);
		/* The report will name a CPU that is offline or absent. */
		if (err == -ENODEV || (err == -EINVAL && traced->cpus[i].cpu >= possible))
			err = 0;
	}
	return err;
}

static void close_traces(struct traced *traced)
{
	for (unsigned int i = 0; i < traced->nr_cpus; i++)
		close_cpu(&traced->cpus[i]);
	free(traced->tracepoints);
	traced->tracepoints = NULL;
}

static void traced__close(void *state)
{
	struct traced *traced = state;

	close_traces(traced);
	while (traced->nr_cpus)
		free(traced->cpus[--traced->nr_cpus].intervals);
	free(traced);
}

static int add_cpu(struct traced *traced, unsigned int nr)
{
	const size_t size = MAX_INTERVALS * sizeof(struct latency_interval);
	struct latency_interval *intervals = malloc(size);

	if (!intervals)
		return -ENOMEM;
	/* Not with zeroes, which would be left to page faults inside a window */
	memset(intervals, 1, size);
	traced->cpus[traced->nr_cpus++] = (struct traced_cpu) {
		.cpu		= nr,
		.smi_fd		= -1,
		.intervals	= intervals,
	};
	return 0;
}

static void *traced__open(const struct latency_result *result)
{
	struct traced *traced;
	int err;

	traced = calloc(1, sizeof(*traced) + result->nr_cpus * sizeof(*traced->cpus));
	if (!traced)
		return ERR_PTR(-ENOMEM);

	traced->settings = &result->settings;
	live_clock__open(&traced->raw, MAP_CLOCK_MONOTONIC_RAW, NULL);
	live_clock__open(&traced->mono, MAP_CLOCK_MONOTONIC, NULL);
	live_clock__open(&traced->wall, MAP_CLOCK_REALTIME, NULL);
	err = time_counter(traced);
	while (!err && traced->nr_cpus < result->nr_cpus)
		err = add_cpu(traced, result->cpus[traced->nr_cpus].cpu);
	if (err) {
		traced__close(traced);
		return ERR_PTR(err);
	}

	/* Any policy keeps NUMA balancing from scanning our memory in the loop's thread. */
	syscall(__NR_set_mempolicy, MPOL_PREFERRED, NULL, 0);
	/* Nothing else tells whether a hypervisor reports it. */
	traced->has_steal = read_steal(-1);
	if (latency_platform__known(&result->platform) & PERF_HWLAT_KNOWN_SMI)
		find_smi_counter(&traced->smi);

	err = open_traces(traced);
	if (err) {
		pr_err("Cannot trace the kernel: %s. Its gaps cannot be told from the hardware's, so this run cannot pass.\n"
		       "Tracing needs tracefs, readable on /sys/kernel/tracing, and CAP_PERFMON (or CAP_SYS_ADMIN): run as root, outside any container.\n",
		       strerror(-err));
		close_traces(traced);
	}
	return traced;
}

const struct latency_method_ops latency_traced_ops = {
	.open		= traced__open,
	.measure	= traced__measure,
	.close		= traced__close,
};

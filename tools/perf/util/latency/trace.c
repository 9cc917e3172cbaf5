// SPDX-License-Identifier: GPL-2.0
/*
 * The interrupts, softirqs, threads and NMIs of one CPU, from tracepoints that
 * every distribution's kernel has. They are perf events of our own, so no
 * tracer is touched, and they run only during a window. Nobody waits for the
 * ring: the thread that measured reads it afterwards.
 */
#include "util/latency/trace.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/ring_buffer.h>
#include <linux/zalloc.h>
#include <traceevent/event-parse.h>
#include "perf-sys.h"
#include "util/debug.h"
#include "util/text/array.h"
#include "util/trace-event.h"

/* What any user may lock for each CPU */
#define RING_SIZE	(512 * 1024)
#define MAX_RECORD	512

/**
 * struct probe - a tracepoint, and what it means
 * @system:   its folder
 * @event:    its name; a handler has two, with "_entry" and "_exit" after this
 * @type:     what it reports
 * @kind:     of the source, which is named after @event unless @field names it
 * @field:    the field that tells its samples apart
 * @optional: not every kernel has it
 * @only_if:  it is wanted only where this file exists
 */
struct probe {
	const char		*system;
	const char		*event;
	enum latency_event_type	type;
	enum latency_kind	kind;
	const char		*field;
	bool			optional;
	const char		*only_if;
};

#define VECTOR(name, type) \
	{ "irq_vectors", name, LATENCY_EVENT_##type, LATENCY_KIND_IRQ, .optional = true }

static const struct probe probes[] = {
	{ "sched", "sched_switch", LATENCY_EVENT_SWITCH, LATENCY_KIND_THREAD,
	  .field = "next_comm" },
	{ "nmi", "nmi_handler", LATENCY_EVENT_NMI, .field = "handler", .optional = true },
	{ "irq", "irq_handler", LATENCY_EVENT_ENTER, LATENCY_KIND_IRQ, .field = "name" },
	{ "irq", "softirq", LATENCY_EVENT_ENTER, LATENCY_KIND_SOFTIRQ, .field = "vec" },
	VECTOR("local_timer", ENTER),
	VECTOR("reschedule", ENTER),
	VECTOR("call_function", ENTER),
	VECTOR("call_function_single", ENTER),
	VECTOR("x86_platform_ipi", ENTER),
	VECTOR("thermal_apic", ENTER),
	VECTOR("threshold_apic", ENTER),
	VECTOR("deferred_error_apic", ENTER),
	VECTOR("error_apic", ENTER),
	VECTOR("spurious_apic", ENTER),
	/* The kernel refuses to sample its exit, as a sample can raise it. */
	VECTOR("irq_work", ENTER_LEAF),
	/* Hyper-V's timer has a vector of its own, with no tracepoint. */
	{ "timer", "hrtimer_expire", LATENCY_EVENT_ENTER, LATENCY_KIND_IRQ,
	  .only_if = "/sys/bus/vmbus" },
};

static const char * const softirqs[] = {
	"HI", "TIMER", "NET_TX", "NET_RX", "BLOCK", "IRQ_POLL", "TASKLET", "SCHED", "HRTIMER",
	"RCU",
};

struct tracepoint {
	const struct probe	*probe;
	enum latency_event_type	type;
	int			id;
	struct tep_format_field	*field;
};

struct latency_tracepoints {
	struct tracepoint	list[LATENCY_MAX_TRACEPOINTS];
	unsigned int		nr;
	struct tep_format_field	*prev_pid;
	struct tep_format_field	*next_pid;
};

/* PERF_SAMPLE_TIME and PERF_SAMPLE_RAW */
struct record {
	struct perf_event_header	header;
	u64				time_ns;
	u32				size;
	char				raw[MAX_RECORD];
};

static int add_tracepoint(struct latency_tracepoints *all, const struct probe *probe,
			  enum latency_event_type type)
{
	const bool enters = type == LATENCY_EVENT_ENTER || type == LATENCY_EVENT_ENTER_LEAF;
	struct tracepoint *tp = &all->list[all->nr];
	struct tep_event *format;
	char name[64];

	scnprintf(name, sizeof(name), "%s%s", probe->event,
		  enters ? "_entry" : type == LATENCY_EVENT_EXIT ? "_exit" : "");
	format = trace_event__tp_format(probe->system, name);
	if (IS_ERR_OR_NULL(format))
		return format ? PTR_ERR(format) : -EINVAL;

	*tp = (struct tracepoint) { .probe = probe, .type = type, .id = format->id };
	if (probe->field && type != LATENCY_EVENT_EXIT) {
		tp->field = tep_find_field(format, probe->field);
		if (!tp->field)
			return -EINVAL;
	}
	if (type == LATENCY_EVENT_SWITCH) {
		all->prev_pid = tep_find_field(format, "prev_pid");
		all->next_pid = tep_find_field(format, "next_pid");
		if (!all->prev_pid || !all->next_pid)
			return -EINVAL;
	}
	all->nr++;
	return 0;
}

struct latency_tracepoints *latency_tracepoints__new(void)
{
	struct latency_tracepoints *all = zalloc(sizeof(*all));

	BUILD_BUG_ON(2 * ARRAY_SIZE(probes) > LATENCY_MAX_TRACEPOINTS);
	if (!all)
		return ERR_PTR(-ENOMEM);

	for (const struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		int err;

		if (probe->only_if && access(probe->only_if, F_OK))
			continue;
		err = add_tracepoint(all, probe, probe->type);
		if (!err && probe->type == LATENCY_EVENT_ENTER)
			err = add_tracepoint(all, probe, LATENCY_EVENT_EXIT);
		if (err && !(err == -ENOENT && probe->optional)) {
			pr_debug("Cannot read the format of %s:%s\n", probe->system, probe->event);
			free(all);
			return ERR_PTR(err);
		}
	}
	return all;
}

bool latency_tracepoints__have_nmi(const struct latency_tracepoints *all)
{
	return all->list[1].type == LATENCY_EVENT_NMI;
}

static int open_tracepoint(struct latency_trace *trace, int id, unsigned int cpu)
{
	const int leader = trace->nr_fds ? trace->fds[0] : -1;
	struct perf_event_attr attr = {
		.type			= PERF_TYPE_TRACEPOINT,
		.config			= id,
		.size			= sizeof(attr),
		.sample_period		= 1,
		.sample_type		= PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
		.read_format		= PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled		= leader < 0,
		.use_clockid		= 1,
		.clockid		= CLOCK_MONOTONIC_RAW,
		/* A wake-up is an interrupt, so ask for as few as there can be. */
		.watermark		= 1,
		.wakeup_watermark	= RING_SIZE,
	};
	int fd = sys_perf_event_open(&attr, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
	void *ring;

	if (fd < 0)
		return -errno;
	trace->fds[trace->nr_fds++] = fd;
	if (leader >= 0)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, leader) ? -errno : 0;

	ring = mmap(NULL, page_size + RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return -errno;
	trace->ring = ring;
	return 0;
}

int latency_trace__open(struct latency_trace *trace, const struct latency_tracepoints *tracepoints,
			unsigned int cpu)
{
	trace->tracepoints = tracepoints;
	for (unsigned int i = 0; i < tracepoints->nr; i++) {
		int err = open_tracepoint(trace, tracepoints->list[i].id, cpu);

		if (err) {
			latency_trace__close(trace);
			return err;
		}
	}
	return 0;
}

void latency_trace__close(struct latency_trace *trace)
{
	if (trace->ring)
		munmap(trace->ring, page_size + RING_SIZE);
	while (trace->nr_fds)
		close(trace->fds[--trace->nr_fds]);
	free(trace->events);
	memset(trace, 0, sizeof(*trace));
}

void latency_trace__start(struct latency_trace *trace)
{
	if (!trace->ring)
		return;
	ring_buffer_write_tail(trace->ring, ring_buffer_read_head(trace->ring));
	ioctl(trace->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static u64 bytes_in(const struct latency_trace *trace)
{
	return ring_buffer_read_head(trace->ring) - trace->ring->data_tail;
}

bool latency_trace__filling(const struct latency_trace *trace)
{
	return trace->ring && bytes_in(trace) > RING_SIZE / 2;
}

static void copy_out(const struct latency_trace *trace, u64 pos, void *to, size_t size)
{
	const void *data = (const void *)trace->ring + page_size;
	size_t offset = pos % RING_SIZE, first = min_t(size_t, size, RING_SIZE - offset);

	memcpy(to, data + offset, first);
	memcpy(to + first, data, size - first);
}

static u64 number(struct tep_format_field *field, const struct record *record)
{
	unsigned long long value = 0;

	tep_read_number_field(field, record->raw, &value);
	return value;
}

static void name_source(struct latency_source *source, const struct tracepoint *tp,
			const struct record *record)
{
	size_t offset, size;
	const char *name = tp->field ? NULL : tp->probe->event;

	source->kind = tp->probe->kind;
	if (tp->field && source->kind == LATENCY_KIND_SOFTIRQ) {
		u64 vec = number(tp->field, record);

		name = vec < ARRAY_SIZE(softirqs) ? softirqs[vec] : NULL;
	} else if (tp->field) {
		offset = tp->field->flags & TEP_FIELD_IS_DYNAMIC ?
			 number(tp->field, record) & 0xffff : (u64)tp->field->offset;
		size = offset < MAX_RECORD ? strnlen(record->raw + offset, MAX_RECORD - offset) : 0;
		memcpy(source->name, record->raw + offset, min(size, sizeof(source->name) - 1));
	}
	if (name)
		scnprintf(source->name, sizeof(source->name), "%s", name);
}

/* Returns false for a record that is no event. @away is whether another thread runs. */
static bool decode(struct latency_trace *trace, const struct record *record, bool *away,
		   struct latency_event *event)
{
	const struct latency_tracepoints *all = trace->tracepoints;
	const struct tracepoint *tp = all->list;
	u16 id;

	memcpy(&id, record->raw, sizeof(id));
	while (tp < all->list + all->nr && tp->id != id)
		tp++;
	if (record->header.type != PERF_RECORD_SAMPLE || tp == all->list + all->nr)
		return false;

	event->type = tp->type;
	if (event->type == LATENCY_EVENT_NMI) {
		/* The tracepoint fires for each handler, and an NMI goes to them all. */
		trace->nmi_handler = trace->nmi_handler ?: number(tp->field, record);
		return trace->nmi_handler == number(tp->field, record);
	}
	if (event->type == LATENCY_EVENT_SWITCH) {
		if (!*away)
			trace->self = number(all->prev_pid, record);
		*away = number(all->next_pid, record) != trace->self;
		event->type = *away ? LATENCY_EVENT_SWITCH : LATENCY_EVENT_RESUME;
		trace->switched = true;
	}
	name_source(&event->source, tp, record);
	return true;
}

int latency_trace__stop(struct latency_trace *trace, u64 start_ns)
{
	struct { u64 count, running_ns; } times;
	struct record record;
	bool away = false;
	u64 pos, end;

	if (!trace->ring)
		return 0;

	ioctl(trace->fds[0], PERF_EVENT_IOC_DISABLE, 0);
	if (read(trace->fds[0], &times, sizeof(times)) != sizeof(times) ||
	    times.running_ns == trace->running_ns)
		return -ENODEV;

	trace->running_ns = times.running_ns;
	trace->overflowed = bytes_in(trace) > RING_SIZE - sizeof(record);
	trace->switched = false;
	trace->nr_events = 0;
	end = ring_buffer_read_head(trace->ring);
	for (pos = trace->ring->data_tail; pos < end; pos += record.header.size) {
		struct latency_event event = {};

		copy_out(trace, pos, &record.header, sizeof(record.header));
		copy_out(trace, pos, &record, min_t(size_t, record.header.size, sizeof(record)));
		event.time_ns = record.time_ns - start_ns;
		if (decode(trace, &record, &away, &event) &&
		    array__append(trace->events, trace->nr_events, trace->alloc, event))
			return -ENOMEM;
	}
	/* We are running, so if we never came back, it is on another CPU or untraced. */
	return away && !trace->overflowed ? -ENODEV : 0;
}

// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "util/addr_location.h"
#include "util/callchain.h"
#include "util/dso.h"
#include "util/event.h"
#include "util/evsel.h"
#include "util/latency/result.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/recording/sample-time.h"
#include "util/sample.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include "util/thread.h"
#include "util/timeline/sample.h"
#ifdef HAVE_LIBTRACEEVENT
#include <traceevent/event-parse.h>
#endif

#define MAX_STACK		1024
/* For an event whose period is a count of something other than time. */
#define NOMINAL_PERIOD_NS	(100 * NSEC_PER_USEC)
#define MAX_PERIOD_NS		(3600ULL * NSEC_PER_SEC)

/* Leaves @comm alone if the thread has no name. */
static int find_comm(const char **comm, struct timeline_catalog *catalog, struct machine *machine,
		     pid_t pid, pid_t tid)
{
	struct thread *thread = machine__find_thread(machine, pid, tid);
	const char *name = thread && thread__comm_set(thread) ? thread__comm_str(thread) : NULL;

	if (name && (!*comm || strcmp(*comm, name)))
		*comm = timeline_catalog__string(catalog, name);
	thread__put(thread);
	return name && !*comm ? -ENOMEM : 0;
}

int timeline_sample__thread(struct timeline_entry *entry, struct timeline_catalog *catalog,
			    const struct perf_sample *sample, struct machine *machine)
{
	struct timeline_thread *thread = timeline_catalog__thread(catalog, entry->source,
								  sample->pid, sample->tid);
	int err;

	if (!thread)
		return -ENOMEM;

	err = find_comm(&thread->comm, catalog, machine, sample->pid, sample->tid) ?:
	      find_comm(&thread->process_comm, catalog, machine, sample->pid, sample->pid);
	entry->thread = thread;
	entry->comm = thread->comm;
	entry->cpu = sample->cpu;
	return err;
}

static int push_frame(struct timeline_entry *entry, struct timeline_catalog *catalog,
		      const struct map *map, const struct symbol *sym)
{
	const struct dso *dso = map ? map__dso(map) : NULL;
	const char *file = dso ? dso__short_name(dso) : "unknown";
	char name[NAME_MAX + 3];

	/* Code without symbols goes by the name of its file. */
	if (!sym)
		scnprintf(name, sizeof(name), file[0] == '[' ? "%s" : "[%s]", file);
	entry->stack = timeline_catalog__frame(catalog, entry->stack, sym ? sym->name : name,
					       sym ? file : "");
	return entry->stack ? 0 : -ENOMEM;
}

static int push_callchain(struct timeline_entry *entry, struct timeline_catalog *catalog,
			  struct evsel *evsel, struct perf_sample *sample, struct thread *thread)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	const struct callchain_cursor_node *nodes[MAX_STACK];
	int nr = 0, err = 0;

	if (!cursor)
		return -ENOMEM;
	if (thread__resolve_callchain(thread, cursor, evsel, sample, NULL, NULL, MAX_STACK))
		return 0;

	callchain_cursor_commit(cursor);
	for (; nr < MAX_STACK && callchain_cursor_current(cursor); callchain_cursor_advance(cursor))
		nodes[nr++] = callchain_cursor_current(cursor);
	while (!err && nr--)
		err = push_frame(entry, catalog, nodes[nr]->ms.map, nodes[nr]->ms.sym);
	callchain_cursor_reset(cursor);
	return err;
}

int timeline_sample__stack(struct timeline_entry *entry, struct timeline_catalog *catalog,
			   struct evsel *evsel, struct perf_sample *sample, struct machine *machine,
			   bool with_callers)
{
	struct addr_location al;
	int err = 0;

	addr_location__init(&al);
	if (machine__resolve(machine, &al, sample) >= 0 && with_callers && sample->callchain)
		err = push_callchain(entry, catalog, evsel, sample, al.thread);
	if (!err && !entry->stack)
		err = push_frame(entry, catalog, al.map, al.sym);
	addr_location__exit(&al);
	return err;
}

int timeline_sample__period(struct timeline_entry *entry, struct sample_timer *timer,
			    const struct evsel *evsel, const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	u64 ns = NOMINAL_PERIOD_NS;

	if (attr->freq && attr->sample_freq)
		ns = NSEC_PER_SEC / attr->sample_freq;
	if (evsel__samples_time(evsel) && sample_timer__weigh(timer, evsel, sample, &ns))
		return -ENOMEM;

	entry->end_ns += min_t(u64, ns, MAX_PERIOD_NS);
	return 0;
}

#ifdef HAVE_LIBTRACEEVENT
static bool has_all_fields(const struct evsel *evsel, const struct perf_sample *sample)
{
	const struct tep_format_field *field;

	if (!evsel->tp_format || !sample->raw_data)
		return false;
	for (field = evsel->tp_format->format.fields; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    (u64)field->offset + field->size > sample->raw_size)
			return false;
	}
	return true;
}

int timeline_sample__fields(struct strbuf *text, const struct evsel *evsel,
			    const struct perf_sample *sample)
{
	struct tep_record record = {
		.cpu	= sample->cpu,
		.data	= sample->raw_data,
		.size	= sample->raw_size,
	};
	struct trace_seq seq;
	int err = strbuf_setlen(text, 0);

	if (err || !has_all_fields(evsel, sample))
		return err;

	trace_seq_init(&seq);
	tep_print_event(evsel->tp_format->tep, &seq, &record, "%s", TEP_PRINT_INFO);
	err = strbuf_add(text, seq.buffer, seq.len);
	trace_seq_destroy(&seq);
	return err;
}

/* The tracepoint fires when the window is over: the gap's own time is in a field. */
bool timeline_sample__gap(struct timeline_entry *entry, struct evsel *evsel,
			  struct perf_sample *sample)
{
	struct perf_hwlat_gap gap = {};
	struct perf_hwlat window = {};
	s64 end_ns;

	if (!has_all_fields(evsel, sample) || strcmp(evsel->tp_format->name, "hwlat_gap") ||
	    strcmp(evsel->tp_format->system, "hwlat"))
		return false;

	window.cpu	= evsel__intval(evsel, sample, "cpu");
	window.known	= evsel__intval(evsel, sample, "known");
	gap.real_ns	= evsel__intval(evsel, sample, "real_ns");
	gap.duration_ns	= evsel__intval(evsel, sample, "duration_ns");
	gap.steal_ns	= evsel__intval(evsel, sample, "steal_ns");
	gap.nmi		= evsel__intval(evsel, sample, "nmi");
	gap.smi		= evsel__intval(evsel, sample, "smi");
	if (__builtin_add_overflow(gap.real_ns, gap.duration_ns, &end_ns))
		return false;

	timeline_entry__init(entry, TIMELINE_GAP, entry->source, gap.real_ns);
	entry->end_ns = end_ns;
	entry->cpu = window.cpu;
	entry->text = latency_cause__name(latency_gap__classify(&gap, &window).cause);
	entry->len = strlen(entry->text);
	return true;
}
#else
int timeline_sample__fields(struct strbuf *text, const struct evsel *evsel __maybe_unused,
			    const struct perf_sample *sample __maybe_unused)
{
	return strbuf_setlen(text, 0);
}

bool timeline_sample__gap(struct timeline_entry *entry __maybe_unused,
			  struct evsel *evsel __maybe_unused,
			  struct perf_sample *sample __maybe_unused)
{
	return false;
}
#endif

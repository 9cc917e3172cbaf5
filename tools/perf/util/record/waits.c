// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --waits
 *
 * Call chains are most of the cost, so a wait gets just one: the sleeper's.
 *
 * A wake-up is recorded under whoever runs then, and any task may hold a CPU.
 * Still, other tasks are traced only when the user asks: the recording of one
 * command should neither follow them nor slow them down. What the target itself
 * shows of them is taken: its timeouts, and who preempts it.
 */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/capability.h>
#include <linux/stringify.h>
#include <signal.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/callchain.h"
#include "util/cap.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/parse-events.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/recording/wait-event.h"

/* For each CPU: the default fills in a few milliseconds of heavy switching. */
#define BUFFER_BYTES	(4 << 20)

/* TRACE_FLAG_HARDIRQ, TRACE_FLAG_SOFTIRQ and TRACE_FLAG_NMI */
#define IN_INTERRUPT	"common_flags & 0x58"

/* None of the states of sleep or death */
#define PREEMPTED	"!(prev_state & 0xff)"

/* PROC_PID_INIT_INO */
#define FIRST_PID_NAMESPACE	0xeffffffc

enum { SWITCH, THREAD_WAKES, INTERRUPT_WAKES, SIGNAL, TIMEOUT, NR_TRACEPOINTS };

static const struct {
	const char	*name;
	const char	*filter;
} tracepoints[NR_TRACEPOINTS] = {
	[SWITCH]	  = { "sched:sched_switch", NULL },
	[THREAD_WAKES]	  = { "sched:sched_waking", "!(" IN_INTERRUPT ")" },
	/* Gets the kernel's call chain, which alone tells a timer from a device. */
	[INTERRUPT_WAKES] = { "sched:sched_waking", IN_INTERRUPT },
	/* Tells a poll that waits for a latch from one that waits for a pipe. */
	[SIGNAL]	  = { "signal:signal_generate", "sig != " __stringify(SIGCHLD) },
	/* Gives the end of a wait whose timer finds the CPU idle, or with another task. */
	[TIMEOUT]	  = { "timer:hrtimer_start", NULL },
};

struct waits {
	bool		wanted;
	bool		refused;
	bool		system_wide;
	/* NULL for those that are not taken */
	struct evsel	*traced[NR_TRACEPOINTS];
};

static int parse_scope(const struct option *opt, const char *arg, int unset)
{
	struct waits *waits = opt->value;

	waits->wanted = !unset;
	waits->refused = unset;
	waits->system_wide = arg && !strcmp(arg, "all");
	if (!arg || waits->system_wide || !strcmp(arg, "target"))
		return 0;

	pr_err("--waits takes 'all' or 'target', not '%s'.\n", arg);
	return -1;
}

static int waits__init(struct record_hooks *hooks, void *priv)
{
	const struct option options[] = {
		OPT_CALLBACK_OPTARG(0, "waits", priv, NULL, "all|target",
				    "also record where threads wait, and who wakes them",
				    parse_scope),
		OPT_END()
	};

	return record_hooks__add_options(hooks, options);
}

static bool waits__wanted(struct record_hooks *hooks, void *priv)
{
	const struct waits *waits = priv;

	return waits->wanted || (hooks->waits && !waits->refused);
}

static struct evsel *add_event(struct evlist *evlist, const char *name)
{
	if (parse_event(evlist, name))
		return NULL;

	evlist__last(evlist)->core.attr.config1 = WAIT_EVENT_TAG;
	return evlist__last(evlist);
}

static bool has_sleep_event(struct evlist *evlist, const struct cgroup *cgrp)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__explains_waits(evsel) && (!evsel->cgrp || evsel->cgrp == cgrp))
			return true;
	}
	return false;
}

/* One event, or with -G one for each cgroup */
static int add_sleep_events(struct evlist *evlist)
{
	struct evsel *evsel, *added;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_dummy_event(evsel) || has_sleep_event(evlist, evsel->cgrp))
			continue;

		added = add_event(evlist, "context-switches");
		if (!added)
			return -ENOMEM;
		added->cgrp = cgroup__get(evsel->cgrp);
	}
	return 0;
}

/* Tracepoints have the ids of the first PID namespace, and samples those of ours. */
static bool ids_differ(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino != FIRST_PID_NAMESPACE;
}

/* The filter for the timers that end a wait, or NULL if the kernel's addresses are hidden */
static const char *sleepers_timers(char *text, size_t size)
{
	u64 addr;

	if (kallsyms__get_function_start("/proc/kallsyms", "hrtimer_wakeup", &addr) || !addr)
		return NULL;

	snprintf(text, size, "function == %#" PRIx64, addr);
	return text;
}

static int add_tracepoints(struct waits *waits, struct evlist *evlist)
{
	for (int i = 0; i < NR_TRACEPOINTS; i++) {
		const char *filter = tracepoints[i].filter;
		struct evsel *evsel;
		char text[48];

		/* The target has switch records, which lack only the next task and the ids. */
		if (i == SWITCH && !waits->system_wide && !ids_differ())
			filter = PREEMPTED;
		if (i == TIMEOUT)
			filter = sleepers_timers(text, sizeof(text));
		if (i == TIMEOUT && !filter)
			continue;

		evsel = add_event(evlist, tracepoints[i].name);
		if (!evsel)
			return -ENOENT;
		if (filter && evsel__set_filter(evsel, filter))
			return -ENOMEM;

		evsel->core.system_wide = waits->system_wide && i != TIMEOUT;
		evsel->no_aux_samples = true;
		waits->traced[i] = evsel;
	}
	return 0;
}

static int waits__add_events(struct record_hooks *hooks, void *priv)
{
	struct record_opts *opts = hooks->opts;
	struct waits *waits = priv;
	bool used_root;
	int err;

	opts->record_switch_events = true;
	opts->sample_time_set = true;
	opts->sample_identifier = true;
	opts->sample_cpu = true;
	callchain_param.enabled = true;
	if (callchain_param.record_mode == CALLCHAIN_NONE)
		callchain_param.record_mode = CALLCHAIN_FP;

	if (!perf_event_paranoid_check(1)) {
		pr_warning("--waits: can record only how long threads wait, not where or for whom.\n"
			   "Run as root, or set kernel.perf_event_paranoid to 1 (where) or -1 (both).\n");
		return 0;
	}
	if (opts->mmap_pages == UINT_MAX && perf_cap__capable(CAP_IPC_LOCK, &used_root))
		opts->mmap_pages = BUFFER_BYTES / sysconf(_SC_PAGESIZE);

	err = add_sleep_events(hooks->evlist);
	if (err)
		return err;

	waits->system_wide |= target__has_cpu(&opts->target);
	err = perf_event_paranoid_check(-1) ? add_tracepoints(waits, hooks->evlist) : -EPERM;
	if (err != -EPERM && err != -ENOENT)
		return err;

	pr_warning("--waits: cannot record who ends a wait, or who holds the CPU.\n%s\n",
		   err == -EPERM ? "Run as root, or set kernel.perf_event_paranoid to -1." :
		   "That needs read access to /sys/kernel/tracing, and libtraceevent.");
	return 0;
}

/* An event of a CPU sees no exec, and perf enables nothing else for a command. */
static int waits__prepare(struct record_hooks *hooks, void *priv)
{
	struct target *target = &hooks->opts->target;
	struct waits *waits = priv;

	/* A write to a pipe or over a network sleeps and is woken. */
	hooks->feeds_itself = waits->system_wide;
	for (int i = 0; i < NR_TRACEPOINTS && target__none(target) && !target->initial_delay; i++) {
		if (waits->traced[i] && waits->traced[i]->core.system_wide)
			waits->traced[i]->immediate = true;
	}
	return 0;
}

/* Undoes the options that are meant for the profile. */
static void config_event(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->inherit &= !evsel->core.system_wide;
	attr->freq = 0;
	attr->sample_period = 1;
	attr->exclude_kernel = 0;
	attr->exclude_callchain_kernel = 0;
	attr->branch_sample_type = 0;
	evsel__reset_sample_bit(evsel, BRANCH_STACK);
	evsel__reset_sample_bit(evsel, ADDR);
	evsel__reset_sample_bit(evsel, DATA_SRC);
	evsel__set_sample_bit(evsel, PERIOD);
}

static int waits__config(struct record_hooks *hooks, void *priv)
{
	struct waits *waits = priv;
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (evsel__explains_waits(evsel))
			config_event(evsel);
		/* Even with -c, so that perf script can weigh samples against waits */
		else if (evsel__is_clock(evsel) || evsel->core.attr.type == PERF_TYPE_HARDWARE)
			evsel__set_sample_bit(evsel, PERIOD);
	}

	evsel = waits->traced[INTERRUPT_WAKES];
	if (evsel) {
		evsel__set_sample_bit(evsel, CALLCHAIN);
		evsel->core.attr.exclude_callchain_user = 1;
	}
	return 0;
}

const struct record_ops record_waits_ops = {
	.priv_size	= sizeof(struct waits),
	.init		= waits__init,
	.wanted		= waits__wanted,
	.add_events	= waits__add_events,
	.prepare	= waits__prepare,
	.config		= waits__config,
};

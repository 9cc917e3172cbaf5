// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --markers
 */
#include <errno.h>
#include <internal/xyarray.h>
#include <inttypes.h>
#include <linux/perf_marker.h>
#include <linux/string.h>
#include <perf/evsel.h>
#include <string.h>
#include <subcmd/parse-options.h>

#include "util/callchain.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/parse-events.h"
#include "util/print-events.h"
#include "util/record.h"
#include "util/record/hooks.h"

static bool has_marker_event(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_kernel_marker(evsel))
			return true;
	}
	return false;
}

/* Does an event in @outer see all that one in @inner sees?  NULL is no limit. */
static bool cgroup_contains(const struct cgroup *outer, const struct cgroup *inner)
{
	size_t len;

	if (!outer || !inner)
		return !outer;

	len = strlen(outer->name);
	while (len && outer->name[len - 1] == '/')
		len--;
	return !len || (!strncmp(outer->name, inner->name, len) &&
			(inner->name[len] == '\0' || inner->name[len] == '/'));
}

/* Is @evsel the first event in a cgroup that lies in no other event's? */
static bool is_outermost(struct evlist *evlist, const struct evsel *evsel)
{
	struct evsel *other;

	evlist__for_each_entry(evlist, other) {
		if (!cgroup_contains(other->cgrp, evsel->cgrp))
			continue;
		if (other->core.idx < evsel->core.idx || !cgroup_contains(evsel->cgrp, other->cgrp))
			return false;
	}
	return true;
}

/* One event, or with -G as many as it takes to see each marker once. */
static int add_marker_events(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_kernel_marker(evsel))
			break;
		if (!is_outermost(evlist, evsel))
			continue;

		if (parse_event(evlist, MARKER_EVENT_NAME))
			return -ENOMEM;
		evlist__last(evlist)->cgrp = cgroup__get(evsel->cgrp);
		evlist__last(evlist)->core.attr.config2 = PERF_MARKER_ATTR_SHARED;
		/* A copy of the stack would make each marker a hundred times as large. */
		evlist__last(evlist)->no_aux_samples =
			callchain_param.record_mode == CALLCHAIN_DWARF;
	}
	return 0;
}

static int markers__init(struct record_hooks *hooks, void *priv __maybe_unused)
{
	const struct option options[] = {
		OPT_BOOLEAN(0, "markers", &hooks->markers,
			    "also record the markers that programs write"),
		OPT_END()
	};

	return record_hooks__add_options(hooks, options);
}

static bool markers__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	return hooks->markers || has_marker_event(hooks->evlist);
}

static int markers__add_events(struct record_hooks *hooks, void *priv __maybe_unused)
{
	struct record_opts *opts = hooks->opts;
	struct evlist *evlist = hooks->evlist;

	/* --per-thread leaves times out, and a span needs them on every event. */
	opts->sample_time_set = true;
	/* The id tells a reader which buffer a marker came through, and so what a loss hit. */
	opts->sample_id = true;

	if (!has_marker_event(evlist))
		return is_event_supported(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_MARKER) ?
		       add_marker_events(evlist) : 0;

	/* A lost fork or mmap record counts against its event, which should not be ours. */
	if (evsel__is_kernel_marker(evlist__get_tracking_event(evlist)) &&
	    !evlist__findnew_tracking_event(evlist, /*system_wide=*/false))
		return -ENOMEM;
	return 0;
}

static u64 count_lost(struct evsel *evsel)
{
	struct xyarray *fds = evsel->core.fd;
	u64 lost = 0;

	for (int cpu = 0; fds && cpu < xyarray__max_x(fds); cpu++) {
		for (int thread = 0; thread < xyarray__max_y(fds); thread++) {
			struct perf_counts_values count;

			if (!perf_evsel__read(&evsel->core, cpu, thread, &count))
				lost += count.lost;
		}
	}
	return lost;
}

static int markers__stop(struct record_hooks *hooks, void *priv __maybe_unused)
{
	struct evsel *evsel;
	u64 lost = 0;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (evsel__is_kernel_marker(evsel))
			lost += count_lost(evsel);
	}

	if (lost)
		pr_warning("Lost %" PRIu64 " markers: the buffer was full.  Enlarge it with -m.\n",
			   lost);
	return 0;
}

const struct record_ops record_markers_ops = {
	.init		= markers__init,
	.wanted		= markers__wanted,
	.add_events	= markers__add_events,
	.stop		= markers__stop,
};

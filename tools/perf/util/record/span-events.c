// SPDX-License-Identifier: GPL-2.0
/*
 * perf record --span-events
 */
#include <api/fs/tracing_path.h>
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/threadmap.h>
#include <string.h>
#include <subcmd/parse-options.h>
#include <unistd.h>

#include "perf-sys.h"
#include "util/cgroup.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/parse-events.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/record/probes.h"
#include "util/recording/span-events.h"
#include "util/text/array.h"

struct span_events {
	struct span_pairs	pairs;
	struct probes		probes;
	int			*guards;
	size_t			nr_guards;
	size_t			alloc_guards;
};

static int span_events__init(struct record_hooks *hooks, void *priv)
{
	struct span_events *events = priv;
	const struct option options[] = {
		OPT_SPAN_EVENTS(&events->pairs),
		OPT_END()
	};

	return record_hooks__add_options(hooks, options);
}

static bool span_events__wanted(struct record_hooks *hooks __maybe_unused, void *priv)
{
	return ((struct span_events *)priv)->pairs.nr;
}

static bool has_event(struct evlist *evlist, const char *word, const struct cgroup *cgrp)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__answers_to(evsel, word) && (!evsel->cgrp || evsel->cgrp == cgrp))
			return true;
	}
	return false;
}

/* Returns 0 if @name, which is SYSTEM:EVENT, is a tracepoint; else an errno. */
static int find_tracepoint(const char *name)
{
	char path[PATH_MAX];

	if (!strchr(name, ':') || strchr(name, '/'))
		return -ENOENT;
	scnprintf(path, sizeof(path), "%s/events/%s/id", tracing_path_mount(), name);
	strreplace(path + strlen(tracing_path_mount()), ':', '/');
	return access(path, R_OK) ? -errno : 0;
}

/* One event, or with -G one for each cgroup */
static int add_event(struct evlist *evlist, const char *word, const char *tracepoint, bool is_probe)
{
	struct evsel *evsel, *added;

	evlist__for_each_entry(evlist, evsel) {
		if (has_event(evlist, word, evsel->cgrp))
			continue;
		if (parse_event(evlist, tracepoint)) {
			pr_err("--span-events: cannot use the tracepoint %s. Is perf built with libtraceevent?\n",
			       tracepoint);
			return -EINVAL;
		}

		added = evlist__last(evlist);
		added->cgrp = cgroup__get(evsel->cgrp);
		added->no_aux_samples = true;
		added->core.attr.config1 = SPAN_EVENT_ADDED;
		if (is_probe) {
			free(added->name);
			added->name = span_event__probe_name(word);
		}
		if (!added->name)
			return -ENOMEM;
	}
	return 0;
}

/* The field that any pair asks of this event */
static const char *span_events__field(const struct span_events *events, const char *word)
{
	for (size_t i = events->pairs.nr; i--; ) {
		const struct span_pair *pair = &events->pairs.pairs[i];

		if (pair->field && !strcmp(pair->events[0], word))
			return pair->field;
	}
	return NULL;
}

static int span_events__add(struct span_events *events, struct evlist *evlist, const char *word)
{
	const char *field = span_events__field(events, word);
	char name[NAME_MAX], probe[NAME_MAX];
	int found, err;

	if (has_event(evlist, word, evlist__first(evlist)->cgrp))
		return 0;

	scnprintf(name, sizeof(name), "%.*s", (int)strcspn(word, "@"), word);
	found = find_tracepoint(name);
	/* What perf probe makes of a USDT probe has the address of a text, but not the text. */
	if (!found && !(field && strstarts(field, "arg") && strstarts(name, "sdt_")))
		return add_event(evlist, word, name, /*is_probe=*/false);

	err = probes__add(&events->probes, word, field, probe, sizeof(probe));
	if (err != -ENOENT)
		return err ?: add_event(evlist, word, probe, /*is_probe=*/true);
	if (!found)
		return add_event(evlist, word, name, /*is_probe=*/false);

	if (found == -EACCES)
		pr_err("--span-events: no permission to look for '%s' in %s. Run as root.\n", name,
		       tracing_path_mount());
	else if (strchr(word, '@'))
		pr_err("--span-events: found no USDT probe or function '%s' in %s. 'readelf -n' and 'nm' list them.\n",
		       name, strchr(word, '@') + 1);
	else
		pr_err("--span-events: '%s' is no tracepoint, nor a USDT probe or function of the program. If it is in another file, write '%s@FILE'.\n",
		       name, name);
	return -ENOENT;
}

static const char *span_events__word(const struct span_events *events, size_t i)
{
	return events->pairs.pairs[i / 2].events[i % 2];
}

/* A recording knows a probe by its name alone. */
static int span_events__check_word(const struct span_events *events, size_t nr)
{
	const char *word = span_events__word(events, nr), *at = strchr(word, '@');

	for (size_t i = 0; at && i < nr; i++) {
		const char *other = span_events__word(events, i);

		if (!strncmp(word, other, at + 1 - word) && strcmp(word, other)) {
			pr_err("--span-events: '%s' and '%s' have one name. Give one of them another with perf probe.\n",
			       other, word);
			return -EINVAL;
		}
	}
	return 0;
}

static int span_events__add_events(struct record_hooks *hooks, void *priv)
{
	struct span_events *events = priv;
	int err = 0;

	hooks->opts->sample_time_set = true;
	/* The id tells a reader which buffer a sample came through, and so what a loss hit. */
	hooks->opts->sample_identifier = true;

	events->probes.target = &hooks->opts->target;
	events->probes.command = hooks->command;
	for (size_t i = 0; i < 2 * events->pairs.nr && !err; i++) {
		err = span_events__check_word(events, i);
		if (!err)
			err = span_events__add(events, hooks->evlist, span_events__word(events, i));
	}
	return err ?: span_pairs__apply(&events->pairs, hooks->evlist);
}

/* Undoes the options that are meant for the profile. */
static int span_events__config(struct record_hooks *hooks, void *priv __maybe_unused)
{
	struct evsel *evsel;

	evlist__for_each_entry(hooks->evlist, evsel) {
		if (!evsel__bounds_spans(evsel))
			continue;
		evsel->core.attr.freq = 0;
		evsel->core.attr.sample_period = 1;
		evsel->core.attr.exclude_kernel = 0;
		evsel->core.attr.exclude_user = 0;
	}
	return 0;
}

/*
 * At a switch between two tasks that inherited the same events, the kernel swaps
 * them. When one then exits, it takes the probes out of the other's code. No swap
 * is made with an event that is inherited and read, which Linux 6.12 allows, or
 * among the children of a task that has one that is not inherited.
 */
static int open_guard(pid_t tid)
{
	struct perf_event_attr attr = {
		.size		= PERF_ATTR_SIZE_VER0,
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.sample_type	= PERF_SAMPLE_TID | PERF_SAMPLE_READ,
		.inherit	= 1,
		.disabled	= 1,
	};
	int fd = sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	attr.inherit = 0;
	return fd >= 0 ? fd : sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static int span_events__opened(struct record_hooks *hooks, void *priv)
{
	struct perf_thread_map *threads = hooks->evlist->core.threads;
	struct span_events *events = priv;

	for (int i = 0; events->probes.nr && i < perf_thread_map__nr(threads); i++) {
		pid_t tid = perf_thread_map__pid(threads, i);
		int fd = tid > 0 ? open_guard(tid) : -1;

		if (fd >= 0 &&
		    array__append(events->guards, events->nr_guards, events->alloc_guards, fd)) {
			close(fd);
			return -ENOMEM;
		}
	}
	return 0;
}

static void span_events__exit(struct record_hooks *hooks, void *priv)
{
	struct span_events *events = priv;

	/* The kernel keeps a probe that is open, and a mapped buffer keeps its event open. */
	if (events->probes.nr) {
		evlist__munmap(hooks->evlist);
		evlist__close(hooks->evlist);
	}
	while (events->nr_guards)
		close(events->guards[--events->nr_guards]);
	free(events->guards);
	probes__remove(&events->probes);
	span_pairs__exit(&events->pairs);
}

const struct record_ops record_span_events_ops = {
	.priv_size	= sizeof(struct span_events),
	.init		= span_events__init,
	.wanted		= span_events__wanted,
	.add_events	= span_events__add_events,
	.config		= span_events__config,
	.opened		= span_events__opened,
	.exit		= span_events__exit,
};

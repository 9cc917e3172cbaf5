// SPDX-License-Identifier: GPL-2.0
/*
 * With --tod, notes the ID that each task in a container has there, since that is
 * what its log will hold. No record of the kernel's has it, and /proc has it only
 * while the task lasts. So a thread with an event of its own is woken by each fork.
 */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <internal/evlist.h>
#include <internal/evsel.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/mmap.h"
#include "util/mutex.h"
#include "util/namespaces.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/recording/task-ids.h"
#include "util/text/array.h"

#define BUFFER_PAGES	8
/* Notes are kept for the next file, until there are this many more than the live ones. */
#define SPARE_NOTES	4096

/**
 * struct containers - the row's state
 * @own:        the inode of perf's pid namespace
 * @forks:      the thread's event, or NULL if there is no thread
 * @stop:       an eventfd, which ends it
 * @thread:     it
 * @lock:       for the rest
 * @notes:      one for each task
 * @nr:         how many
 * @alloc:      room in @notes
 * @nr_written: those that the current file has
 * @nr_live:    those that were left when the dead were last dropped
 */
struct containers {
	u64			own;
	struct evlist		*forks;
	int			stop;
	pthread_t		thread;
	struct mutex		lock;	/* of all below */
	struct task_note	*notes;
	size_t			nr;
	size_t			alloc;
	size_t			nr_written;
	size_t			nr_live;
};

static struct perf_ns_link_info namespace_of(pid_t tid, unsigned int index)
{
	char path[64];
	struct stat st;

	scnprintf(path, sizeof(path), "/proc/%d/ns/%s", tid, perf_ns__name(index));
	if (stat(path, &st))
		return (struct perf_ns_link_info){};
	return (struct perf_ns_link_info){ st.st_dev, st.st_ino };
}

static bool read_ids(struct task_note *note)
{
	char path[64], *line = NULL;
	size_t size = 0;
	FILE *file;

	scnprintf(path, sizeof(path), "/proc/%u/status", note->tid);
	file = fopen(path, "re");
	while (file && !note->inner && getline(&line, &size, file) > 0) {
		if (strstarts(line, "Tgid:"))
			note->pid = atoi(line + strlen("Tgid:"));
		if (strstarts(line, "NSpid:\t"))
			note->inner = (u64)TASK_NOTE_MAGIC << 32 | atoi(strrchr(line, '\t'));
	}
	free(line);
	if (file)
		fclose(file);
	return note->inner;
}

/* Returns the task's pid if it is in a container, or else 0. */
static pid_t containers__note(struct containers *c, pid_t tid, u64 born_ns)
{
	const struct perf_ns_link_info link = namespace_of(tid, PID_NS_INDEX);
	struct task_note note = { .tid = tid, .nr_links = NR_NAMESPACES, .born_ns = born_ns };

	if (!link.ino || link.ino == c->own || !read_ids(&note))
		return 0;
	for (unsigned int i = 0; i < NR_NAMESPACES; i++)
		note.links[i] = i == PID_NS_INDEX ? link : namespace_of(tid, i);

	mutex_lock(&c->lock);
	if (array__append(c->notes, c->nr, c->alloc, note))
		note.pid = 0;
	mutex_unlock(&c->lock);
	return note.pid;
}

static void containers__drain(struct containers *c)
{
	for (int i = 0; i < c->forks->core.nr_mmaps; i++) {
		struct perf_mmap *map = &c->forks->mmap[i].core;
		union perf_event *event;

		if (perf_mmap__read_init(map))
			continue;
		while ((event = perf_mmap__read_event(map))) {
			if (event->header.type == PERF_RECORD_FORK)
				containers__note(c, event->fork.tid, event->fork.time);
			perf_mmap__consume(map);
		}
		perf_mmap__read_done(map);
	}
}

static void *containers__watch(void *arg)
{
	struct containers *c = arg;
	struct fdarray *fds = &c->forks->core.pollfd;

	while (!fds->entries[fds->nr - 1].revents &&
	       (fdarray__poll(fds, -1) >= 0 || errno == EINTR)) {
		containers__drain(c);
		for (int i = 0; i < fds->nr; i++) {
			if (fds->entries[i].revents & (POLLHUP | POLLERR))
				fds->entries[i].fd = -1;
		}
	}
	return NULL;
}

/* A thread that has gone is taken out of an event's map. */
static struct perf_thread_map *copy_threads(struct perf_thread_map *threads)
{
	const int nr = perf_thread_map__nr(threads);
	struct perf_thread_map *copy = perf_thread_map__new_array(nr, NULL);

	for (int i = 0; copy && i < nr; i++)
		perf_thread_map__set_pid(copy, i, perf_thread_map__pid(threads, i));
	return copy;
}

static int containers__open(struct containers *c, struct record_hooks *hooks)
{
	const struct evsel *model = evlist__get_tracking_event(hooks->evlist);
	struct perf_event_attr attr = {
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.size		= sizeof(attr),
		.inherit	= model->core.attr.inherit,
		.use_clockid	= model->core.attr.use_clockid,
		.clockid	= model->core.attr.clockid,
		.task		= 1,
		.exclude_kernel	= 1,
		.exclude_hv	= 1,
		.watermark	= 1,
		.wakeup_watermark = 1,
	};
	struct perf_thread_map *threads = copy_threads(hooks->evlist->core.threads);
	struct evsel *evsel = threads ? evsel__new(&attr) : NULL;

	perf_evlist__set_maps(&c->forks->core, hooks->evlist->core.user_requested_cpus, threads);
	perf_thread_map__put(threads);
	if (!evsel)
		return -ENOMEM;
	evlist__add(c->forks, evsel);
	evsel->ignore_missing_thread = true;

	if (evsel__open(evsel, evsel->core.cpus, evsel->core.threads) ||
	    evlist__mmap(c->forks, BUFFER_PAGES))
		return -errno;
	c->stop = eventfd(0, EFD_CLOEXEC);
	if (c->stop < 0 || evlist__add_pollfd(c->forks, c->stop) < 0)
		return -errno;
	return record_hooks__start_thread(&c->thread, containers__watch, c);
}

static void containers__close(struct containers *c)
{
	if (c->stop > 0)
		close(c->stop);
	c->stop = 0;
	evlist__delete(c->forks);
	c->forks = NULL;
}

static void containers__note_present(struct containers *c, struct record_hooks *hooks)
{
	struct perf_thread_map *threads = hooks->evlist->core.threads;
	glob_t found;

	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		const pid_t tid = perf_thread_map__pid(threads, i);
		const pid_t pid = tid > 0 ? containers__note(c, tid, 0) : 0;

		if (pid && pid != tid && hooks->opts->target.tid != hooks->opts->target.pid)
			containers__note(c, pid, 0);
	}

	if (perf_thread_map__pid(threads, 0) != -1 ||
	    glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &found))
		return;
	for (size_t i = 0; i < found.gl_pathc; i++)
		containers__note(c, atoi(strrchr(found.gl_pathv[i], '/') + 1), 0);
	globfree(&found);
}

static bool containers__wanted(struct record_hooks *hooks, void *priv __maybe_unused)
{
	return hooks->tod;
}

/* The recording is worth having without this, so a failure ends nothing. */
static int containers__opened(struct record_hooks *hooks, void *priv)
{
	struct containers *c = priv;
	int err;

	c->own = namespace_of(getpid(), PID_NS_INDEX).ino;
	mutex_init(&c->lock);
	if (!c->own)
		return 0;

	c->forks = evlist__new();
	err = c->forks ? containers__open(c, hooks) : -ENOMEM;
	if (err)
		containers__close(c);
	containers__note_present(c, hooks);
	if (err && (c->nr || verbose > 0))
		pr_warning("Cannot follow forks, so new tasks will lack their IDs in containers: %s\n",
			   strerror(-err));
	return 0;
}

static void containers__drop_dead(struct containers *c)
{
	size_t nr = 0;

	for (size_t i = 0; i < c->nr; i++) {
		const struct task_note *note = &c->notes[i];

		if (namespace_of(note->tid, PID_NS_INDEX).ino == note->links[PID_NS_INDEX].ino)
			c->notes[nr++] = *note;
	}
	c->nr = nr;
	c->nr_written = nr;
	c->nr_live = nr;
}

static int containers__write(struct record_hooks *hooks, struct containers *c, bool all)
{
	struct {
		struct task_note	note;
		__u64			id_sample[6];
	} record = {};
	const u16 size = sizeof(record.note) + evlist__id_hdr_size(hooks->evlist);
	int err = 0;

	mutex_lock(&c->lock);
	for (size_t i = all ? 0 : c->nr_written; i < c->nr && !err; i++) {
		record.note = c->notes[i];
		record.note.header.type = PERF_RECORD_NAMESPACES;
		record.note.header.size = size;
		err = record_hooks__queue(hooks, &record, size);
	}
	c->nr_written = c->nr;
	if (c->nr > 2 * c->nr_live + SPARE_NOTES)
		containers__drop_dead(c);
	mutex_unlock(&c->lock);
	return err;
}

static int containers__write_all(struct record_hooks *hooks, void *priv)
{
	return containers__write(hooks, priv, /*all=*/true);
}

static int containers__cut(struct record_hooks *hooks, void *priv,
			   const struct record_cut *cut __maybe_unused)
{
	return containers__write_all(hooks, priv);
}

static int containers__round(struct record_hooks *hooks, void *priv)
{
	return containers__write(hooks, priv, /*all=*/false);
}

static void containers__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct containers *c = priv;

	if (c->forks && !eventfd_write(c->stop, 1)) {
		pthread_join(c->thread, NULL);
		containers__close(c);
	}
	free(c->notes);
}

const struct record_ops record_containers_ops = {
	.priv_size	= sizeof(struct containers),
	.wanted		= containers__wanted,
	.opened		= containers__opened,
	.begin_file	= containers__write_all,
	.round		= containers__round,
	.stop		= containers__round,
	.cut		= containers__cut,
	.exit		= containers__exit,
};

// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's marker event gets ring buffers of its own, so that samples and
 * markers cannot crowd each other out.
 *
 * In a recording of whole CPUs any user may write markers, and faster than they
 * can be stored. There, each buffer has a thread on its CPU, which preempts the
 * writer before the buffer fills and drops what exceeds that writer's share.
 */
#include <api/fs/fs.h>
#include <errno.h>
#include <internal/lib.h>
#include <internal/mmap.h>
#include <internal/xyarray.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/time64.h>
#include <perf/mmap.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/debug.h"
#include "util/evlist.h"
#include "util/marker/event.h"
#include "util/mmap.h"
#include "util/record.h"
#include "util/record/hooks.h"
#include "util/sample.h"
#include "util/text/array.h"
#include "util/text/escape.h"
#include "util/text/intern.h"
#include "util/time-utils.h"

/* A writer that has exceeded its share stays muted for up to this long. */
#define MUTE_NS		(100 * NSEC_PER_MSEC)
#define MIN_PAGES	16
#define MAX_NAMED	5

/* What a process, or all those of a user, have in a buffer's queue */
struct share {
	size_t		bytes;
	bool		muted;
	struct share	*user;
};

struct flood {
	pid_t	pid;
	uid_t	uid;
	char	comm[64];
	u64	nr;
};

/* A thread's part of a flood */
struct drop {
	struct flood		flood;
	struct perf_sample	last;
};

/**
 * struct marker_buffer - one ring buffer, and what was taken out of it
 * @all:       its owner
 * @map:       has no base while the markers go to perf record's buffer
 * @thread:    guards it
 * @guarded:   whether there is such a thread
 * @lock:      for @map and the members below
 * @queue:     records that wait for the main thread
 * @size:      their bytes
 * @alloc:     room in @queue
 * @processes: a struct share by pid
 * @users:     the same by uid
 * @drops:     a struct drop by tid
 */
struct marker_buffer {
	struct marker_buffers	*all;
	struct perf_mmap	map;
	pthread_t		thread;
	bool			guarded;
	pthread_mutex_t		lock;
	char			*queue;
	size_t			size;
	size_t			alloc;
	struct intern_table	processes;
	struct intern_table	users;
	struct intern_table	drops;
};

/**
 * struct marker_buffers - the row's state
 * @evsel:	the first marker event
 * @moved:	it is at the end of the list, and belongs at the start
 * @buffers:	one for each of perf record's
 * @nr:		their number
 * @pages:	their size
 * @wake_fd:	tells the main thread of queued records
 * @stop_fd:	ends the other threads
 * @unmuted_ns:	when the shares were last forgotten
 * @floods:	a struct flood by pid
 */
struct marker_buffers {
	struct evsel		*evsel;
	bool			moved;
	struct marker_buffer	*buffers;
	int			nr;
	unsigned int		pages;
	int			wake_fd;
	int			stop_fd;
	u64			unmuted_ns;
	struct intern_table	floods;
};

static uid_t process_uid(pid_t pid)
{
	char path[32];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	return stat(path, &st) ? (uid_t)-1 : st.st_uid;
}

/* While the process is there still */
static void name_writer(struct flood *flood, pid_t pid)
{
	char path[32], *comm;
	size_t len;

	flood->pid = pid;
	flood->uid = process_uid(pid);
	snprintf(path, sizeof(path), "%d/comm", pid);
	if (procfs__read_str(path, &comm, &len))
		return;
	escape__scnprintf(flood->comm, sizeof(flood->comm), comm, strcspn(comm, "\n"), ESCAPE_LINE);
	free(comm);
}

static bool take_share(struct share *share, size_t size, size_t limit)
{
	share->bytes += size;
	share->muted |= share->bytes > limit;
	return !share->muted;
}

/* A process may queue what the ring buffer would have held, and a user twice that. */
static bool admit(struct marker_buffer *buffer, pid_t pid, size_t size)
{
	struct share *process = intern__findnew(&buffer->processes, &pid, sizeof(pid));
	const size_t limit = buffer->map.mask + 1;

	if (!process || !take_share(process, size, limit))
		return false;
	if (buffer->size < limit)
		return true;

	if (!process->user) {
		const uid_t uid = process_uid(pid);

		process->user = intern__findnew(&buffer->users, &uid, sizeof(uid));
	}
	process->muted = !process->user || !take_share(process->user, size, limit);
	return !process->muted;
}

static void take_record(struct marker_buffer *buffer, const union perf_event *event)
{
	/* All events have the IP and TID, and the TIME that follows is checked for. */
	const __u64 *field = event->sample.array +
			     !!(buffer->all->evsel->core.attr.sample_type & PERF_SAMPLE_IDENTIFIER);
	const bool is_sample = event->header.type == PERF_RECORD_SAMPLE;
	const pid_t *ids = (const pid_t *)&field[1];
	const size_t size = event->header.size;
	struct drop *drop;

	if ((!is_sample || !buffer->guarded || admit(buffer, ids[0], size)) &&
	    !array__make_room(buffer->queue, buffer->size + size, buffer->alloc)) {
		memcpy(buffer->queue + buffer->size, event, size);
		buffer->size += size;
		return;
	}

	drop = is_sample ? intern__findnew(&buffer->drops, &ids[1], sizeof(*ids)) : NULL;
	if (!drop)
		return;
	if (!drop->flood.nr++)
		name_writer(&drop->flood, ids[0]);
	drop->last.pid = ids[0];
	drop->last.tid = ids[1];
	drop->last.time = field[2];
	drop->last.cpu = buffer->map.cpu.cpu;
	drop->last.id = event->sample.array[buffer->all->evsel->id_pos];
}

static void drain(struct marker_buffer *buffer)
{
	struct perf_mmap *map = &buffer->map;
	union perf_event *event;

	if (perf_mmap__read_init(map))
		return;

	/* Up to one buffer's worth, as the writer may go on. */
	for (const u64 start = map->start; map->start - start <= (u64)map->mask;) {
		event = perf_mmap__read_event(map);
		if (!event)
			break;
		take_record(buffer, event);
	}
	perf_mmap__consume(map);
}

static void *guard_buffer(void *arg)
{
	const struct sched_param lowest = { .sched_priority = 1 };
	struct marker_buffer *buffer = arg;
	struct pollfd fds[] = {
		{ .fd = buffer->all->stop_fd, .events = POLLIN },
		{ .fd = buffer->map.fd, .events = POLLIN },
	};
	const int cpu = buffer->map.cpu.cpu;
	cpu_set_t cpus;

	/* It does less well without these, but stays off CPUs that perf is kept off. */
	if (!sched_getaffinity(0, sizeof(cpus), &cpus) && CPU_ISSET(cpu, &cpus)) {
		CPU_ZERO(&cpus);
		CPU_SET(cpu, &cpus);
		sched_setaffinity(0, sizeof(cpus), &cpus);
	}
	sched_setscheduler(0, SCHED_FIFO, &lowest);

	while (poll(fds, ARRAY_SIZE(fds), -1) > 0 && !fds[0].revents && fds[1].revents == POLLIN) {
		pthread_mutex_lock(&buffer->lock);
		drain(buffer);
		if (buffer->size)
			eventfd_write(buffer->all->wake_fd, 1);
		pthread_mutex_unlock(&buffer->lock);
	}
	return NULL;
}

static bool is_separable(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;

	return evsel__is_kernel_marker(evsel) && !evsel->tracking && !attr->write_backward &&
	       (attr->sample_type & PERF_SAMPLE_TIME) && (attr->read_format & PERF_FORMAT_ID);
}

static int buffers__init(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct marker_buffers *all = priv;

	intern__init(&all->floods, sizeof(struct flood));
	all->wake_fd = -1;
	all->stop_fd = -1;
	return 0;
}

/* Whether there is a marker event is known only at the config stage. */
static bool buffers__wanted(struct record_hooks *hooks __maybe_unused, void *priv __maybe_unused)
{
	return true;
}

static int buffers__config(struct record_hooks *hooks, void *priv)
{
	const unsigned int pages = evlist__mmap_size(hooks->opts->mmap_pages) / page_size - 1;
	const u64 lockable = record_hooks__lockable_pages(hooks);
	const bool whole_cpus = target__has_cpu(&hooks->opts->target);
	struct marker_buffers *all = priv;
	struct evsel *evsel;

	/* With --threads, nothing would wake the main thread. */
	if (!whole_cpus && hooks->opts->threads_spec)
		return 0;

	all->pages = pages;
	if (lockable < 2ULL * (pages + 1)) {
		if (hooks->opts->mmap_pages != UINT_MAX || lockable < pages + MIN_PAGES + 2)
			return 0;
		all->pages = rounddown_pow_of_two(lockable - pages - 2);
	}

	evlist__for_each_entry(hooks->evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (!is_separable(evsel))
			continue;
		all->evsel = all->evsel ?: evsel;
		if (whole_cpus && !attr->wakeup_events) {
			attr->watermark = 1;
			attr->wakeup_watermark = all->pages / 8 * page_size;
		}
	}
	if (!all->evsel || !whole_cpus)
		return 0;

	/* perf record maps its buffers through the first event, which then cannot leave them. */
	all->moved = all->evsel == evlist__first(hooks->evlist) && all->evsel->core.nr_members <= 1;
	if (all->moved)
		list_move_tail(&all->evsel->core.node, &hooks->evlist->core.entries);

	all->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	all->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (all->wake_fd < 0 || all->stop_fd < 0) {
		pr_err("Cannot watch the markers' buffers: %m\n");
		return -EMFILE;
	}
	return record_hooks__wake_on(hooks, all->wake_fd);
}

/* Where this fails, @fd stays with perf record's buffer. */
static void separate(struct record_hooks *hooks, struct marker_buffers *all, int fd,
		     struct perf_sample_id *sid)
{
	struct perf_mmap_param param = {
		.prot = PROT_READ | PROT_WRITE,
		.mask = all->pages * page_size - 1,
	};
	struct perf_mmap *map = &all->buffers[sid->idx].map;

	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, map->base ? map->fd : -1L))
		return;
	if (!map->base && perf_mmap__mmap(map, &param, fd, sid->cpu)) {
		ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, hooks->evlist->mmap[sid->idx].core.fd);
		return;
	}

	refcount_set(&map->refcnt, 2);
	/* From this, readers know which events a loss can have hit. */
	sid->idx += all->nr;
}

static int start_guard(struct marker_buffer *buffer)
{
	pthread_mutexattr_t attr;
	int err;

	/* The writer must not run while its guard waits for the main thread. */
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	if (pthread_mutex_init(&buffer->lock, &attr))
		pthread_mutex_init(&buffer->lock, NULL);
	pthread_mutexattr_destroy(&attr);

	if (!buffer->map.base || buffer->all->stop_fd < 0)
		return 0;

	buffer->guarded = true;
	err = record_hooks__start_thread(&buffer->thread, guard_buffer, buffer);
	if (err) {
		buffer->guarded = false;
		pr_err("Cannot watch the markers' buffers: %s\n", strerror(-err));
	}
	return err;
}

static int buffers__opened(struct record_hooks *hooks, void *priv)
{
	struct marker_buffers *all = priv;
	struct evsel *evsel;
	int err = 0;

	if (all->moved)
		list_move(&all->evsel->core.node, &hooks->evlist->core.entries);
	if (!all->evsel)
		return 0;

	all->buffers = calloc(hooks->evlist->core.nr_mmaps, sizeof(*all->buffers));
	if (!all->buffers)
		return -ENOMEM;
	all->nr = hooks->evlist->core.nr_mmaps;

	evlist__for_each_entry(hooks->evlist, evsel) {
		const struct xyarray *fds = evsel->core.fd;

		for (size_t i = 0; is_separable(evsel) && i < fds->entries; i++) {
			struct perf_sample_id *sid = (void *)evsel->core.sample_id->contents;

			if (sid[i].id)
				separate(hooks, all, ((const int *)fds->contents)[i], &sid[i]);
		}
	}

	for (struct marker_buffer *b = all->buffers; b < all->buffers + all->nr && !err; b++) {
		b->all = all;
		intern__init(&b->processes, sizeof(struct share));
		intern__init(&b->users, sizeof(struct share));
		intern__init(&b->drops, sizeof(struct drop));
		err = start_guard(b);
	}
	return err;
}

static void note_flood(struct marker_buffers *all, const struct flood *part)
{
	struct flood *flood = intern__findnew(&all->floods, &part->pid, sizeof(part->pid));

	if (flood && flood->nr)
		flood->nr += part->nr;
	else if (flood)
		*flood = *part;
}

static void renew_shares(struct intern_table *shares, bool unmute)
{
	if (unmute)
		intern__clear(shares);
	for (size_t i = 0; i < shares->nr; i++)
		((struct share *)shares->items[i])->bytes = 0;
}

static int flush_buffer(struct record_hooks *hooks, struct marker_buffer *buffer, bool unmute)
{
	struct marker_buffer taken;
	int err;

	/* The guard carries on while the disk takes its time. */
	pthread_mutex_lock(&buffer->lock);
	drain(buffer);
	taken = *buffer;
	buffer->queue = NULL;
	buffer->size = 0;
	buffer->alloc = 0;
	intern__init(&buffer->drops, sizeof(struct drop));
	renew_shares(&buffer->processes, unmute);
	renew_shares(&buffer->users, unmute);
	pthread_mutex_unlock(&buffer->lock);

	err = taken.size ? record_hooks__queue(hooks, taken.queue, taken.size) : 0;
	for (size_t i = 0; i < taken.drops.nr && !err; i++) {
		const struct drop *drop = taken.drops.items[i];

		note_flood(buffer->all, &drop->flood);
		err = record_hooks__write_lost(hooks, buffer->all->evsel, &drop->last,
					       drop->flood.nr);
	}
	intern__clear(&taken.drops);
	free(taken.queue);
	return err;
}

static int buffers__round(struct record_hooks *hooks, void *priv)
{
	struct marker_buffers *all = priv;
	const bool unmute = rdclock() - all->unmuted_ns > MUTE_NS;
	eventfd_t wakeups;
	int err = 0;

	if (unmute)
		all->unmuted_ns = rdclock();
	if (all->wake_fd >= 0)
		eventfd_read(all->wake_fd, &wakeups);

	for (int i = 0; i < all->nr && !err; i++) {
		if (all->buffers[i].map.base)
			err = flush_buffer(hooks, &all->buffers[i], unmute);
	}
	return err;
}

static int most_first(const void *a, const void *b)
{
	const struct flood *x = *(struct flood *const *)a, *y = *(struct flood *const *)b;

	return (x->nr < y->nr) - (x->nr > y->nr);
}

static int buffers__stop(struct record_hooks *hooks, void *priv)
{
	struct marker_buffers *all = priv;
	const int err = buffers__round(hooks, all);

	if (all->floods.nr)
		qsort(all->floods.items, all->floods.nr, sizeof(void *), most_first);
	for (size_t i = 0; i < all->floods.nr && i < MAX_NAMED; i++) {
		const struct flood *flood = all->floods.items[i];

		pr_warning("Lost %llu markers of %s (pid %d, uid %d), which wrote them faster than they could be stored.\n",
			   (unsigned long long)flood->nr, *flood->comm ? flood->comm : "?",
			   flood->pid, (int)flood->uid);
	}
	if (all->floods.nr > MAX_NAMED)
		pr_warning("So did %zu more processes.\n", all->floods.nr - MAX_NAMED);
	return err;
}

static void buffers__exit(struct record_hooks *hooks __maybe_unused, void *priv)
{
	struct marker_buffers *all = priv;

	if (all->stop_fd >= 0)
		eventfd_write(all->stop_fd, 1);

	for (struct marker_buffer *b = all->buffers; b < all->buffers + all->nr; b++) {
		if (b->guarded)
			pthread_join(b->thread, NULL);
		perf_mmap__munmap(&b->map);
		intern__clear(&b->processes);
		intern__clear(&b->users);
		intern__clear(&b->drops);
		free(b->queue);
	}
	free(all->buffers);
	intern__clear(&all->floods);
	if (all->wake_fd >= 0)
		close(all->wake_fd);
	if (all->stop_fd >= 0)
		close(all->stop_fd);
}

const struct record_ops record_marker_buffers_ops = {
	.priv_size	= sizeof(struct marker_buffers),
	.init		= buffers__init,
	.wanted		= buffers__wanted,
	.config		= buffers__config,
	.opened		= buffers__opened,
	.round		= buffers__round,
	.stop		= buffers__stop,
	.exit		= buffers__exit,
};

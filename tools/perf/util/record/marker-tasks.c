// SPDX-License-Identifier: GPL-2.0
#include "util/record/marker-tasks.h"

#include <api/fs/fs.h>
#include <dirent.h>
#include <errno.h>
#include <internal/lib.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/cpumap.h>
#include <perf/mmap.h>
#include <perf/threadmap.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "util/cgroup.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/hashmap.h"
#include "util/mmap.h"
#include "util/recording/wait-event.h"

/* A thread's reports take 120 bytes. */
#define BYTES_IN_ALL	(1024 * 1024)
#define MIN_PAGES	8UL
#define FIRST_VISIT_NS	((u64)10 * NSEC_PER_MSEC)
#define LAST_VISIT_NS	((u64)NSEC_PER_SEC)
#define MAX_ANCESTORS	64
/* A thread says hello for each ring, a signal handler's too, and may need three tries. */
#define NAMINGS		9

/**
 * struct task - a thread that is recorded, or whose process is
 * @pid:	 its process
 * @tid:	 in our namespace
 * @ns_tid:	 in its own, or 0 if that is not known
 * @recorded:	 false for the first thread of a process of which only others are
 * @comm:	 its name, if that has been reported
 * @died_ns:	 or 0
 * @named_ns:	 the last few times when it set its name
 * @named_cpu:	 and where
 * @next_naming: the index of the oldest
 * @visit_ns:	 when a process is next due
 * @interval_ns: and how long after that
 */
struct task {
	pid_t	pid;
	pid_t	tid;
	u32	ns_tid;
	bool	recorded;
	char	comm[16];
	u64	died_ns;
	u64	named_ns[NAMINGS];
	int	named_cpu[NAMINGS];
	int	next_naming;
	u64	visit_ns;
	u64	interval_ns;
};

/**
 * struct marker_tasks - the threads
 * @events:	 reports them
 * @by_tid:	 owns them
 * @by_ns_tid:	 those with an ns_tid, by ns_key()
 * @all:	 every process is recorded, or every one in certain cgroups
 * @inherit:	 the children of a recorded thread are recorded
 * @has_cgroups: each of @events has a cgroup
 * @missed:	 reports were lost
 * @listed_ns:	 when /proc was last listed
 */
struct marker_tasks {
	struct evlist	*events;
	struct hashmap	by_tid;
	struct hashmap	by_ns_tid;
	bool		all;
	bool		inherit;
	bool		has_cgroups;
	bool		missed;
	u64		listed_ns;
};

static size_t hash_id(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool same_id(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

/* With 32 bits, keys may collide: check what is found. */
static long ns_key(pid_t pid, u32 ns_tid)
{
	return (unsigned long)pid << 22 ^ ns_tid;
}

pid_t marker_tasks__status(pid_t tid, const char *key)
{
	char path[32], *line = NULL;
	size_t alloc = 0;
	pid_t value = 0;
	FILE *file;

	scnprintf(path, sizeof(path), "/proc/%d/status", tid);
	file = fopen(path, "re");
	if (!file)
		return 0;

	while (!value && getline(&line, &alloc, file) > 0) {
		if (!strncmp(line, key, strlen(key)) && strchr(line, '\t'))
			value = atoi(strrchr(line, '\t'));
	}
	free(line);
	fclose(file);
	return value;
}

static struct task *find(struct marker_tasks *tasks, pid_t tid)
{
	struct task *task = NULL;

	hashmap__find(&tasks->by_tid, tid, &task);
	return task;
}

static struct task *find_ns(struct marker_tasks *tasks, pid_t pid, u32 ns_tid)
{
	struct task *task = NULL;

	hashmap__find(&tasks->by_ns_tid, ns_key(pid, ns_tid), &task);
	return task && task->pid == pid && task->ns_tid == ns_tid ? task : NULL;
}

static void set_ns_tid(struct marker_tasks *tasks, struct task *task, u32 ns_tid)
{
	if (find_ns(tasks, task->pid, task->ns_tid) == task)
		hashmap__delete(&tasks->by_ns_tid, ns_key(task->pid, task->ns_tid), NULL, NULL);
	task->ns_tid = ns_tid;
	if (ns_tid)
		hashmap__set(&tasks->by_ns_tid, ns_key(task->pid, ns_tid), task, NULL, NULL);
}

static void forget(struct marker_tasks *tasks, struct task *task)
{
	set_ns_tid(tasks, task, 0);
	hashmap__delete(&tasks->by_tid, task->tid, NULL, NULL);
	free(task);
}

static struct task *add(struct marker_tasks *tasks, pid_t pid, pid_t tid, bool recorded)
{
	struct task *task = find(tasks, tid);

	if (task && task->pid == pid) {
		task->recorded |= recorded;
		return task;
	}
	if (task)
		forget(tasks, task);
	/* It has ended, or is outside our pid namespace. */
	if (pid <= 0 || tid <= 0)
		return NULL;

	task = malloc(sizeof(*task));
	if (!task || hashmap__add(&tasks->by_tid, tid, task)) {
		tasks->missed = true;
		free(task);
		return NULL;
	}
	*task = (struct task){ .pid = pid, .tid = tid, .recorded = recorded };
	return task;
}

/* Each CPU has a buffer, so an exit may be read before its fork. */
static void take_report(struct marker_tasks *tasks, const union perf_event *event, int cpu)
{
	const u64 time_ns = *(const u64 *)((const void *)event + event->header.size - sizeof(u64));
	struct task *task;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		task = find(tasks, event->fork.tid);
		if (task && task->died_ns && task->died_ns < time_ns)
			forget(tasks, task);
		task = tasks->inherit ? add(tasks, event->fork.pid, event->fork.tid, true) : NULL;
		if (task)
			task->visit_ns = time_ns + FIRST_VISIT_NS;
		break;
	case PERF_RECORD_EXIT:
		task = add(tasks, event->fork.pid, event->fork.tid, true);
		if (task)
			task->died_ns = time_ns;
		break;
	case PERF_RECORD_COMM:
		task = tasks->inherit ? add(tasks, event->comm.pid, event->comm.tid, true) : NULL;
		if (task)
			scnprintf(task->comm, sizeof(task->comm), "%s", event->comm.comm);
		if (task && (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
			task->visit_ns = time_ns + FIRST_VISIT_NS;
			task->interval_ns = 0;
			/* Another thread's exec() ends the first, and takes its id. */
			if (task->died_ns < time_ns)
				task->died_ns = 0;
		} else if (task) {
			task->named_ns[task->next_naming] = time_ns;
			task->named_cpu[task->next_naming] = cpu;
			task->next_naming = (task->next_naming + 1) % NAMINGS;
		}
		break;
	case PERF_RECORD_LOST:
		tasks->missed = true;
		break;
	default:
		break;
	}
}

void marker_tasks__update(struct marker_tasks *tasks)
{
	for (int i = 0; tasks->events->mmap && i < tasks->events->core.nr_mmaps; i++) {
		struct perf_mmap *map = &tasks->events->mmap[i].core;
		union perf_event *event;
		u64 room;

		if (!map->base || perf_mmap__read_init(map))
			continue;

		/* The kernel would report a loss only with its next record. */
		room = map->mask + 1 - (map->end - map->start);
		tasks->missed |= room < 2 * sizeof(event->comm);
		/* No more than a buffer's worth, however fast they come */
		for (int n = map->mask / sizeof(event->fork);
		     n && (event = perf_mmap__read_event(map)); n--) {
			take_report(tasks, event, map->cpu.cpu);
			perf_mmap__consume(map);
		}
		perf_mmap__read_done(map);
	}
}

static int add_event(struct evlist *events, struct cgroup *cgroup, bool inherit)
{
	struct evsel *evsel = evlist__add_aux_dummy(events, /*system_wide=*/false);
	struct perf_event_attr *attr;

	if (!evsel)
		return -ENOMEM;

	evsel->cgrp = cgroup__get(cgroup);
	evsel->ignore_missing_thread = true;
	attr = &evsel->core.attr;
	attr->task = 1;
	attr->comm = 1;
	attr->inherit = inherit;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	return 0;
}

/* With -G, an event for each cgroup that is recorded */
static int add_events(struct marker_tasks *tasks, struct evlist *evlist)
{
	struct evsel *evsel;
	int err = 0;

	evlist__for_each_entry(evlist, evsel) {
		if (!evsel->cgrp && (evsel__is_dummy_event(evsel) || evsel__explains_waits(evsel)))
			continue;
		tasks->has_cgroups = evsel->cgrp;
		if (!tasks->has_cgroups)
			return add_event(tasks->events, NULL, !tasks->all);
	}
	if (!tasks->has_cgroups)
		return add_event(tasks->events, NULL, !tasks->all);

	evlist__for_each_entry(evlist, evsel) {
		if (!err && evsel->cgrp)
			err = add_event(tasks->events, evsel->cgrp, false);
	}
	return err;
}

static int open_events(struct marker_tasks *tasks, struct perf_thread_map *target, int epoll_fd)
{
	struct perf_thread_map *threads = perf_thread_map__new_array(perf_thread_map__nr(target),
								     NULL);
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	struct evlist *events = tasks->events;
	struct epoll_event wake = { .events = EPOLLIN | EPOLLET };
	const int nr_cpus = perf_cpu_map__nr(cpus);
	int err = threads && cpus ? 0 : -ENOMEM;
	unsigned int pages;

	for (int i = 0; !err && i < perf_thread_map__nr(target); i++)
		perf_thread_map__set_pid(threads, i, perf_thread_map__pid(target, i));
	if (!err) {
		perf_evlist__set_maps(&events->core, cpus, threads);
		err = evlist__open(events);
	}
	perf_thread_map__put(threads);
	perf_cpu_map__put(cpus);
	if (err)
		return err;

	pages = roundup_pow_of_two(max(BYTES_IN_ALL / page_size / nr_cpus + 0UL, MIN_PAGES));
	while (evlist__mmap(events, pages)) {
		if (errno != EPERM || pages == 1)
			return -errno;
		pages /= 2;
	}

	for (int i = 0; i < events->core.nr_mmaps; i++)
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, events->mmap[i].core.fd, &wake);
	return 0;
}

/* Every process, or with @pid its threads and what they call themselves */
static void list_tasks(struct marker_tasks *tasks, pid_t pid)
{
	char path[32] = "/proc";
	struct dirent *entry;
	DIR *dir;

	if (pid)
		scnprintf(path, sizeof(path), "/proc/%d/task", pid);
	dir = opendir(path);
	if (!dir)
		return;

	while ((entry = readdir(dir))) {
		const pid_t tid = atoi(entry->d_name);
		struct task *task = tid ? add(tasks, pid ?: tid, tid, tasks->inherit) : NULL;

		if (task && pid && !task->ns_tid)
			set_ns_tid(tasks, task, marker_tasks__status(tid, "NSpid:"));
	}
	closedir(dir);
}

struct marker_tasks *marker_tasks__new(struct evlist *evlist, bool inherit, int epoll_fd)
{
	struct perf_thread_map *target = evlist->core.threads;
	struct marker_tasks *tasks = zalloc(sizeof(*tasks));
	int err;

	if (!tasks)
		return NULL;

	hashmap__init(&tasks->by_tid, hash_id, same_id, NULL);
	hashmap__init(&tasks->by_ns_tid, hash_id, same_id, NULL);
	tasks->all = perf_thread_map__pid(target, 0) == -1;
	tasks->inherit = tasks->all || inherit;
	tasks->events = evlist__new();
	if (!tasks->events || add_events(tasks, evlist)) {
		marker_tasks__delete(tasks);
		return NULL;
	}

	err = tasks->inherit ? open_events(tasks, target, epoll_fd) : 0;
	if (err) {
		pr_warning("Cannot follow forks: %s.  Markers of short-lived threads and processes will be missing.  A smaller -m or a higher ulimit -l or -n may help.\n",
			   strerror(-err));
		tasks->missed = true;
	}

	for (int i = 0; !tasks->all && i < perf_thread_map__nr(target); i++) {
		const pid_t tid = perf_thread_map__pid(target, i);
		const pid_t pid = marker_tasks__status(tid, "Tgid:");

		add(tasks, pid, pid, false);
		add(tasks, pid, tid, true);
	}
	return tasks;
}

void marker_tasks__delete(struct marker_tasks *tasks)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!tasks)
		return;

	hashmap__for_each_entry((&tasks->by_tid), entry, bucket)
		free(entry->pvalue);
	hashmap__clear(&tasks->by_tid);
	hashmap__clear(&tasks->by_ns_tid);
	evlist__delete(tasks->events);
	free(tasks);
}

bool marker_tasks__covers(struct marker_tasks *tasks, pid_t pid)
{
	pid_t ancestor = pid;

	if (!find(tasks, pid))
		marker_tasks__update(tasks);
	if (tasks->all || find(tasks, pid))
		return add(tasks, pid, pid, tasks->inherit);

	for (int i = 0; tasks->missed && tasks->inherit && ancestor && i < MAX_ANCESTORS; i++) {
		ancestor = marker_tasks__status(ancestor, "PPid:");
		if (find(tasks, ancestor))
			return add(tasks, pid, pid, true);
	}
	return false;
}

void marker_tasks__comm(struct marker_tasks *tasks, pid_t pid, char *comm, size_t size)
{
	const struct task *task = find(tasks, pid);
	char path[32], *text;
	size_t len;

	scnprintf(path, sizeof(path), "%d/comm", pid);
	if (procfs__read_str(path, &text, &len)) {
		scnprintf(comm, size, "%s", task ? task->comm : "");
		return;
	}
	scnprintf(comm, size, "%.*s", (int)strcspn(text, "\n"), text);
	free(text);
}

/* Is @path, which ends in a newline, at or below the cgroup @name? */
static bool is_below(const char *path, const char *name)
{
	size_t len;

	name += strspn(name, "/");
	for (len = strlen(name); len && name[len - 1] == '/';)
		len--;
	return !len || (!strncmp(path + 1, name, len) && strchr("/\n", path[len + 1]));
}

bool marker_tasks__in_cgroup(struct marker_tasks *tasks, pid_t pid)
{
	const char *path = NULL;
	char file[32], *text = NULL;
	struct evsel *evsel;
	struct task *task;
	bool found = false;
	size_t size;

	if (!tasks->has_cgroups)
		return true;

	scnprintf(file, sizeof(file), "%d/cgroup", pid);
	if (!procfs__read_str(file, &text, &size)) {
		path = strstr(text, ":perf_event:/") ?: strstr(text, "0::/");
		path = path ? strchr(path, '/') : NULL;
	}
	evlist__for_each_entry(tasks->events, evsel)
		found |= path && is_below(path, evsel->cgrp->name);
	free(text);
	if (found)
		return true;

	/* Only an exit from one of the cgroups is reported. */
	marker_tasks__update(tasks);
	task = find(tasks, pid);
	return task && task->died_ns;
}

static struct task *find_thread(struct marker_tasks *tasks, pid_t pid, u32 ns_pid, u32 ns_tid)
{
	struct task *task;

	if (ns_pid != (u32)pid && ns_tid != ns_pid)
		return find_ns(tasks, pid, ns_tid);

	task = find(tasks, ns_tid == ns_pid ? pid : (pid_t)ns_tid);
	return task && task->pid == pid ? task : NULL;
}

pid_t marker_tasks__thread(struct marker_tasks *tasks, pid_t pid, u32 ns_pid, u32 ns_tid,
			   int *listings)
{
	struct task *task = find_thread(tasks, pid, ns_pid, ns_tid);

	if (!task) {
		marker_tasks__update(tasks);
		task = find_thread(tasks, pid, ns_pid, ns_tid);
	}
	if (!task && *listings) {
		--*listings;
		list_tasks(tasks, pid);
		/* If it has ended since, that has been reported by now. */
		marker_tasks__update(tasks);
		task = find_thread(tasks, pid, ns_pid, ns_tid);
	}
	if (task)
		return task->recorded ? task->tid : 0;
	return tasks->inherit ? -1 : 0;
}

/* 0 if @task did not set its name in this interval, 2 if it did so on @cpu, and else 1 */
static int naming_fit(const struct task *task, int cpu, u64 from_ns, u64 until_ns)
{
	int fit = 0;

	for (int i = 0; i < NAMINGS; i++) {
		if (task->named_ns[i] && task->named_ns[i] >= from_ns &&
		    task->named_ns[i] <= until_ns)
			fit = max(fit, 1 + (task->named_cpu[i] == cpu));
	}
	return fit;
}

void marker_tasks__hello(struct marker_tasks *tasks, pid_t pid, u32 ns_tid, int cpu, u64 from_ns,
			 u64 until_ns)
{
	/* Those that fit, and of them those on @cpu */
	struct task *match[2] = {};
	struct hashmap_entry *entry;
	size_t bucket, nr[2] = {};

	marker_tasks__update(tasks);
	hashmap__for_each_entry((&tasks->by_tid), entry, bucket) {
		struct task *task = entry->pvalue;

		if (task->pid != pid || (task->ns_tid && task->ns_tid != ns_tid))
			continue;
		for (int i = naming_fit(task, cpu, from_ns, until_ns); i--;) {
			match[i] = task;
			nr[i]++;
		}
	}
	if (nr[0] == 1 || nr[1] == 1)
		set_ns_tid(tasks, match[nr[1] == 1], ns_tid);
}

static bool is_gone(pid_t tid)
{
	return kill(tid, 0) && errno == ESRCH;
}

bool marker_tasks__may_have_missed(struct marker_tasks *tasks, pid_t tid)
{
	return tasks->missed && tasks->inherit && !find(tasks, tid) && is_gone(tid);
}

void marker_tasks__sweep(struct marker_tasks *tasks, u64 now_ns, u64 forget_ns,
			 bool (*visit)(void *ctx, pid_t pid), void *ctx)
{
	struct hashmap_entry *entry, *next;
	bool more = true;
	size_t bucket;

	marker_tasks__update(tasks);
	/* Nothing reports a process that is moved into a cgroup. */
	if (tasks->all && (!tasks->listed_ns || ((tasks->has_cgroups || tasks->missed) &&
						 now_ns - tasks->listed_ns > LAST_VISIT_NS))) {
		list_tasks(tasks, 0);
		tasks->listed_ns = now_ns;
	}

	hashmap__for_each_entry_safe((&tasks->by_tid), entry, next, bucket) {
		struct task *task = entry->pvalue;
		const bool due = more && task->visit_ns <= now_ns;

		/* A process outlives its first thread, and not every exit is reported. */
		if (task->died_ns && task->died_ns < forget_ns &&
		    (task->tid != task->pid || is_gone(task->pid))) {
			forget(tasks, task);
			continue;
		}
		if (!due)
			continue;

		task->interval_ns = min(task->interval_ns * 5 / 4 + FIRST_VISIT_NS, LAST_VISIT_NS);
		task->visit_ns = now_ns + task->interval_ns;
		if (task->tid == task->pid && !task->died_ns && !is_gone(task->tid))
			more = visit(ctx, task->pid);
		else if (!task->died_ns && task->interval_ns == LAST_VISIT_NS && is_gone(task->tid))
			task->died_ns = now_ns;
	}
}

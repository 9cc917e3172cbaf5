// SPDX-License-Identifier: GPL-2.0
#include "util/record/keep/tasks.h"

#include <errno.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>
#include <signal.h>
#include <string.h>

#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/text/array.h"
#include "util/text/intern.h"

#define KERNEL_PID	(-1)

/* A record without its sample_id. A child shares its parent's. */
struct body {
	size_t			users;
	struct perf_event_header header;
};

struct kept_process {
	pid_t			pid;
	struct list_head	threads;
	struct body		**maps;
	size_t			nr_maps;
	size_t			alloc_maps;
};

struct kept_thread {
	pid_t			tid;
	struct kept_process	*process;
	struct list_head	node;
	struct body		*comm;
	struct body		*namespaces;
	/* When it was found to be gone */
	u64			gone_ns;
};

static union perf_event *body__event(struct body *body)
{
	return (void *)&body->header;
}

static struct body *body__new(struct kept_tasks *tasks, const union perf_event *event)
{
	struct evsel *evsel = evlist__event2evsel(tasks->evlist, (union perf_event *)event);
	const size_t size = event->header.size -
			    evsel__id_hdr_size(evsel ?: evlist__first(tasks->evlist));
	struct body *body = malloc(offsetof(struct body, header) + size);

	if (body) {
		body->users = 1;
		memcpy(body__event(body), event, size);
		body->header.size = size;
	}
	return body;
}

static struct body *body__get(struct body *body)
{
	if (body)
		body->users++;
	return body;
}

static void body__put(struct body *body)
{
	if (body && !--body->users)
		free(body);
}

static void body__replace(struct body **slot, struct body *body)
{
	body__put(*slot);
	*slot = body;
}

static void process__clear_maps(struct kept_process *process)
{
	while (process->nr_maps)
		body__put(process->maps[--process->nr_maps]);
}

static void remove_thread(struct kept_tasks *tasks, struct kept_thread *thread)
{
	struct kept_process *process = thread->process;

	hashmap__delete(&tasks->threads, thread->tid, NULL, NULL);
	list_del(&thread->node);
	body__put(thread->comm);
	body__put(thread->namespaces);
	free(thread);
	if (!list_empty(&process->threads))
		return;

	hashmap__delete(&tasks->processes, process->pid, NULL, NULL);
	process__clear_maps(process);
	free(process->maps);
	free(process);
}

static struct kept_thread *find_thread(struct kept_tasks *tasks, pid_t tid)
{
	struct kept_thread *thread;

	return hashmap__find(&tasks->threads, tid, &thread) ? thread : NULL;
}

static struct kept_thread *findnew_thread(struct kept_tasks *tasks, pid_t pid, pid_t tid)
{
	struct kept_thread *thread = find_thread(tasks, tid);
	struct kept_process *process;

	if (thread && thread->process->pid == pid)
		return thread;
	if (thread)
		remove_thread(tasks, thread);

	if (!hashmap__find(&tasks->processes, pid, &process)) {
		process = zalloc(sizeof(*process));
		if (!process || hashmap__add(&tasks->processes, pid, process)) {
			free(process);
			return NULL;
		}
		process->pid = pid;
		INIT_LIST_HEAD(&process->threads);
	}

	thread = zalloc(sizeof(*thread));
	if (!thread || hashmap__add(&tasks->threads, tid, thread)) {
		free(thread);
		return NULL;
	}
	thread->tid = tid;
	thread->process = process;
	list_add_tail(&thread->node, &process->threads);
	return thread;
}

/* After an exec, or in the next holder of a pid, @thread is all that there is. */
static void start_process(struct kept_tasks *tasks, struct kept_thread *thread)
{
	struct kept_thread *other, *next;

	list_for_each_entry_safe(other, next, &thread->process->threads, node) {
		if (other != thread)
			remove_thread(tasks, other);
	}
	process__clear_maps(thread->process);
}

static int add_fork(struct kept_tasks *tasks, const struct perf_record_fork *fork)
{
	struct kept_thread *child = findnew_thread(tasks, fork->pid, fork->tid), *parent;
	struct kept_process *to, *from;

	if (!child)
		return -ENOMEM;
	/* One that perf has made up for an existing task is followed by its name and maps. */
	if (fork->header.misc & PERF_RECORD_MISC_FORK_EXEC)
		return 0;

	child->gone_ns = 0;
	if (fork->pid != fork->ppid)
		start_process(tasks, child);
	parent = find_thread(tasks, fork->ptid);
	body__replace(&child->comm, parent ? body__get(parent->comm) : NULL);
	body__replace(&child->namespaces, NULL);
	if (!parent || parent->process == child->process)
		return 0;

	from = parent->process;
	to = child->process;
	if (array__make_room(to->maps, from->nr_maps, to->alloc_maps))
		return -ENOMEM;
	for (; to->nr_maps < from->nr_maps; to->nr_maps++)
		to->maps[to->nr_maps] = body__get(from->maps[to->nr_maps]);
	return 0;
}

static bool is_map(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2;
}

static bool supersedes(const union perf_event *new, const union perf_event *old)
{
	if (is_map(new) && is_map(old))
		return new->mmap.start <= old->mmap.start &&
		       new->mmap.start + new->mmap.len >= old->mmap.start + old->mmap.len;
	return new->header.type == PERF_RECORD_KSYMBOL && old->header.type == new->header.type &&
	       old->ksymbol.addr == new->ksymbol.addr;
}

static int add_map(struct kept_tasks *tasks, pid_t pid, pid_t tid, const union perf_event *event)
{
	struct kept_thread *thread = findnew_thread(tasks, pid, tid);
	struct kept_process *process = thread ? thread->process : NULL;
	size_t nr = 0;

	if (!process || array__make_room(process->maps, process->nr_maps, process->alloc_maps))
		return -ENOMEM;

	for (size_t i = 0; i < process->nr_maps; i++) {
		if (supersedes(event, body__event(process->maps[i])))
			body__put(process->maps[i]);
		else
			process->maps[nr++] = process->maps[i];
	}
	process->nr_maps = nr;
	if (event->header.type == PERF_RECORD_KSYMBOL &&
	    (event->ksymbol.flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		return 0;

	process->maps[nr] = body__new(tasks, event);
	process->nr_maps += !!process->maps[nr];
	return process->maps[nr] ? 0 : -ENOMEM;
}

bool kept_tasks__wants(const union perf_event *event)
{
	const u32 type = event->header.type;

	return is_map(event) || type == PERF_RECORD_COMM || type == PERF_RECORD_FORK ||
	       type == PERF_RECORD_EXIT || type == PERF_RECORD_NAMESPACES ||
	       type == PERF_RECORD_KSYMBOL || type == PERF_RECORD_CGROUP;
}

int kept_tasks__update(struct kept_tasks *tasks, const union perf_event *event)
{
	const u16 misc = event->header.misc;
	struct kept_thread *thread;
	struct body *body;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		return add_fork(tasks, &event->fork);
	case PERF_RECORD_EXIT:
		thread = find_thread(tasks, event->fork.tid);
		if (thread)
			remove_thread(tasks, thread);
		return 0;
	case PERF_RECORD_COMM:
	case PERF_RECORD_NAMESPACES:
		thread = findnew_thread(tasks, event->comm.pid, event->comm.tid);
		body = thread ? body__new(tasks, event) : NULL;
		if (!body)
			return -ENOMEM;
		body->header.misc = 0;
		body__replace(event->header.type == PERF_RECORD_COMM ? &thread->comm :
			      &thread->namespaces, body);
		if (event->header.type == PERF_RECORD_COMM && (misc & PERF_RECORD_MISC_COMM_EXEC))
			start_process(tasks, thread);
		return 0;
	default:
		if (is_map(event) &&
		    (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
			return add_map(tasks, event->mmap.pid, event->mmap.tid, event);
		return add_map(tasks, KERNEL_PID, KERNEL_PID, event);
	}
}

void kept_tasks__sweep(struct kept_tasks *tasks, u64 now_ns, u64 updated_ns)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&tasks->threads), entry, next, bucket) {
		struct kept_thread *thread = entry->pvalue;

		if (thread->gone_ns && thread->gone_ns < updated_ns)
			remove_thread(tasks, thread);
		else if (!thread->gone_ns && thread->tid > 0 && kill(thread->tid, 0) &&
			 errno == ESRCH)
			thread->gone_ns = now_ns;
	}
}

/* Names and maps start alike, with the pid and tid that they now have. */
static void write_body(const struct kept_tasks *tasks, struct body *body, pid_t pid, pid_t tid,
		       FILE *fp)
{
	const u16 id_size = evsel__id_hdr_size(evlist__first(tasks->evlist));
	static const u64 no_id[8];
	struct perf_event_header header;

	if (!body)
		return;
	if (pid != KERNEL_PID) {
		body__event(body)->comm.pid = pid;
		body__event(body)->comm.tid = tid;
	}

	header = body->header;
	header.size += id_size;
	fwrite(&header, sizeof(header), 1, fp);
	fwrite((char *)body__event(body) + sizeof(header), 1, body->header.size - sizeof(header),
	       fp);
	fwrite(no_id, id_size, 1, fp);
}

void kept_tasks__write(const struct kept_tasks *tasks, const struct intern_table *pids, FILE *fp)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry((&tasks->processes), entry, bucket) {
		const struct kept_process *process = entry->pvalue;
		const struct kept_thread *thread;
		const pid_t pid = process->pid;

		list_for_each_entry(thread, &process->threads, node) {
			write_body(tasks, thread->comm, pid, thread->tid, fp);
			write_body(tasks, thread->namespaces, pid, thread->tid, fp);
		}
		if (pid != KERNEL_PID && !intern__find(pids, &pid, sizeof(pid)))
			continue;
		for (size_t i = 0; i < process->nr_maps; i++)
			write_body(tasks, process->maps[i], pid, pid, fp);
	}
}

static size_t id_hash(long id, void *ctx __maybe_unused)
{
	return id;
}

static bool id_equal(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

void kept_tasks__init(struct kept_tasks *tasks, struct evlist *evlist)
{
	tasks->evlist = evlist;
	hashmap__init(&tasks->threads, id_hash, id_equal, NULL);
	hashmap__init(&tasks->processes, id_hash, id_equal, NULL);
}

void kept_tasks__exit(struct kept_tasks *tasks)
{
	struct hashmap_entry *entry, *next;
	size_t bucket;

	hashmap__for_each_entry_safe((&tasks->threads), entry, next, bucket)
		remove_thread(tasks, entry->pvalue);
	hashmap__clear(&tasks->threads);
	hashmap__clear(&tasks->processes);
}

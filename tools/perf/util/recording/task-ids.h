/* SPDX-License-Identifier: GPL-2.0 */
/* Which task of a run had an ID or a name at some time, as seen from any pid namespace. */
#ifndef __PERF_RECORDING_TASK_IDS_H
#define __PERF_RECORDING_TASK_IDS_H

#include <stdbool.h>
#include <sys/types.h>
#include <linux/perf_event.h>
#include <linux/types.h>

#include "util/text/intern.h"

struct perf_sample;
struct perf_session;
union perf_event;

#define TASK_NOTE_MAGIC		0x6e737069

/**
 * struct task_note - perf record's word on a task in another pid namespace than its own
 * @header:    of a PERF_RECORD_NAMESPACES, which is all that other readers see
 * @pid:       as in other records
 * @tid:       likewise
 * @nr_links:  NR_NAMESPACES
 * @links:     the task's namespaces
 * @inner:     TASK_NOTE_MAGIC << 32 | its tid in its own namespace
 * @born_ns:   when it was forked, or 0 if before the recording
 *
 * A sample_id of zeroes follows.
 */
struct task_note {
	struct perf_event_header	header;
	__u32				pid;
	__u32				tid;
	__u64				nr_links;
	struct perf_ns_link_info	links[NR_NAMESPACES];
	__u64				inner;
	__u64				born_ns;
};

/* A stretch in which a task had one name. @of_pid_2: it is that task, or its child. */
struct task_life {
	pid_t	pid;
	pid_t	tid;
	u64	from_ns;
	u64	until_ns;
	char	comm[16];
	bool	of_pid_2;
};

/* @inode is 0 for the recorder's own. @pid is that of its process with the lowest ID. */
struct pid_namespace {
	u64	inode;
	pid_t	pid;
	pid_t	inner_pid;
};

/* @namespaces lists those of the notes. @has_switches says that task_ids__ran() can tell. */
struct task_ids {
	struct intern_table	namespaces;
	bool			has_switches;

	struct intern_table	tasks;
	struct intern_table	aliases;
	struct intern_table	by_comm;
	bool			has_read;
};

void task_ids__init(struct task_ids *ids);
void task_ids__exit(struct task_ids *ids);

/* These two return 0 or -ENOMEM. The first does nothing for a pipe, the second only for one. */
int task_ids__read_ahead(struct task_ids *ids, struct perf_session *run);
int task_ids__record(struct task_ids *ids, const union perf_event *event,
		     const struct perf_sample *sample);

/* The task that had @id in a namespace for most of that time, or NULL */
const struct task_life *task_ids__find(const struct task_ids *ids, u64 inode, pid_t id,
				       u64 begin_ns, u64 end_ns);

/*
 * Returns how many had this name at some point of that time, and where they are
 * listed. @begin_ns must not fall from one call to the next.
 */
size_t task_ids__named(struct task_ids *ids, const char *comm, size_t len, u64 begin_ns,
		       u64 end_ns, struct task_life *const **lives);
bool task_ids__has_name(const struct task_ids *ids, const char *comm);

/* The inode of the pid namespace of a task, by its recorded ID */
u64 task_ids__namespace(const struct task_ids *ids, pid_t tid);

/* Was this thread, or any of the process with this ID, ever switched in or out? */
bool task_ids__ran(const struct task_ids *ids, pid_t id);

static inline s64 task_life__overlap(const struct task_life *life, u64 begin_ns, u64 end_ns)
{
	return (life->until_ns < end_ns ? life->until_ns : end_ns) -
	       (life->from_ns > begin_ns ? life->from_ns : begin_ns);
}

#endif /* __PERF_RECORDING_TASK_IDS_H */

/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the recorded task that a log means by a pid, a tid or a thread's name. */
#ifndef __PERF_REPORT_LOG_TASKS_H
#define __PERF_REPORT_LOG_TASKS_H

#include "util/recording/task-ids.h"

struct source_spec;

/**
 * struct log_who - whom a line names, and when
 * @pid:       as the log has it, or -1
 * @tid:       likewise
 * @comm:      a thread's name, or NULL
 * @loose_tid: @tid may be a runtime's own number for the thread
 * @begin_ns:  on the run's clock
 * @end_ns:    likewise
 */
struct log_who {
	pid_t		pid;
	pid_t		tid;
	const char	*comm;
	bool		loose_tid;
	u64		begin_ns;
	u64		end_ns;
};

/**
 * struct log_tasks - how one log's IDs are read in one run
 * @spec:        the log
 * @programs:    as in struct log_format
 * @inode:       private: of its pid namespace
 * @trusts_tids: private: its loose tids are the kernel's
 */
struct log_tasks {
	const struct source_spec	*spec;
	const char			*programs;
	u64				inode;
	bool				trusts_tids;
};

/* Settles the private part from some of the log's lines. Returns 0, or -EINVAL after a message. */
int log_tasks__choose(struct log_tasks *log, const struct task_ids *ids,
		      const struct log_who *lines, size_t nr);

/*
 * Turns the pid and tid into those of the recording. Returns false if the line names a
 * thread that cannot be told, so that the span covers more. Lines come in order of begin_ns.
 */
bool log_tasks__resolve(const struct log_tasks *log, struct task_ids *ids, struct log_who *who);

#endif /* __PERF_REPORT_LOG_TASKS_H */

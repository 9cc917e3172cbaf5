/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RECORD_MARKER_TASKS_H
#define __PERF_RECORD_MARKER_TASKS_H

/*
 * Which threads a recording covers, and whose they are. A marker's writer may be
 * long gone when its marker is read, so this follows the kernel's reports of
 * forks and exits, on an event of its own. Times are on CLOCK_MONOTONIC.
 */

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

struct evlist;
struct marker_tasks;

/* Follows the target of @evlist, whose events are open. @epoll_fd is told when to update. */
struct marker_tasks *marker_tasks__new(struct evlist *evlist, bool inherit, int epoll_fd);
void marker_tasks__delete(struct marker_tasks *tasks);
void marker_tasks__update(struct marker_tasks *tasks);

/* May this process be recorded? */
bool marker_tasks__covers(struct marker_tasks *tasks, pid_t pid);
/* Its name, or "" */
void marker_tasks__comm(struct marker_tasks *tasks, pid_t pid, char *comm, size_t size);
/* Is @tid gone, and might its fork and exit be among reports that were lost? */
bool marker_tasks__may_have_missed(struct marker_tasks *tasks, pid_t tid);
/* Is it now, or was it when it ended, in a recorded cgroup? True without -G. */
bool marker_tasks__in_cgroup(struct marker_tasks *tasks, pid_t pid);

/*
 * Our id for the thread that process @pid, which calls itself @ns_pid, calls
 * @ns_tid. 0 if it is not recorded, and -1 if the process has no such thread.
 * One that has not been reported is looked for in /proc, which uses up one of *@listings.
 */
pid_t marker_tasks__thread(struct marker_tasks *tasks, pid_t pid, u32 ns_pid, u32 ns_tid,
			   int *listings);
/* Thread @ns_tid of @pid set its name in this interval, on @cpu. */
void marker_tasks__hello(struct marker_tasks *tasks, pid_t pid, u32 ns_tid, int cpu, u64 from_ns,
			 u64 until_ns);

/*
 * Forgets threads that ended before @forget_ns, and calls @visit for each process
 * that is due: at once for those there at the start, then ever less often.
 * When that returns false, the others stay due.
 */
void marker_tasks__sweep(struct marker_tasks *tasks, u64 now_ns, u64 forget_ns,
			 bool (*visit)(void *ctx, pid_t pid), void *ctx);

/* The last number in a line of /proc/TID/status, such as "NSpid:"; or 0. */
pid_t marker_tasks__status(pid_t tid, const char *key);

#endif /* __PERF_RECORD_MARKER_TASKS_H */

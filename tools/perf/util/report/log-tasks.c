// SPDX-License-Identifier: GPL-2.0
#include "util/report/log-tasks.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <linux/kernel.h>

#include "util/debug.h"
#include "util/logs/source.h"
#include "util/text/escape.h"
#include "util/text/scan.h"

/* Above every ID of the kernel's */
#define NO_SUCH_ID	0x40000000
#define MAX_LISTED	10
#define COUNTING_RUNTIMES "java dotnet"

/* Of the lines that give an ID: those whose task a namespace has, and has under a fitting name */
struct fit {
	u64			inode;
	size_t			nr_found;
	size_t			nr_named;
	const struct task_life	*example;
};

static const struct task_life *find_task(const struct task_ids *ids, u64 inode, pid_t id,
					 const struct log_who *who)
{
	const struct task_life *life = task_ids__find(ids, inode, id, who->begin_ns, who->end_ns);

	/* The kernel's threads have the low IDs that a container has too, and write no logs. */
	return life && life->of_pid_2 && task_ids__has_name(ids, "kthreadd") ? NULL : life;
}

/* The task of the line's tid, which must be in the process of its pid; or else that process */
static const struct task_life *find_writer(const struct task_ids *ids, u64 inode,
					   const struct log_who *who, bool by_tid)
{
	const struct task_life *process = find_task(ids, inode, who->pid, who);
	const struct task_life *thread = by_tid ? find_task(ids, inode, who->tid, who) : NULL;

	if (!by_tid)
		return process && process->pid == process->tid ? process : NULL;
	return thread && process && thread->pid != process->pid ? NULL : thread;
}

static void fit__count(struct fit *fit, const struct log_tasks *log, const struct task_ids *ids,
		       const struct log_who *who)
{
	const bool has_better = who->pid != -1 || (who->comm && task_ids__has_name(ids, who->comm));
	const bool by_tid = who->tid != -1 && !(who->loose_tid && has_better);
	const struct task_life *life = find_writer(ids, fit->inode, who, by_tid);

	/* It had to run to write the line. */
	if (!life || (ids->has_switches && !task_ids__ran(ids, life->tid)))
		return;
	fit->nr_found++;
	fit->nr_named += log->programs && text__among(text__of(life->comm), log->programs);
	fit->example = life;
}

static void fit__print(const struct fit *fit)
{
	char comm[4 * sizeof(fit->example->comm)];

	escape__scnprintf(comm, sizeof(comm), fit->example->comm, strlen(fit->example->comm),
			  ESCAPE_LINE);
	if (fit->inode)
		pr_err("  container=%d\t%s, in pid:[%" PRIu64 "]\n", fit->example->pid, comm,
		       fit->inode);
	else
		pr_err("  container=none\t%s, pid %d\n", comm, fit->example->pid);
}

/* A task that lived only a moment may have no note, so the best need not be the right one. */
static int log_tasks__pick(struct log_tasks *log, struct fit *fits, size_t nr)
{
	size_t best = 0, nr_good = 0;
	bool named = false;

	for (size_t i = 0; i < nr; i++)
		named |= fits[i].nr_named;
	for (size_t i = 0; i < nr; i++) {
		fits[i].nr_found = named ? fits[i].nr_named : fits[i].nr_found;
		best = max(best, fits[i].nr_found);
	}
	for (size_t i = 0; i < nr && best; i++) {
		if (2 * fits[i].nr_found >= best)
			fits[nr_good++] = fits[i];
	}

	log->inode = nr_good ? fits[0].inode : 0;
	if (nr_good < 2)
		return 0;

	pr_err("%s: its IDs fit tasks in %zu pid namespaces. Say which wrote it, as --log FILE,container=PID with the recorded PID of any process in it:\n",
	       log->spec->name, nr_good);
	for (size_t i = 0; i < min_t(size_t, nr_good, MAX_LISTED); i++)
		fit__print(&fits[i]);
	return -EINVAL;
}

static int log_tasks__vote(struct log_tasks *log, const struct task_ids *ids,
			   const struct log_who *lines, size_t nr)
{
	const size_t nr_fits = ids->namespaces.nr + 1;
	struct fit *fits = calloc(nr_fits, sizeof(*fits));
	int err;

	if (!fits)
		return -ENOMEM;

	for (size_t i = 0; i < nr_fits; i++) {
		const struct pid_namespace *ns = i ? ids->namespaces.items[i - 1] : NULL;

		fits[i].inode = ns ? ns->inode : 0;
		for (size_t j = 0; j < nr; j++)
			fit__count(&fits[i], log, ids, &lines[j]);
	}
	err = log_tasks__pick(log, fits, nr_fits);
	free(fits);
	return err;
}

/*
 * A runtime counts its threads from 1 and so does a container, so that such a
 * number may well be the ID of another thread.
 */
static bool is_kernel_tid(const struct task_ids *ids, u64 inode, const struct log_who *who)
{
	const struct task_life *thread = find_writer(ids, inode, who, /*by_tid=*/true);
	const struct task_life *leader = thread ? find_task(ids, 0, thread->pid, who) : NULL;

	if (!thread || (inode && leader && text__among(text__of(leader->comm), COUNTING_RUNTIMES)))
		return false;
	return !who->comm || !task_ids__has_name(ids, who->comm) ||
	       !strncmp(thread->comm, who->comm, sizeof(thread->comm) - 1);
}

int log_tasks__choose(struct log_tasks *log, const struct task_ids *ids,
		      const struct log_who *lines, size_t nr)
{
	const pid_t member = log->spec->container;
	size_t nr_loose = 0, nr_found = 0;
	int err = member ? 0 : log_tasks__vote(log, ids, lines, nr);

	if (member)
		log->inode = member > 0 ? task_ids__namespace(ids, member) : 0;
	if (member > 0 && !log->inode && nr) {
		pr_err("%s: the recording has no process %d in a container. Give a PID as perf script shows it, of a recording made with --tod.\n",
		       log->spec->name, member);
		return -EINVAL;
	}

	for (size_t i = 0; i < nr; i++) {
		if (lines[i].tid == -1 || !lines[i].loose_tid)
			continue;
		nr_loose++;
		nr_found += is_kernel_tid(ids, log->inode, &lines[i]);
	}
	log->trusts_tids = 10 * nr_found >= 9 * nr_loose;
	return err;
}

/* An ID that means no recorded task must not be taken for another's. */
static pid_t log_tasks__translate(const struct log_tasks *log, const struct task_ids *ids,
				  pid_t id, const struct log_who *who)
{
	const struct task_life *life = id == -1 ? NULL : find_task(ids, log->inode, id, who);

	if (life)
		return life->tid;
	if (id != -1 && task_ids__find(ids, 0, id, who->begin_ns, who->end_ns))
		return NO_SUCH_ID | id;
	return id;
}

/* Of the tasks of some name: one that had it longest, and whether others come near */
struct namesakes {
	const struct task_life	*best;
	bool			other_threads;
	bool			other_processes;
};

static bool log_tasks__may_be(const struct log_tasks *log, const struct task_ids *ids,
			      const struct task_life *life, pid_t pid)
{
	return (pid == -1 || life->pid == pid) &&
	       (!log->spec->container || task_ids__namespace(ids, life->tid) == log->inode);
}

static struct namesakes log_tasks__named(const struct log_tasks *log, struct task_ids *ids,
					 struct text comm, const struct log_who *who, bool leaders)
{
	struct task_life *const *lives;
	const size_t nr = task_ids__named(ids, comm.s, comm.len, who->begin_ns, who->end_ns,
					  &lives);
	struct namesakes found = {};
	s64 best_ns = -1;

	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < nr; i++) {
			const struct task_life *life = lives[i];
			const s64 ns = task_life__overlap(life, who->begin_ns, who->end_ns);

			if (!log_tasks__may_be(log, ids, life, who->pid) ||
			    (!leaders && life->pid == life->tid))
				continue;
			if (ns > best_ns) {
				found.best = life;
				best_ns = ns;
			}
			if (pass && 2 * ns >= best_ns) {
				found.other_threads |= life->tid != found.best->tid;
				found.other_processes |= life->pid != found.best->pid;
			}
		}
	}
	return found;
}

/* The JVM runs "main" in a second thread, which keeps the name of the first. */
static struct namesakes log_tasks__thread(const struct log_tasks *log, struct task_ids *ids,
					  const struct log_who *who)
{
	struct namesakes found = log_tasks__named(log, ids, text__of(who->comm), who, true);

	if (!found.best && !strcmp(who->comm, "main"))
		found = log_tasks__named(log, ids, text__of("java"), who, /*leaders=*/false);
	return found;
}

/* The one process that may have written the log, or -1 */
static pid_t log_tasks__program(const struct log_tasks *log, struct task_ids *ids,
				const struct log_who *who)
{
	pid_t pid = -1;

	for (const char *name = log->programs; name && *name; name += strspn(name, " ")) {
		const struct text comm = { name, strcspn(name, " ") };
		const struct namesakes found = log_tasks__named(log, ids, comm, who, true);

		if (found.best && (pid != -1 || found.other_processes))
			return -1;
		pid = found.best ? found.best->pid : pid;
		name += comm.len;
	}
	return pid;
}

bool log_tasks__resolve(const struct log_tasks *log, struct task_ids *ids, struct log_who *who)
{
	const bool tid_fits = who->tid != -1 && log->trusts_tids &&
			      find_writer(ids, log->inode, who, /*by_tid=*/true);
	const bool names_thread = who->tid != -1 || who->comm;
	struct namesakes found = {};

	who->pid = log_tasks__translate(log, ids, who->pid, who);
	who->tid = log_tasks__translate(log, ids, who->tid, who);
	if (who->tid != -1 && !who->loose_tid)
		return true;

	if (who->comm)
		found = log_tasks__thread(log, ids, who);
	if (found.best && !found.other_processes)
		who->pid = found.best->pid;

	if (found.best && !found.other_threads) {
		who->tid = found.best->tid;
	} else if (tid_fits && found.best) {
		const struct task_life *life = find_task(ids, 0, who->tid, who);

		who->tid = life && !strcmp(life->comm, found.best->comm) ? who->tid : -1;
	} else if (!tid_fits) {
		who->tid = -1;
	}
	if (who->pid == -1 && who->tid == -1)
		who->pid = log_tasks__program(log, ids, who);
	return who->tid != -1 || !names_thread;
}

// SPDX-License-Identifier: GPL-2.0
#include "util/recording/task-ids.h"

#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/zalloc.h>

#include "util/data.h"
#include "util/event.h"
#include "util/recording/recording.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/text/array.h"

#define MAX_COMM	(sizeof(((struct task_life *)0)->comm) - 1)
#define NO_END		((u64)INT64_MAX)

/* In the order of their starts. Those before @first are known to be over. */
struct lives {
	struct task_life	**items;
	size_t			first;
	size_t			nr;
	size_t			alloc;
};

/* All that had one tid. It owns its lives. */
struct tid_history {
	struct lives	lives;
	u64		inode;
	bool		ran;
};

/* All that had one tid inside one namespace */
struct aliases {
	struct alias {
		u64	born_ns;
		pid_t	tid;
	}	*items;
	size_t	nr;
	size_t	alloc;
};

/* A fork, a new name or an exit. @order keeps the sort stable. */
struct change {
	u64	time_ns;
	size_t	order;
	u32	type;
	pid_t	pid;
	pid_t	tid;
	pid_t	parent_tid;
	char	comm[MAX_COMM + 1];
};

struct look_ahead {
	struct run_observer	observer;
	struct task_ids		*ids;
	struct change		*changes;
	size_t			nr;
	size_t			alloc;
};

void task_ids__init(struct task_ids *ids)
{
	*ids = (struct task_ids){};
	intern__init(&ids->namespaces, sizeof(struct pid_namespace));
	intern__init(&ids->tasks, sizeof(struct tid_history));
	intern__init(&ids->aliases, sizeof(struct aliases));
	intern__init(&ids->by_comm, sizeof(struct lives));
}

void task_ids__exit(struct task_ids *ids)
{
	for (size_t i = 0; i < ids->tasks.nr; i++) {
		struct tid_history *history = ids->tasks.items[i];

		for (size_t j = 0; j < history->lives.nr; j++)
			free(history->lives.items[j]);
		free(history->lives.items);
	}
	for (size_t i = 0; i < ids->aliases.nr; i++)
		free(((struct aliases *)ids->aliases.items[i])->items);
	for (size_t i = 0; i < ids->by_comm.nr; i++)
		free(((struct lives *)ids->by_comm.items[i])->items);

	intern__clear(&ids->namespaces);
	intern__clear(&ids->tasks);
	intern__clear(&ids->aliases);
	intern__clear(&ids->by_comm);
}

static struct tid_history *find_history(const struct task_ids *ids, pid_t tid)
{
	return intern__find(&ids->tasks, &tid, sizeof(tid));
}

static struct tid_history *findnew_history(struct task_ids *ids, pid_t tid)
{
	return intern__findnew(&ids->tasks, &tid, sizeof(tid));
}

static struct task_life *latest_life(const struct task_ids *ids, pid_t tid)
{
	const struct tid_history *history = find_history(ids, tid);

	return history && history->lives.nr ? history->lives.items[history->lives.nr - 1] : NULL;
}

static int task_ids__change(struct task_ids *ids, const struct change *change)
{
	const struct task_life *parent = latest_life(ids, change->parent_tid);
	struct task_life *life, *before = latest_life(ids, change->tid);
	struct tid_history *history;
	struct lives *named;

	if (before && before->until_ns == NO_END)
		before->until_ns = change->time_ns;
	if (change->type == PERF_RECORD_EXIT)
		return 0;

	history = findnew_history(ids, change->tid);
	life = history ? zalloc(sizeof(*life)) : NULL;
	if (!life ||
	    array__append(history->lives.items, history->lives.nr, history->lives.alloc, life)) {
		free(life);
		return -ENOMEM;
	}

	life->pid = change->pid;
	life->tid = change->tid;
	life->from_ns = change->time_ns;
	life->until_ns = NO_END;
	/* What perf record makes up for a task that it finds is a fork, and then a name. */
	if (change->type == PERF_RECORD_COMM)
		memcpy(life->comm, change->comm, sizeof(life->comm));
	else if (parent && change->time_ns)
		memcpy(life->comm, parent->comm, sizeof(life->comm));
	life->of_pid_2 = change->tid == 2 || change->parent_tid == 2 ||
			 (change->type == PERF_RECORD_COMM && before && before->of_pid_2);

	named = intern__findnew(&ids->by_comm, life->comm, strlen(life->comm));
	return named ? array__append(named->items, named->nr, named->alloc, life) : -ENOMEM;
}

static int task_ids__add_note(struct task_ids *ids, const struct task_note *note)
{
	const u64 inode = note->links[PID_NS_INDEX].ino;
	const pid_t inner = (u32)note->inner;
	const struct alias alias = { note->born_ns, note->tid };
	struct pid_namespace *ns = intern__findnew(&ids->namespaces, &inode, sizeof(inode));
	struct aliases *aliases = intern__findnew_pair(&ids->aliases, inode, inner);
	struct tid_history *history = findnew_history(ids, note->tid);

	if (!ns || !aliases || !history)
		return -ENOMEM;

	history->inode = inode;
	if (!ns->inode || inner < ns->inner_pid)
		*ns = (struct pid_namespace){ inode, note->pid, inner };
	return array__append(aliases->items, aliases->nr, aliases->alloc, alias);
}

static int task_ids__add_switch(struct task_ids *ids, const struct perf_sample *sample)
{
	struct tid_history *thread = findnew_history(ids, sample->tid), *leader;

	if (thread && thread->ran)
		return 0;
	leader = findnew_history(ids, sample->pid);
	if (!thread || !leader)
		return -ENOMEM;

	thread->ran = true;
	leader->ran = true;
	ids->has_switches = true;
	return 0;
}

/* Returns 1 if the record is a @change, which has to be applied in order of time. */
static int task_ids__take(struct task_ids *ids, const union perf_event *event,
			  const struct perf_sample *sample, struct change *change)
{
	const struct task_note *note = (const void *)event;
	const u64 time_ns = sample->time < NO_END ? sample->time : 0;
	const u32 type = event->header.type;

	switch (type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		*change = (struct change){ time_ns, 0, type, event->fork.pid, event->fork.tid,
					   event->fork.ptid, "" };
		return event->header.size >= sizeof(event->fork);
	case PERF_RECORD_COMM:
		if (event->header.size < offsetof(struct perf_record_comm, comm) + sizeof(u64))
			return 0;
		*change = (struct change){ time_ns, 0, type, event->comm.pid, event->comm.tid,
					   event->comm.tid, "" };
		memcpy(change->comm, event->comm.comm,
		       strnlen(event->comm.comm, event->header.size < sizeof(event->comm) ?
						 sizeof(u64) : MAX_COMM));
		return 1;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		return task_ids__add_switch(ids, sample);
	case PERF_RECORD_NAMESPACES:
		if (event->header.size < sizeof(*note) || note->nr_links != NR_NAMESPACES ||
		    note->inner >> 32 != TASK_NOTE_MAGIC)
			return 0;
		return task_ids__add_note(ids, note);
	default:
		return 0;
	}
}

int task_ids__record(struct task_ids *ids, const union perf_event *event,
		     const struct perf_sample *sample)
{
	struct change change;
	const int ret = ids->has_read ? 0 : task_ids__take(ids, event, sample, &change);

	return ret > 0 ? task_ids__change(ids, &change) : ret;
}

static int look_ahead__record(struct run_observer *observer,
			      struct perf_session *run __maybe_unused,
			      const union perf_event *event, const struct perf_sample *sample)
{
	struct look_ahead *look = container_of(observer, struct look_ahead, observer);
	struct change change;
	const int ret = task_ids__take(look->ids, event, sample, &change);

	if (ret <= 0)
		return ret;
	change.order = look->nr;
	return array__append(look->changes, look->nr, look->alloc, change);
}

static int change__cmp(const void *a, const void *b)
{
	const struct change *left = a, *right = b;

	if (left->time_ns != right->time_ns)
		return left->time_ns < right->time_ns ? -1 : 1;
	return (left->order > right->order) - (left->order < right->order);
}

int task_ids__read_ahead(struct task_ids *ids, struct perf_session *run)
{
	struct look_ahead look = {
		.observer	= { .record = look_ahead__record, .file_order = true },
		.ids		= ids,
	};
	int err = recording__read_ahead(run->data->path, &look.observer);

	/* Any other error is the command's own pass's to report. */
	ids->has_read = err != -ESPIPE;
	err = err == -ENOMEM ? err : 0;
	if (look.nr)
		qsort(look.changes, look.nr, sizeof(*look.changes), change__cmp);
	for (size_t i = 0; i < look.nr && !err; i++)
		err = task_ids__change(ids, &look.changes[i]);
	free(look.changes);
	return err;
}

static const struct task_life *best_life(const struct task_ids *ids, pid_t tid, u64 begin_ns,
					 u64 end_ns)
{
	const struct tid_history *history = find_history(ids, tid);
	const struct task_life *best = NULL;
	size_t low = 0, high = history ? history->lives.nr : 0;

	/* A thread may take a new name for each request. */
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (history->lives.items[middle]->until_ns < begin_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (; history && low < history->lives.nr; low++) {
		const struct task_life *life = history->lives.items[low];

		if (life->from_ns > end_ns)
			break;
		if (!best || task_life__overlap(life, begin_ns, end_ns) >=
			     task_life__overlap(best, begin_ns, end_ns))
			best = life;
	}
	return best;
}

const struct task_life *task_ids__find(const struct task_ids *ids, u64 inode, pid_t id,
				       u64 begin_ns, u64 end_ns)
{
	const struct aliases *aliases = inode ? intern__find_pair(&ids->aliases, inode, id) : NULL;
	const struct alias *latest = NULL;

	if (!inode)
		return best_life(ids, id, begin_ns, end_ns);

	for (size_t i = 0; aliases && i < aliases->nr; i++) {
		const struct alias *alias = &aliases->items[i];

		if (alias->born_ns <= end_ns && (!latest || alias->born_ns >= latest->born_ns))
			latest = alias;
	}
	return latest ? best_life(ids, latest->tid, begin_ns, end_ns) : NULL;
}

size_t task_ids__named(struct task_ids *ids, const char *comm, size_t len, u64 begin_ns,
		       u64 end_ns, struct task_life *const **lives)
{
	struct lives *named = intern__find(&ids->by_comm, comm, min(len, MAX_COMM));
	size_t end, first;

	if (!named)
		return 0;

	for (end = named->first; end < named->nr && named->items[end]->from_ns <= end_ns; end++)
		;
	first = end;
	for (size_t i = end; i-- > named->first; ) {
		if (named->items[i]->until_ns >= begin_ns)
			named->items[--first] = named->items[i];
	}
	named->first = first;
	*lives = named->items + first;
	return end - first;
}

bool task_ids__has_name(const struct task_ids *ids, const char *comm)
{
	return intern__find(&ids->by_comm, comm, strnlen(comm, MAX_COMM));
}

u64 task_ids__namespace(const struct task_ids *ids, pid_t tid)
{
	const struct tid_history *history = find_history(ids, tid);

	return history ? history->inode : 0;
}

bool task_ids__ran(const struct task_ids *ids, pid_t id)
{
	const struct tid_history *history = find_history(ids, id);

	return history && history->ran;
}
